/* SPDX-License-Identifier: GPL-2.0-only */
/* Filling a cache, for restore and import, and accounting for every key. */
#ifndef KVCTL_LOADER_H
#define KVCTL_LOADER_H

#include <kvcache.h>

#include "commands/buffer.h"

struct loader {
	struct kvcache *cache;
	uint64_t stored;
	uint64_t expired;	/* dead on arrival */
	uint64_t refused;	/* for lack of room */
	uint64_t evicted_before;
};

/* These return an exit status, and say what went wrong. */
int loader_open(struct loader *loader, const char *device);
/* @expire_at_ms is Unix time or KVCACHE_NO_DEADLINE. A full cache is no error yet. */
int loader_store(struct loader *loader, struct slice key, struct slice value,
		 int64_t expire_at_ms);
/* Prints the counts, with @stored under the name @verb. Fails if a key was refused. */
int loader_close(struct loader *loader, const char *verb);

#endif
