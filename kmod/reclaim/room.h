/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting memory for a write without passing the cap. */
#ifndef KVC_ROOM_H
#define KVC_ROOM_H

#include "reclaim/claim.h"

/* What a rehearsal found that all the writes of a request need. */
struct kvc_forecast {
	s64 peak_bytes;		/* the most that they hold at once */
	s64 need_bytes;		/* the most by which that exceeds their credit */
};

int kvc_room_check_ceiling(struct kvcache *cache, struct kvc_now *now);
int kvc_room_alloc(struct kvcache *cache, struct kvc_claim *claim, const struct kvc_demand *demand,
		   struct kvc_layout *layout, struct kvc_now *now);
int kvc_room_grow_heap(struct kvcache *cache, struct kvc_claim *claim, struct kvc_shard *shard,
		       struct kvc_now *now);
void kvc_room_grow_index(struct kvcache *cache, struct kvc_shard *shard);
void kvc_room_judge(struct kvcache *cache, const struct kvc_claim *claim,
		    const struct kvc_forecast *forecast, struct kvc_now *now);
int kvc_room_wait(struct kvcache *cache, struct kvc_permit *permit);

static inline void kvc_room_done(struct kvcache *cache, struct kvc_permit *permit)
{
	if (unlikely(permit->ticket.bytes))
		kvc_gate_leave(&cache->gate, &permit->ticket);
}

#endif
