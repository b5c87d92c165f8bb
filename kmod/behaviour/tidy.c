// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "behaviour/compact.h"
#include "behaviour/evict.h"
#include "behaviour/expire.h"
#include "behaviour/tidy.h"

#define COMPACT_STEP_CHUNKS	64
/* Slack that writers are about to reuse is not worth compacting; this much has lasted. */
#define SLACK_ROUNDS		10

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
	kvc_retire_flush(&cache->retire, &pace);
}

/* Removes keys until the live bytes are @margin_bytes under the limit. Returns whether any went. */
static bool remove_excess(struct kvcache *cache, s64 margin_bytes, u64 *nr_evicted,
			  struct kvc_pace *pace)
{
	bool removed = false;

	while (kvc_budget_excess(&cache->budget, margin_bytes, true) > 0 &&
	       !fatal_signal_pending(current)) {
		struct kvc_now now = {};

		if (!kvc_expire_reclaim(cache, 1, &now)) {
			if (!kvc_evict_one(cache, &now))
				break;
			++*nr_evicted;
		}
		removed = true;
		kvc_pace(pace);
	}
	return removed;
}

static s64 over_ceiling(struct kvcache *cache)
{
	return kvc_budget_used(&cache->budget) - kvc_budget_ceiling(&cache->budget);
}

/*
 * Brings the used bytes down to the ceiling, as far as the policy allows.
 * Returns the number of keys evicted. It never allocates.
 */
u64 kvc_tidy_to_ceiling(struct kvcache *cache, struct kvc_pace *pace)
{
	s64 margin_bytes = 0;
	u64 nr_evicted = 0;

	while (over_ceiling(cache) > 0 && !fatal_signal_pending(current)) {
		s64 used_bytes = kvc_budget_used(&cache->budget);
		bool removed = remove_excess(cache, margin_bytes, &nr_evicted, pace);

		kvc_retire_flush(&cache->retire, pace);
		if (compact(cache, over_ceiling(cache), pace))
			kvc_retire_flush(&cache->retire, pace);
		if (removed || kvc_budget_used(&cache->budget) < used_bytes)
			continue;
		if (kvc_budget_excess(&cache->budget, margin_bytes, true) > 0)
			break;
		/* In a small cache, the last page of each class can outweigh the headroom. */
		margin_bytes += PAGE_SIZE;
		kvc_pace(pace);
	}
	return nr_evicted;
}
