/* SPDX-License-Identifier: GPL-2.0-only */
/* The change counters, and the ioctl that allows a copy of a value. */
#ifndef SELFTESTS_COPIES_H
#define SELFTESTS_COPIES_H

#include <stdatomic.h>
#include <sys/mman.h>

#include "cache.h"

#define COUNTERS_MAX_BYTES (64 * KB + PAGE)

/* Makes the counters if need be, and gives the length of their mapping. */
static inline size_t make_counters(int fd)
{
	struct kvcache_changes changes = {};

	require(!call(fd, KVCACHE_IOC_CHANGES, &changes));
	return changes.map_len;
}

static inline atomic_uint *map_counters(int fd)
{
	void *counters = mmap(NULL, make_counters(fd), PROT_READ, MAP_SHARED, fd, 0);

	require(counters != MAP_FAILED);
	return counters;
}

/* Reads a key that exists into returned(), and gives the reply. */
static inline struct kvcache_get_copy get_copy(int fd, const char *key)
{
	struct kvcache_get_copy copy = { KEY(key), .buf = address(returned()), .buf_len = MB };

	/* The module allows no copy if it has to fault the buffer in. */
	returned()[0] = '\0';
	returned()[PAGE - 1] = '\0';
	require(call(fd, KVCACHE_IOC_GET_COPY, &copy) >= 0);
	return copy;
}

#endif
