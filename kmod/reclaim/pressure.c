// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel asks for memory back through a shrinker. It does so in routine reclaim
 * and for drop_caches too, which must not cost any keys. So the cache acts only when
 * the host has less than half of its reserve (base/host.c) available. It then gives
 * back enough to refill the reserve, and keeps the rest.
 *
 * Freeing takes a grace period, which a shrinker must not wait for, so the
 * shrinker starts a work item. If the host outruns that, the OOM killer's
 * notifier does the same work on the spot.
 */
#include <linux/oom.h>
#include <linux/sizes.h>

#include "base/compat.h"
#include "base/host.h"
#include "reclaim/shrink.h"

/* Small, so that several caches share a shortage and stop when it is over. */
#define STEP_BYTES SZ_2M

static s64 returnable_bytes(struct kvcache *cache)
{
	return kvc_budget_used(&cache->budget) - cache->budget.fixed_bytes;
}

static bool should_give(struct kvcache *cache)
{
	return returnable_bytes(cache) > 0 && kvc_host_is_low();
}

static s64 give_step(struct kvcache *cache)
{
	s64 used_bytes = kvc_budget_used(&cache->budget);
	s64 keep_bytes = max(used_bytes - STEP_BYTES, cache->budget.fixed_bytes);
	u64 nr_evicted;

	kvc_budget_yield_to_host(&cache->budget, keep_bytes);
	nr_evicted = kvc_shrink_to(cache, keep_bytes, NULL);
	kvc_stats_add(&cache->stats, pressure_evicted_keys, nr_evicted);
	return used_bytes - kvc_budget_used(&cache->budget);
}

/*
 * Stops when the host has memory to spare, or when the shortfall has been freed. The second
 * test is needed because freed pages on a CPU's own lists do not yet show as available.
 */
static void give_back(struct kvcache *cache)
{
	s64 wanted_bytes = max_t(s64, -kvc_host_spare_bytes(), STEP_BYTES);
	s64 freed_bytes = 0;

	do {
		s64 bytes = give_step(cache);

		if (bytes <= 0)
			break;
		freed_bytes += bytes;
		atomic_long_add(bytes, &cache->pressure.unreported_bytes);
	} while (freed_bytes < wanted_bytes && kvc_host_spare_bytes() < 0);
	kvc_budget_fold(&cache->budget);
	kvc_stats_add(&cache->stats, pressure_events, 1);
	trace_kvcache_pressure(cache->name, wanted_bytes, freed_bytes);
}

static void pressure_work(struct work_struct *work)
{
	struct kvcache *cache = container_of(work, struct kvcache, pressure.work);

	if (should_give(cache))
		give_back(cache);
}

static unsigned long count_pages(struct shrinker *shrinker, struct shrink_control *control)
{
	struct kvcache *cache = kvc_shrinker_data(shrinker);

	return should_give(cache) ? returnable_bytes(cache) / PAGE_SIZE : 0;
}

static unsigned long scan_pages(struct shrinker *shrinker, struct shrink_control *control)
{
	struct kvcache *cache = kvc_shrinker_data(shrinker);

	queue_work(cache->wq, &cache->pressure.work);
	return SHRINK_STOP;
}

/*
 * If this reports any freed page, the kernel kills nobody and tries the allocation again.
 * That must not go on for ever, so each page is reported once, and the cache may not grow
 * back between calls. Unlike the shrinker, this does not ask whether the host seems low:
 * what is available may lie in a zone that the failed allocation cannot use.
 */
static int before_oom_kill(struct notifier_block *block, unsigned long unused, void *data)
{
	struct kvcache *cache = container_of(block, struct kvcache, pressure.oom);
	unsigned long *freed_pages = data;

	kvc_budget_freeze(&cache->budget);
	if (returnable_bytes(cache) > 0)
		give_back(cache);
	*freed_pages += atomic_long_xchg(&cache->pressure.unreported_bytes, 0) / PAGE_SIZE;
	return NOTIFY_OK;
}

int kvc_pressure_init(struct kvcache *cache)
{
	static const struct shrinker model = {
		.count_objects = count_pages,
		.scan_objects = scan_pages,
		/* With these, any count from count_pages() leads to a scan at once. */
		.batch = 1,
		.seeks = 0,
	};
	struct kvc_pressure *pressure = &cache->pressure;

	INIT_WORK(&pressure->work, pressure_work);
	pressure->shrinker = kvc_shrinker_create(&model, cache, cache->name);
	if (!pressure->shrinker)
		return -ENOMEM;
	pressure->oom.notifier_call = before_oom_kill;
	register_oom_notifier(&pressure->oom);
	return 0;
}

void kvc_pressure_destroy(struct kvcache *cache)
{
	unregister_oom_notifier(&cache->pressure.oom);
	kvc_shrinker_destroy(cache->pressure.shrinker);
	cancel_work_sync(&cache->pressure.work);
}
