/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting memory for a write without passing the cap. */
#ifndef KVC_ROOM_H
#define KVC_ROOM_H

#include <linux/sizes.h>

#include "reclaim/claim.h"

/* A write of this size asks how much the host can spare, before it evicts. */
#define KVC_ASK_HOST_BYTES SZ_16K

int kvc_room_above_ceiling(struct kvcache *cache, struct kvc_now *now);
int kvc_room_alloc(struct kvcache *cache, struct kvc_claim *claim, const struct kvc_demand *demand,
		   struct kvc_now *now);
int kvc_room_grow_heap(struct kvcache *cache, struct kvc_claim *claim, struct kvc_shard *shard,
		       struct kvc_now *now);
void kvc_room_grow_index(struct kvcache *cache, struct kvc_shard *shard);

/*
 * A cap that is lowered under noeviction can leave the keys above the ceiling itself. Each
 * operation that may add data calls this first, and then fails with ENOSPC unless some key can be
 * removed. As in Redis, that holds even if it would have changed nothing, such as SET with NX on a
 * key that exists. In a cache that is merely full, this does nothing.
 */
static inline int kvc_room_check_ceiling(struct kvcache *cache, struct kvc_now *now)
{
	if (likely(kvc_budget_live_roughly(&cache->budget) <= kvc_budget_ceiling(&cache->budget)))
		return 0;
	return kvc_room_above_ceiling(cache, now);
}

#endif
