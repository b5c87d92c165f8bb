/* SPDX-License-Identifier: GPL-2.0-only */
/* The file that declares caches, with their settings and access. docs/boot.md defines it. */
#ifndef KVCTL_TOOLS_SAVE_DECLARATIONS_H
#define KVCTL_TOOLS_SAVE_DECLARATIONS_H

#include <kvcache.h>
#include <stdbool.h>
#include <stdio.h>

#include "kvctl/tools/caches.h"

#define DECLARED_SETTINGS_MAX 32

struct declaration {
	char device[DEVICE_PATH_SIZE];
	const char *path;	/* of the file that declares it */
	uint64_t line;
	bool failed;		/* it has an error, which has been reported */
	bool skipped;		/* the caller may set this: it is not to be applied */

	/* Each is -1 unless it is given. */
	uid_t owner;
	gid_t group;
	mode_t mode;

	char *settings[2 * DECLARED_SETTINGS_MAX + 1];	/* as kvcache_create() takes them */
	uint64_t setting_lines[DECLARED_SETTINGS_MAX];
	size_t setting_count;
};

struct declarations {
	struct declaration caches[KVCACHE_CACHES_MAX + 1];
	size_t count;
	bool incomplete;	/* the file could not be read to its end, and may declare more */
};

/* Returns the declaration of the cache whose node is @device, or NULL. */
struct declaration *declarations_find(struct declarations *all, const char *device);

/*
 * These return an exit status, and print what went wrong. An error in the file is
 * reported with its line, and marks only that cache as @failed.
 */
int declarations_read(struct declarations *all, const char *path);
/* Makes each cache that is missing, and gives each its settings, owner and mode. */
int declarations_apply(struct declarations *all);
/* Writes the declaration of an open cache. */
int declaration_write(FILE *out, const char *device, struct kvcache *cache);

/* Call this after declarations_read(), even a failed one. */
void declarations_release(struct declarations *all);

#endif
