// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each cache gives in proportion to what it could give: its slack and pending memory, and the
 * keys that its policy may evict. That happens in rounds, so that it can stop early if the host
 * recovers, and so that other caches make up for one that gives less than expected. A cache
 * can free only whole values and pages, so what it gives too much counts toward its next share.
 *
 * Eviction cannot choose keys by NUMA node. So when only some nodes are short, only the caches
 * that lie mostly on them are asked.
 */
#include <linux/math64.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "base/host.h"
#include "reclaim/shrink.h"

/* A round asks for half of what is still wanted, but at least for this. */
#define ROUND_MIN_BYTES SZ_1M

/*
 * Protects the list and each cache's struct kvc_relief. Any allocation may end in the OOM
 * notifier, which takes this lock. So its holder must not allocate, or wait for one who does.
 */
static DEFINE_MUTEX(caches_lock);
static LIST_HEAD(caches);

#define for_each_cache(cache) list_for_each_entry(cache, &caches, relief.link)

static s64 givable_bytes(struct kvcache *cache)
{
	enum kvc_policy_id id = kvc_policy_id(kvc_policy(cache));
	struct kvc_budget *budget = &cache->budget;
	s64 bytes = kvc_budget_used(budget);
	struct kvc_now now = {};
	u64 earliest_ms;

	if (id != KVC_NOEVICTION && !kvc_policy_is_volatile(id))
		return bytes - kvc_budget_fixed(budget);

	bytes = max_t(s64, bytes - kvc_budget_live(budget), 0);
	/* Dead keys go under any policy. They are not counted, so one of them stands for all. */
	if (kvc_keyspace_earliest(&cache->keyspace, &earliest_ms) &&
	    (id != KVC_NOEVICTION || kvc_is_due(earliest_ms, &now)))
		bytes += kvc_keyspace_totals(&cache->keyspace).volatile_bytes;
	return min(bytes, kvc_budget_used(budget) - kvc_budget_fixed(budget));
}

static bool can_help(struct kvcache *cache, const nodemask_t *nodes)
{
	return !nodes ||
	       2 * kvc_budget_used_on(&cache->budget, nodes) > kvc_budget_used(&cache->budget);
}

/* Has the cache give what it owes, and returns the bytes that this freed. */
static s64 collect(struct kvcache *cache)
{
	struct kvc_relief *relief = &cache->relief;
	struct kvc_budget *budget = &cache->budget;
	s64 used_bytes = kvc_budget_used(budget);
	s64 keep_bytes = max(used_bytes - relief->owed_bytes, kvc_budget_fixed(budget));
	s64 freed_bytes;
	u64 nr_evicted;

	lockdep_assert_held(&caches_lock);
	kvc_budget_yield_to_host(budget, keep_bytes);
	nr_evicted = kvc_shrink_to(cache, keep_bytes, NULL);
	kvc_stats_add(&cache->stats, pressure_evicted_keys, nr_evicted);
	freed_bytes = max_t(s64, used_bytes - kvc_budget_used(budget), 0);

	relief->asked_bytes += relief->owed_bytes;
	relief->freed_bytes += freed_bytes;
	/* A flush may have freed far more meanwhile. That must not excuse the cache for long. */
	relief->owed_bytes = clamp_t(s64, relief->owed_bytes - freed_bytes,
				     -kvc_budget_used(budget), 0);
	if (!freed_bytes)
		relief->weight_bytes = 0;
	return freed_bytes;
}

/* Adds what it frees to *@freed_bytes. Returns false if no cache has any more to give. */
static bool run_round(s64 goal_bytes, s64 *freed_bytes)
{
	struct kvcache *cache;
	s64 total_bytes = 0;

	lockdep_assert_held(&caches_lock);
	for_each_cache(cache)
		total_bytes += cache->relief.weight_bytes;
	for_each_cache(cache) {
		struct kvc_relief *relief = &cache->relief;

		if (!relief->weight_bytes)
			continue;
		relief->owed_bytes += mul_u64_u64_div_u64(goal_bytes, relief->weight_bytes,
							  total_bytes);
		if (relief->owed_bytes >= (s64)PAGE_SIZE)
			*freed_bytes += collect(cache);
	}
	return total_bytes;
}

