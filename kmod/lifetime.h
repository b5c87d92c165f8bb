/* SPDX-License-Identifier: GPL-2.0-only */
/* Making, reconfiguring, measuring and destroying a cache. */
#ifndef KVC_CACHE_H
#define KVC_CACHE_H

#include "cache.h"

struct kvcache *kvc_cache_create(const char *name, const struct kvc_config_change *change,
				 struct workqueue_struct *wq);
void kvc_cache_destroy(struct kvcache *cache);
void kvc_cache_configure(struct kvcache *cache, const struct kvc_config_change *change);
struct kvc_config kvc_cache_config(struct kvcache *cache);
void kvc_cache_stats(struct kvcache *cache, struct kvcache_stats *stats);
void kvc_cache_reset_stats(struct kvcache *cache);

#endif
