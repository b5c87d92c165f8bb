/* SPDX-License-Identifier: GPL-2.0-only */
/* Noticing that a program writes to a cache while it is being saved. */
#ifndef KVCTL_TOOLS_SAVE_CHANGES_H
#define KVCTL_TOOLS_SAVE_CHANGES_H

#include "kvctl/tools/sample.h"

/* It starts zeroed, and then watches nothing. */
struct changes {
	struct {
		const char *device;
		int fd;
	} watches[KVCACHE_CACHES_MAX + 1];
	size_t count;
};

/* These return an exit status, and print what went wrong. */
int changes_watch(struct changes *changes, const struct samples *samples);
/* Fails if a key has been written or deleted since changes_watch(). */
int changes_check(const struct changes *changes);

/* Call this after changes_watch(), even a failed one. */
void changes_release(struct changes *changes);

#endif
