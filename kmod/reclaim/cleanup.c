// SPDX-License-Identifier: GPL-2.0-only
/*
 * Retiring memory queues the worker. It removes the stale entries of a flush, frees
 * what is past its grace period, and compacts if much of the RAM stays slack. It
 * never removes a live key, and it does not run in an idle cache.
 */
#include <linux/sched/signal.h>

#include "reclaim/compact.h"

/* Writers often reuse slack soon. The worker compacts only when it has lasted this many runs. */
#define SLACK_ROUNDS 10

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
		kvc_retire_free_batch(&cache->retire);
		kvc_pace(pace);
	}
}

/* Runs while memory is pending or too much is slack, and then goes idle. */
static void cleanup_work(struct work_struct *work)
{
	struct kvcache *cache = container_of(work, struct kvcache, cleanup.work.work);
	struct kvc_cleanup *cleanup = &cache->cleanup;
	struct kvc_pace pace;

	kvc_pace_start(&pace);
	sweep(cache, &pace);
	kvc_retire_collect(&cache->retire);
	while (kvc_retire_free_batch(&cache->retire))
		kvc_pace(&pace);
	if (!kvc_retire_pending(&cache->retire))
		kvc_store_drain(&cache->store);

	if (slack_bytes(cache) <= slack_allowed(cache)) {
		cleanup->slack_rounds = 0;
	} else if (++cleanup->slack_rounds == SLACK_ROUNDS) {
		cleanup->slack_rounds = 0;
		kvc_store_drain(&cache->store);
		kvc_compact_bytes(cache, slack_bytes(cache) - slack_allowed(cache) / 4, &pace);
		kvc_compact_nodes(cache, slack_allowed(cache) / 4, &pace);
	}
	if (cleanup->slack_rounds || kvc_retire_pending(&cache->retire))
		kvc_retire_queue_cleanup(&cache->retire);
}

void kvc_cleanup_init(struct kvcache *cache)
{
	INIT_DELAYED_WORK(&cache->cleanup.work, cleanup_work);
}

/* Frees now what was flushed or removed. After a fatal signal the worker does the rest. */
void kvc_cleanup_now(struct kvcache *cache)
{
	struct kvc_pace pace;

	kvc_pace_start(&pace);
	sweep(cache, &pace);
	/* Another sweeper may have counted off the last stale entry, but not yet retired it. */
	kvc_keyspace_cycle_locks(&cache->keyspace);
	kvc_retire_free_all(&cache->retire, &pace);
}
