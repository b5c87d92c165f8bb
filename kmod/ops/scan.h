/* SPDX-License-Identifier: GPL-2.0-only */
/* Walks over the keys, in short steps under one shard's lock at a time. */
#ifndef KVC_SCAN_H
#define KVC_SCAN_H

#include "cache.h"

int kvc_scan(struct kvcache *cache, struct kvcache_scan *scan, const u8 *pattern);
int kvc_scan_delete(struct kvcache *cache, const struct kvc_key *prefix, u64 *nr_deleted);
bool kvc_scan_random(struct kvcache *cache, struct kvc_now *now, u8 *bytes, struct kvc_key *key);

#endif
