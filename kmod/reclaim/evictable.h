/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling, before the first eviction, whether eviction will make enough room for a request. */
#ifndef KVC_EVICTABLE_H
#define KVC_EVICTABLE_H

#include "reclaim/claim.h"

s64 kvc_excess_when_empty(struct kvcache *cache, const struct kvc_claim *claim, s64 bytes);
bool kvc_eviction_suffices(struct kvcache *cache, const struct kvc_claim *claim,
			   const struct kvc_forecast *forecast, s64 goal_bytes,
			   struct kvc_now *now);
bool kvc_may_evict_for(struct kvcache *cache, const struct kvc_claim *claim,
		       const struct kvc_demand *demand, s64 goal_bytes, struct kvc_now *now);

#endif
