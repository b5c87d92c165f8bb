// SPDX-License-Identifier: GPL-2.0-only
/*
 * free() may keep the pages of small blocks for later, so one large command would leave the
 * process large for good. No call to release them is common to all C libraries. But malloc()
 * reuses free memory before it asks for more. So we take that memory back in large pieces, have
 * the kernel drop their pages, and free them again.
 *
 * This misses a page of each piece, and the gaps between live blocks that no piece fits in.
 */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trim.h"

#define PIECE_BYTES	(256 << 10)
/* Blocks lie over more memory than they hold. Taking too much is cheap, as it is not touched. */
#define SPREAD		4

struct piece {
	struct piece *next;
	char rest[PIECE_BYTES];
};

/* Drops the pages that lie wholly within the range. */
static void drop_pages(char *start, size_t len)
{
	size_t page_bytes = sysconf(_SC_PAGESIZE);
	size_t skipped = -(uintptr_t)start % page_bytes;

	madvise(start + skipped, (len - skipped) / page_bytes * page_bytes, MADV_DONTNEED);
}

void trim_heap(size_t freed_bytes)
{
	struct piece *taken = NULL, *piece;

	for (size_t count = freed_bytes / PIECE_BYTES * SPREAD; count; count--) {
		piece = malloc(sizeof(*piece));
		if (!piece)
			break;
		piece->next = taken;
		taken = piece;
		drop_pages(piece->rest, sizeof(piece->rest));
	}
	while (taken) {
		piece = taken;
		taken = piece->next;
		free(piece);
	}
}
