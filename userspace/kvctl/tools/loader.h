/* SPDX-License-Identifier: GPL-2.0-only */
/* Filling a cache, for restore, load and import, and accounting for every key. */
#ifndef KVCTL_TOOLS_LOADER_H
#define KVCTL_TOOLS_LOADER_H

#include <kvcache.h>
#include <stdio.h>

#include "collections/collection.h"

struct loader {
	struct kvcache *cache;
	bool has_types;		/* the module has been seen to hold collections */
	bool keep_existing;	/* the caller may set this after loader_open() */
	const char *cap_source;	/* and this: the file that sets maxmemory, for advice */
	FILE *log;		/* of the keys that were stored */
	uint64_t evictions_before;

	uint64_t stored;
	uint64_t expired;
	uint64_t kept;		/* the cache had that key already */
	uint64_t refused;	/* for lack of room */
	uint64_t too_large;	/* collections past COLLECTION_MAX_BYTES */
	uint64_t omitted;	/* the caller counts these: keys that a dump names, but lacks */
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
/* Fails if the module is too old to hold collections. */
int loader_check_types(struct loader *loader);
/*
 * As loader_store(), for a @collection from collection_new(), alone in its @workspace. It takes the
 * place of the key's value, with its deadline, at one instant. Afterwards, only release @workspace.
 */
int loader_store_collection(struct loader *loader, struct slice key, struct workspace *workspace,
			    struct collection *collection, int64_t expire_at_ms);
/*
 * Prints the counts. @verb, such as "restored", labels the stored keys that the cache
 * still holds. Fails if any key was refused, too large or evicted.
 */
int loader_close(struct loader *loader, const char *verb);

/* Prints a line of such a report, unless @count is 0. */
void print_count(const char *name, uint64_t count);

#endif
