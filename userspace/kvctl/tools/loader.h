/* SPDX-License-Identifier: GPL-2.0-only */
/* Filling a cache, for restore, load and import, and accounting for every key. */
#ifndef KVCTL_TOOLS_LOADER_H
#define KVCTL_TOOLS_LOADER_H

#include <kvcache.h>
#include <stdio.h>

#include "resp/buffer.h"

struct loader {
	struct kvcache *cache;
	bool keep_existing;	/* the caller may set this after loader_open() */
	const char *cap_source;	/* and this: the file that sets maxmemory, for advice */
	FILE *log;		/* of the keys that were stored */
	uint64_t evictions_before;

	uint64_t stored;
	uint64_t expired;
	uint64_t kept;		/* the cache had that key already */
	uint64_t refused;	/* for lack of room */
	uint64_t evicted;	/* after it was stored */
	uint64_t superseded;	/* written again or deleted after it was stored */
};

/* These return an exit status, and say what went wrong. */
int loader_open(struct loader *loader, const char *device);
/*
 * @expire_at_ms is Unix time or KVCACHE_NO_DEADLINE. A key that finds no room is only
 * counted here; loader_close() fails for it.
 */
int loader_store(struct loader *loader, struct slice key, struct slice value,
		 int64_t expire_at_ms);
/*
 * Prints the counts. @verb, such as "restored", labels the stored keys that the cache
 * still holds. Fails if any key was refused or evicted.
 */
int loader_close(struct loader *loader, const char *verb);

#endif
