/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting memory for a write without passing the cap. */
#ifndef KVC_ROOM_H
#define KVC_ROOM_H

#include "cache.h"

/* What a transaction tells reserve() besides the size of its write. */
struct kvc_claim {
	/* How far it may go past the limit, because its commit will free what it replaces. */
	s64 credit_bytes;
	/* Live bytes that no eviction can free, such as the entries that it has built so far. */
	s64 held_bytes;
};

int kvc_room_check_ceiling(struct kvcache *cache, struct kvc_now *now);
int kvc_room_check_total(struct kvcache *cache, s64 bytes, s64 held_bytes, struct kvc_now *now);
int kvc_room_alloc(struct kvcache *cache, struct kvc_layout *layout, const struct kvc_claim *claim,
		   struct kvc_now *now);
int kvc_room_grow_heap(struct kvcache *cache, struct kvc_shard *shard, struct kvc_now *now);
void kvc_room_grow_index(struct kvcache *cache, struct kvc_shard *shard);

#endif
