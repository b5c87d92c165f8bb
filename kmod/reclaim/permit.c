// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pfn.h>

#include "reclaim/compact.h"
#include "reclaim/evictable.h"
#include "reclaim/goal.h"
#include "reclaim/permit.h"
#include "reclaim/room.h"

/* What has to go so that a rehearsed request fits. What others are building does not count. */
static s64 forecast_excess(struct kvcache *cache, const struct kvc_permit *permit)
{
	const struct kvc_rehearsed *rehearsed = permit->rehearsed;

	return kvc_budget_live(&cache->budget) - kvc_gate_others(&cache->gate, &permit->ticket) +
	       rehearsed->forecast.need_bytes - rehearsed->held_bytes -
	       kvc_budget_limit(&cache->budget);
}

/*
 * Takes in a rehearsal's forecast, and the @claim that tells which keys to spare. Decides whether
 * the request may evict, and notes the ticket that it needs. The permit then points to both.
 */
void kvc_permit_judge(struct kvcache *cache, const struct kvc_claim *claim,
		      struct kvc_rehearsed *rehearsed, struct kvc_now *now)
{
	const struct kvc_forecast *forecast = &rehearsed->forecast;
	struct kvc_permit *permit = claim->permit;
	struct kvc_goal goal = { .now = now };
	s64 peak_bytes = forecast->peak_bytes;

	rehearsed->spared = &claim->spared;
	permit->rehearsed = rehearsed;
	if (peak_bytes >= KVC_ASK_HOST_BYTES)
		kvc_budget_ask_host(&cache->budget);
	goal.bytes = forecast_excess(cache, permit);
	kvc_goal_pursue(cache, &goal);
	rehearsed->too_large = !kvc_eviction_suffices(cache, claim, forecast, goal.bytes, now);
	if (peak_bytes > permit->ticket.bytes && kvc_needs_ticket(&cache->budget, peak_bytes) &&
	    peak_bytes <= kvc_budget_ceiling(&cache->budget))
		permit->wait_pages = max_t(u32, permit->wait_pages, PFN_UP(peak_bytes));
}

/*
 * Compaction cannot move what a request has built. So a batch that puts many small values in the
 * holes of many pages may find no whole page for a large one, whatever it evicts. It then starts
 * again, and first has all its room made in whole pages.
 */
static void pack(struct kvcache *cache, struct kvc_permit *permit)
{
	struct kvc_rehearsed *rehearsed = permit->rehearsed;
	s64 to_build_bytes = rehearsed->forecast.peak_bytes - rehearsed->held_bytes;
	struct kvc_now now = {};
	struct kvc_goal goal = {
		.bytes = forecast_excess(cache, permit),
		.evicts = !rehearsed->too_large,
		.spared = rehearsed->spared->count ? rehearsed->spared : NULL,
		.now = &now,
	};

	rehearsed->packed = true;
	kvc_goal_pursue(cache, &goal);
	permit->evicted |= goal.nr_evicted != 0;
	kvc_compact_to(cache, kvc_budget_limit(&cache->budget) - to_build_bytes, NULL);
}

/* Ends a postponement, in the gate's queue if it must. Fails only with EINTR. */
int kvc_permit_resume(struct kvcache *cache, struct kvc_permit *permit)
{
	s64 bytes = PFN_PHYS(permit->wait_pages);
	int err = 0;

	permit->postponed = false;
	permit->wait_pages = 0;
	if (bytes) {
		permit->waited = true;
		err = kvc_gate_wait(&cache->gate, &cache->budget, &permit->ticket, bytes);
	}
	if (!err && permit->rehearsed && permit->rehearsed->wants_packing &&
	    !permit->rehearsed->packed)
		pack(cache, permit);
	return err;
}
