/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting memory for a write without passing the cap. */
#ifndef KVC_ROOM_H
#define KVC_ROOM_H

#include "cache.h"

/* What else a write knows about its memory. */
struct kvc_claim {
	s64 credit_bytes;	/* how far it may pass the limit, since it frees what it replaces */
	s64 held_bytes;		/* live bytes that it holds, which no eviction can free */
};

int kvc_room_admit(struct kvcache *cache, struct kvc_now *now);
int kvc_room_check(struct kvcache *cache, s64 bytes, s64 held_bytes, struct kvc_now *now);
int kvc_room_alloc(struct kvcache *cache, struct kvc_layout *layout, const struct kvc_claim *claim,
		   struct kvc_now *now);
int kvc_room_grow_heap(struct kvcache *cache, struct kvc_shard *shard, struct kvc_now *now);
void kvc_room_grow_index(struct kvcache *cache, struct kvc_shard *shard);

#endif
