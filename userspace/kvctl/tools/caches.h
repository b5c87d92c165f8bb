/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of caches, and the paths of their device nodes. */
#ifndef KVCTL_TOOLS_CACHES_H
#define KVCTL_TOOLS_CACHES_H

#include <kvcache.h>

#define NAMED_PREFIX		KVCACHE_DEVICE "-"
#define DEVICE_PATH_SIZE	(sizeof(NAMED_PREFIX) + KVCACHE_NAME_MAX)

/*
 * Returns the name of a cache that is given by its name or by its node's path, which is
 * what `kvctl list` prints. Returns NULL for the default cache's path.
 */
const char *cache_name(const char *name_or_path);

#endif
