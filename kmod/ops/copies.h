/* SPDX-License-Identifier: GPL-2.0-only */
/* Making and freeing the change counters (keyspace/changes.h), for processes that keep copies. */
#ifndef KVC_COPIES_H
#define KVC_COPIES_H

#include "cache.h"

struct kvc_changes *kvc_copies_allow(struct kvcache *cache);
void kvc_copies_destroy(struct kvcache *cache);

#endif
