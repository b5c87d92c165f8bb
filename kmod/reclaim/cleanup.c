// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "reclaim/compact.h"
#include "reclaim/evict.h"
#include "reclaim/expire.h"
#include "reclaim/cleanup.h"

#define COMPACT_STEP_CHUNKS	64
/* Slack that writers are about to reuse is not worth compacting; this much has lasted. */
#define SLACK_ROUNDS		10
/* Enough to empty the last page of every class, a page's worth of keys at a time. */
#define PASSES_MAX		256

static s64 slack_bytes(struct kvcache *cache)
{
	return kvc_budget_used(&cache->budget) - kvc_budget_live(&cache->budget) -
	       kvc_retire_pending(&cache->retire);
}

static s64 slack_allowed(struct kvcache *cache)
{
	return kvc_budget_used(&cache->budget) / 16;
}

static void sweep(struct kvcache *cache, struct kvc_pace *pace)
{
	while (kvc_keyspace_has_stale(&cache->keyspace) && !fatal_signal_pending(current)) {
		kvc_keyspace_sweep(&cache->keyspace);
		kvc_retire_reap(&cache->retire);
		kvc_pace(pace);
	}
}

/* Returns whether any page will be freed. */
static bool compact(struct kvcache *cache, s64 goal_bytes, struct kvc_pace *pace)
{
	s64 bytes = 0;

	while (bytes < goal_bytes && !fatal_signal_pending(current)) {
		unsigned int nr_pages = kvc_compact(cache, COMPACT_STEP_CHUNKS);

		if (!nr_pages)
			break;
		bytes += nr_pages * PAGE_SIZE;
		kvc_pace(pace);
	}
	return bytes;
}

/* Runs while memory is pending or too much is slack, and then goes idle. */
static void tidy_work(struct work_struct *work)
{
	struct kvcache *cache = container_of(work, struct kvcache, tidier.work.work);
	struct kvc_tidier *tidier = &cache->tidier;
	struct kvc_pace pace;

	kvc_pace_start(&pace);
	sweep(cache, &pace);
	kvc_retire_collect(&cache->retire);
	while (kvc_retire_reap(&cache->retire))
		kvc_pace(&pace);
	if (!kvc_retire_pending(&cache->retire))
		kvc_store_drain(&cache->store);

	if (slack_bytes(cache) <= slack_allowed(cache)) {
		tidier->slack_rounds = 0;
	} else if (++tidier->slack_rounds == SLACK_ROUNDS) {
		tidier->slack_rounds = 0;
		kvc_store_drain(&cache->store);
		compact(cache, slack_bytes(cache) - slack_allowed(cache) / 4, &pace);
	}
	if (tidier->slack_rounds || kvc_retire_pending(&cache->retire))
		kvc_retire_wake_reaper(&cache->retire);
}

void kvc_tidy_init(struct kvcache *cache)
{
	INIT_DELAYED_WORK(&cache->tidier.work, tidy_work);
}

/* Frees what was flushed or removed. A fatal signal leaves the rest to the background. */
void kvc_tidy_now(struct kvcache *cache)
{
	struct kvc_pace pace;

	kvc_pace_start(&pace);
	sweep(cache, &pace);
	/* Waits out anybody else who is in the middle of the last step. */
	kvc_keyspace_settle(&cache->keyspace);
	kvc_retire_flush(&cache->retire, &pace);
}

/* Returns whether any key went. */
static bool remove_keys(struct kvcache *cache, s64 goal_bytes, u64 *nr_evicted,
			struct kvc_pace *pace)
{
	s64 bytes = 0;

	while (bytes < goal_bytes && !fatal_signal_pending(current)) {
		struct kvc_now now = {};
		s64 cost = kvc_expire_reclaim(cache, 1, &now);

		if (!cost) {
			cost = kvc_evict_one(cache, &now);
			if (!cost)
				break;
			++*nr_evicted;
		}
		bytes += cost;
		kvc_pace(pace);
	}
	return bytes;
}

static s64 bytes_over(struct kvc_budget *budget, s64 target_bytes)
{
	return kvc_budget_used(budget) - max(target_bytes, kvc_budget_ceiling(budget));
}

/*
 * Brings the used bytes down to the target as far as the policy allows, or to the
 * ceiling if that has risen past it. Returns the number of keys evicted. It never
 * allocates.
 */
u64 kvc_tidy_down_to(struct kvcache *cache, s64 target_bytes, struct kvc_pace *pace)
{
	struct kvc_budget *budget = &cache->budget;
	u64 nr_evicted = 0;

	for (int pass = 0; pass < PASSES_MAX && bytes_over(budget, target_bytes) > 0; pass++) {
		s64 over_bytes;

		kvc_retire_flush(&cache->retire, pace);
		if (compact(cache, bytes_over(budget, target_bytes), pace))
			kvc_retire_flush(&cache->retire, pace);
		over_bytes = bytes_over(budget, target_bytes);
		if (over_bytes <= 0 ||
		    !remove_keys(cache, round_up(over_bytes, PAGE_SIZE), &nr_evicted, pace))
			break;
	}
	return nr_evicted;
}

/* Meets a lowered cap, and leaves writers their headroom under it. */
void kvc_tidy_to_cap(struct kvcache *cache)
{
	struct kvc_budget *budget = &cache->budget;
	struct kvc_pace pace;
	u64 nr_evicted = 0;

	if (kvc_budget_used(budget) <= kvc_budget_ceiling(budget))
		return;
	kvc_pace_start(&pace);
	/* Key by key, because writers pay off the same debt, and the cap may be raised again. */
	while (kvc_budget_excess(budget, 0, true) > 0)
		if (!remove_keys(cache, 1, &nr_evicted, &pace))
			break;
	kvc_tidy_down_to(cache, kvc_budget_ceiling(budget), &pace);
}
