// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "reclaim/goal.h"

/* Dead keys go before any other. Returns the bytes removed, or 0 if no key may go. */
static s64 remove_some(struct kvcache *cache, struct kvc_goal *goal)
{
	s64 bytes;

	if (!goal->none_dead) {
		bytes = kvc_expire_reclaim(cache, goal->now);
		if (bytes)
			return bytes;
		goal->none_dead = true;
	}
	bytes = goal->evicts ? kvc_evict_one(cache, goal->spared, goal->now) : 0;
	goal->nr_evicted += bytes != 0;
	return bytes;
}

static void look_again(struct kvcache *cache, struct kvc_goal *goal)
{
	goal->none_dead = false;
	if (goal->to_limit)
		goal->bytes = min(goal->bytes,
				  kvc_budget_excess(&cache->budget, -goal->credit_bytes, true));
}

/*
 * Returns whether the goal is met. It is not if the policy runs out of keys, or at a fatal signal.
 * This never allocates, so it can run when the host is out of memory.
 */
bool kvc_goal_pursue(struct kvcache *cache, struct kvc_goal *goal)
{
	s64 since_look_bytes = 0;

	while (goal->bytes > 0 && !fatal_signal_pending(current)) {
		s64 bytes = remove_some(cache, goal);

		if (!bytes) {
			if (goal->evicts)
				look_again(cache, goal);
			break;
		}
		goal->bytes -= bytes;
		if (goal->bytes <= 0)
			break;
		since_look_bytes += bytes;
		if (since_look_bytes >= SZ_4K) {
			since_look_bytes = 0;
			look_again(cache, goal);
		}
		kvc_pace(goal->pace);
	}
	return goal->bytes <= 0;
}
