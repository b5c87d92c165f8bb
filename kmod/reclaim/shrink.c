// SPDX-License-Identifier: GPL-2.0-only
/*
 * Evicting keys lowers the live bytes, but frees a page only if it happens to empty one.
 * To lower the RAM that a cache holds, each pass here frees what is pending, compacts, and
 * only then removes as many keys as are still too much, dead ones first.
 */
#include "reclaim/compact.h"
#include "reclaim/goal.h"
#include "reclaim/shrink.h"

/* The last pages go slowly, as each size class has one. This many passes empty them all. */
#define PASSES_MAX 256

static s64 bytes_over(struct kvc_budget *budget, s64 target_bytes)
{
	return kvc_budget_used(budget) - max(target_bytes, kvc_budget_ceiling(budget));
}

/*
 * Brings the used bytes down to the target, as far as the policy allows. If the ceiling
 * is raised above the target meanwhile, it stops there. Returns the number of keys
 * evicted. It never allocates, so it can run when the host is out of memory.
 */
u64 kvc_shrink_to(struct kvcache *cache, s64 target_bytes, struct kvc_pace *pace)
{
	struct kvc_budget *budget = &cache->budget;
	u64 nr_evicted = 0;

	for (int pass = 0; pass < PASSES_MAX && bytes_over(budget, target_bytes) > 0; pass++) {
		struct kvc_now now = {};
		struct kvc_goal goal = { .evicts = true, .now = &now, .pace = pace };
		s64 over_bytes;

		kvc_compact_to(cache, max(target_bytes, kvc_budget_ceiling(budget)), pace);
		over_bytes = round_up(bytes_over(budget, target_bytes), (s64)PAGE_SIZE);
		goal.bytes = over_bytes;
		kvc_goal_pursue(cache, &goal);
		nr_evicted += goal.nr_evicted;
		if (goal.bytes == over_bytes)
			break;
	}
	return nr_evicted;
}

/* Meets a lowered cap: first the live bytes come down to the limit, then the used ones. */
void kvc_shrink_to_cap(struct kvcache *cache)
{
	struct kvc_budget *budget = &cache->budget;
	struct kvc_now now = {};
	struct kvc_pace pace;
	struct kvc_goal goal = { .to_limit = true, .evicts = true, .now = &now, .pace = &pace };

	if (kvc_budget_used(budget) <= kvc_budget_ceiling(budget))
		return;
	kvc_pace_start(&pace);
	goal.bytes = kvc_budget_excess(budget, 0, true);
	kvc_goal_pursue(cache, &goal);
	do {
		kvc_compact_to(cache, kvc_budget_ceiling(budget), &pace);
	} while (bytes_over(budget, 0) > 0 && kvc_compact_nodes(cache, 0, &pace));
	kvc_shrink_to(cache, kvc_budget_ceiling(budget), &pace);
}
