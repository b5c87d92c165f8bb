/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of caches. */
#ifndef KVCTL_TOOLS_CACHES_H
#define KVCTL_TOOLS_CACHES_H

#include <kvcache.h>

#define NAMED_PREFIX		KVCACHE_DEVICE "-"
#define DEVICE_PATH_SIZE	(sizeof(NAMED_PREFIX) + KVCACHE_NAME_MAX)

/* Takes a name, or the node's path, which is what `kvctl list` prints. NULL for the default. */
const char *cache_name(const char *name_or_path);

#endif
