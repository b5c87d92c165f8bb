/* SPDX-License-Identifier: GPL-2.0-only */
/* What a request does about its room between two attempts. */
#ifndef KVC_PERMIT_H
#define KVC_PERMIT_H

#include "reclaim/claim.h"

void kvc_permit_judge(struct kvcache *cache, const struct kvc_claim *claim,
		      struct kvc_rehearsed *rehearsed, struct kvc_now *now);
int kvc_permit_resume(struct kvcache *cache, struct kvc_permit *permit);

/*
 * Raises the ticket to @bytes, which are live, and which no eviction can free but the request soon
 * will. Writers that need that room then wait for it, and do not evict in vain.
 */
static inline void kvc_permit_cover(struct kvcache *cache, struct kvc_permit *permit, s64 bytes)
{
	if (bytes > permit->ticket.bytes && kvc_needs_ticket(&cache->budget, bytes))
		kvc_gate_try(&cache->gate, &cache->budget, &permit->ticket, bytes, true);
}

/* Call when the request has ended. */
static inline void kvc_permit_end(struct kvcache *cache, struct kvc_permit *permit)
{
	if (unlikely(permit->ticket.bytes))
		kvc_gate_leave(&cache->gate, &permit->ticket);
}

#endif
