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
void kvc_room_grow_table(struct kvcache *cache, struct kvc_table *table);

/*
 * Most writes need one small chunk, for which there is plainly room, and which the store has at
 * hand. This then does all that kvc_room_alloc() would, and returns true.
 */
static __always_inline bool kvc_room_try(struct kvcache *cache, struct kvc_layout *layout,
					 s64 built_bytes, s64 credit_bytes)
{
	bool exact = kvc_policy_id(kvc_policy(cache)) == KVC_NOEVICTION;
	struct kvc_budget *budget = &cache->budget;
	u32 size = layout->sizes[0];

	if (layout->shape & KVC_ENTRY_HAS_EXTENT ||
	    kvc_needs_ticket(budget, built_bytes + layout->cost) ||
	    kvc_budget_excess(budget, layout->cost - credit_bytes, exact) > 0)
		return false;
	layout->chunks[0] = kvc_store_alloc(&cache->store, kvc_class_of(size), size);
	if (unlikely(!layout->chunks[0]))
		return false;
	kvc_budget_add_live(budget, layout->cost);
	return true;
}

/*
 * Adds a page to the shard's index or ghosts, if one needs it and there is room. This never
 * evicts, stalls or fails: without the page, chains are longer until a later write gets it.
 */
static inline void kvc_room_grow_index(struct kvcache *cache, struct kvc_shard *shard)
{
	struct kvc_table *table = kvc_shard_table_to_grow(shard);

	if (unlikely(table))
		kvc_room_grow_table(cache, table);
}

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
