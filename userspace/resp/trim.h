/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving the pages of freed memory back to the host. */
#ifndef RESP_TRIM_H
#define RESP_TRIM_H

#include <malloc.h>

/* Less is not worth the system calls, and the next command is likely to want it again. */
#define TRIM_FROM_BYTES	(1 << 20)

/*
 * Call it after freeing many small blocks, which held about @freed_bytes. glibc's free() keeps
 * their pages, so one large command would leave the process large for good. musl's gives them back.
 */
static inline void trim_heap(size_t freed_bytes __attribute__((unused)))
{
#ifdef __GLIBC__
	if (freed_bytes >= TRIM_FROM_BYTES)
		malloc_trim(0);
#endif
}

#endif