static void begin(struct kvcache *cache, const nodemask_t *nodes)
{
	struct kvc_relief *relief = &cache->relief;

	relief->weight_bytes = can_help(cache, nodes) ? givable_bytes(cache) : 0;
	relief->asked_bytes = 0;
	relief->freed_bytes = 0;
}

static void end(struct kvcache *cache)
{
	struct kvc_relief *relief = &cache->relief;

	if (!relief->asked_bytes)
		return;
	kvc_budget_end_yield(&cache->budget);
	if (relief->freed_bytes)
		kvc_budget_fold(&cache->budget);
	kvc_stats_add(&cache->stats, pressure_events, 1);
	trace_kvcache_pressure(cache->name, relief->asked_bytes, relief->freed_bytes);
}

/*
 * Freed pages go to a list of the CPU's own, and show as available only once that is full. So
 * this may free more than the host lacked, by as much as the list holds.
 */
static s64 give(s64 min_bytes, const nodemask_t *nodes)
{
	s64 freed_bytes = 0, wanted_bytes;
	struct kvcache *cache;

	lockdep_assert_held(&caches_lock);
	for_each_cache(cache)
		begin(cache, nodes);
	do {
		wanted_bytes = max(nodes ? 0 : kvc_host_shortfall_bytes(), min_bytes - freed_bytes);
	} while (wanted_bytes > 0 &&
		 run_round(max_t(s64, wanted_bytes / 2, ROUND_MIN_BYTES), &freed_bytes));
	for_each_cache(cache)
		end(cache);
	return freed_bytes;
}

static s64 used_on(const nodemask_t *nodes)
{
	struct kvcache *cache;
	s64 bytes = 0;

	lockdep_assert_held(&caches_lock);
	for_each_cache(cache)
		bytes += kvc_budget_used_on(&cache->budget, nodes);
	return bytes;
}

/*
 * Frees @min_bytes, as far as the policies allow. Without @nodes, it goes on until the host has
 * its reserve. Returns the bytes freed, or 0 if most of them were not on @nodes: the keys that
 * are next to go then lie elsewhere, and asking again would lose more than it helps.
 */
s64 kvc_relief_give(s64 min_bytes, const nodemask_t *nodes)
{
	s64 freed_bytes, before_bytes;

	mutex_lock(&caches_lock);
	before_bytes = nodes ? used_on(nodes) : 0;
	freed_bytes = give(min_bytes, nodes);
	if (nodes && 2 * (before_bytes - used_on(nodes)) < freed_bytes)
		freed_bytes = 0;
	mutex_unlock(&caches_lock);
	return freed_bytes;
}

/* Stops the caches from growing, for a second. */
void kvc_relief_freeze(const nodemask_t *nodes)
{
	struct kvcache *cache;

	mutex_lock(&caches_lock);
	for_each_cache(cache)
		if (can_help(cache, nodes))
			kvc_budget_freeze(&cache->budget);
	mutex_unlock(&caches_lock);
}

void kvc_relief_join(struct kvcache *cache)
{
	mutex_lock(&caches_lock);
	list_add(&cache->relief.link, &caches);
	mutex_unlock(&caches_lock);
}

void kvc_relief_leave(struct kvcache *cache)
{
	mutex_lock(&caches_lock);
	list_del(&cache->relief.link);
	mutex_unlock(&caches_lock);
}

/* Teaches lockdep the rule of caches_lock, which it would not learn from the OOM notifier. */
void kvc_relief_init(void)
{
	fs_reclaim_acquire(GFP_KERNEL);
	might_lock(&caches_lock);
	fs_reclaim_release(GFP_KERNEL);
}
