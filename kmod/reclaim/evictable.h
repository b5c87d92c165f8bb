/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling, before the first eviction, whether eviction will make enough room for a request. */
#ifndef KVC_EVICTABLE_H
#define KVC_EVICTABLE_H

#include "reclaim/claim.h"

/* The most slack that compaction can leave: a page for each class. */
#define KVC_SLACK_MAX ((s64)(KVC_CLASSES * PAGE_SIZE))

bool kvc_eviction_suffices(struct kvcache *cache, const struct kvc_claim *claim,
			   const struct kvc_forecast *forecast, s64 goal_bytes,
			   struct kvc_now *now);
bool kvc_eviction_suffices_for(struct kvcache *cache, const struct kvc_claim *claim,
			       const struct kvc_demand *demand, s64 goal_bytes,
			       struct kvc_now *now);

/* Whether @bytes fit under the limit beside what no policy evicts. This may sleep. */
static inline bool kvc_fits_when_empty(struct kvcache *cache, const struct kvc_claim *claim,
				       s64 bytes)
{
	const struct kvc_spared *spared = kvc_claim_spared(claim);
	s64 over_bytes = kvc_budget_fixed(&cache->budget) + (spared ? spared->bytes : 0) + bytes +
			 kvc_gate_overdue(&cache->gate, &claim->permit->ticket) -
			 kvc_budget_limit(&cache->budget);

	return over_bytes <= 0 ||
	       (spared && spared->overlaps && spared->overlaps(spared, over_bytes));
}

/* Whether a write may evict @goal_bytes. Most writes are so small that the answer is plain. */
static __always_inline bool kvc_may_evict_for(struct kvcache *cache, const struct kvc_claim *claim,
					      const struct kvc_demand *demand, s64 goal_bytes,
					      struct kvc_now *now)
{
	enum kvc_policy_id id = kvc_policy_id(kvc_policy(cache));
	s64 most_bytes = claim->built_bytes + demand->bytes + KVC_SLACK_MAX;

	if (id == KVC_NOEVICTION || claim->no_eviction)
		return false;
	if (!kvc_policy_is_volatile(id) && !claim->permit->rehearsed &&
	    kvc_fits_when_empty(cache, claim, most_bytes))
		return true;
	return kvc_eviction_suffices_for(cache, claim, demand, goal_bytes, now);
}

#endif
