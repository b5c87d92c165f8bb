// SPDX-License-Identifier: GPL-2.0-only
/*
 * No operation returns a key that is past its deadline: it removes the key instead. But a
 * key that nobody asks for would keep its memory, so a work item removes those in cycles.
 * The setting "expiry" chooses how:
 *
 *   periodic	all keys that are due, from the tops of the heaps, at most hz times a second
 *   timed	the same, but as soon as a deadline comes
 *   sampled	random keys, hz times a second, until few of a sample are due
 *   lazy	never
 *
 * A cycle works for a quarter of 1/hz at most, so a burst of deadlines takes several. In
 * every mode, a writer that needs room removes dead keys itself: kvc_expire_reclaim().
 */
#include "base/workqueue.h"
#include "cache.h"

#define DUE_BATCH		16
#define SAMPLED_KEYS		20
#define SAMPLED_DEAD_OK		5
/* Jiffies stop while the host is suspended and deadlines do not, so look again this often. */
#define SLEEP_MAX_MS		MSEC_PER_SEC
/* Past this, the timer wheel may fire up to an eighth late. */
#define EXACT_JIFFIES_MAX	62

static u32 expire_if_dead(struct kvcache *cache, struct kvc_shard *shard, u32 heap_index,
			  struct kvc_now *now)
{
	struct kvc_entry *entry = kvc_deadlines_at(&shard->deadlines, heap_index);
	struct kvc_link *link;

	if (!kvc_is_due(kvc_entry_deadline(entry), now))
		return 0;
	link = kvc_shard_link_of(shard, entry, kvc_entry_hash(entry, kvc_secret(cache)));
	return kvc_shard_remove(shard, link, KVCACHE_EVENT_EXPIRED);
}

/* Removes a few of the keys that have the nearest deadline. Returns false if it is not due. */
static bool expire_earliest(struct kvcache *cache, struct kvc_now *now, s64 *bytes)
{
	u64 earliest_ms;
	struct kvc_shard *shard = kvc_keyspace_earliest(&cache->keyspace, &earliest_ms);

	if (!kvc_is_due(earliest_ms, now))
		return false;
	kvc_shard_lock(shard);
	for (int i = 0; i < DUE_BATCH && *bytes < KVC_STEP_BYTES; i++) {
		if (kvc_deadlines_earliest(&shard->deadlines) > earliest_ms)
			break;
		*bytes += expire_if_dead(cache, shard, 0, now);
	}
	kvc_shard_unlock(shard);
	return true;
}

/* Returns whether over a quarter of the sample was dead, so that another is worth taking. */
static bool expire_sample(struct kvcache *cache, struct kvc_now *now)
{
	unsigned int nr_dead = 0;

	for (int i = 0; i < SAMPLED_KEYS; i++) {
		struct kvc_shard *shard = kvc_keyspace_pick_volatile(&cache->keyspace, now);
		u32 len;

		if (!shard)
			return false;
		kvc_shard_lock(shard);
		len = shard->deadlines.len;
		if (len && expire_if_dead(cache, shard, kvc_now_random_below(now, len), now))
			nr_dead++;
		kvc_shard_unlock(shard);
	}
	return nr_dead > SAMPLED_DEAD_OK;
}

/* Takes one short step of a cycle. Returns whether the cycle should go on. */
bool kvc_expire_step(struct kvcache *cache, enum kvc_expiry_mode mode, struct kvc_now *now)
{
	s64 bytes = 0;

	if (mode == KVC_EXPIRY_SAMPLED)
		return expire_sample(cache, now);
	return mode != KVC_EXPIRY_LAZY && expire_earliest(cache, now, &bytes);
}

/* Removes a few flushed or expired keys. Returns their cost, which is 0 if there are none. */
s64 kvc_expire_reclaim(struct kvcache *cache, struct kvc_now *now)
{
	s64 bytes = 0;

	for (;;) {
		if (kvc_keyspace_has_stale(&cache->keyspace))
			bytes = kvc_keyspace_sweep(&cache->keyspace);
		else if (!expire_earliest(cache, now, &bytes))
			return 0;
		if (bytes)
			return bytes;
		cond_resched();
	}
}

/*
 * Schedules the work for @deadline_ms, but not before the current period ends. If it is to
 * run as early as the mode allows, no new deadline can bring it forward, and @covers_ms is 0.
 */
static void arm(struct kvcache *cache, u64 deadline_ms)
{
	enum kvc_expiry_mode mode = kvc_config_get(&cache->config, KVC_SETTING_EXPIRY);
	struct kvc_expirer *expirer = &cache->expirer;
	struct kvc_now now = {};
	u64 now_ms = kvc_now_ms(&now);
	u64 when_ms = min(deadline_ms, now_ms + SLEEP_MAX_MS);
	unsigned long delay;

	lockdep_assert_held(&expirer->lock);
	if (mode == KVC_EXPIRY_SAMPLED || mode == KVC_EXPIRY_LAZY ||
	    when_ms <= expirer->not_before_ms)
		when_ms = 0;
	WRITE_ONCE(expirer->covers_ms, when_ms);
	if (mode == KVC_EXPIRY_LAZY)
		return;
	delay = msecs_to_jiffies(max3(when_ms, expirer->not_before_ms, now_ms) - now_ms);
	if (when_ms && delay > EXACT_JIFFIES_MAX)
		delay -= delay / 8;
	mod_delayed_work(kvc_reclaim_wq, &expirer->work, delay);
}

/* Call after a commit that set a deadline. Brings the work forward if it would run too late. */
void kvc_expire_notice(struct kvcache *cache, u64 deadline_ms)
{
	struct kvc_expirer *expirer = &cache->expirer;

	/* Pairs with rearm(): either that sees the new deadline, or this sees its @covers_ms. */
	smp_mb();
	if (deadline_ms >= READ_ONCE(expirer->covers_ms))
		return;
	spin_lock(&expirer->lock);
	if (deadline_ms < expirer->covers_ms)
		arm(cache, deadline_ms);
	spin_unlock(&expirer->lock);
}

/* Leaves the work idle if no key has a deadline. */
static void rearm(struct kvcache *cache, u64 not_before_ms)
{
	struct kvc_expirer *expirer = &cache->expirer;
	u64 earliest_ms;

	spin_lock(&expirer->lock);
	expirer->not_before_ms = not_before_ms;
	WRITE_ONCE(expirer->covers_ms, KVC_NEVER);
	/* Pairs with kvc_expire_notice(). */
	smp_mb();
	if (kvc_keyspace_earliest(&cache->keyspace, &earliest_ms))
		arm(cache, earliest_ms);
	spin_unlock(&expirer->lock);
}

/* Works for a quarter of the period at most. Returns when the next cycle may start. */
static u64 run_cycle(struct kvcache *cache, enum kvc_expiry_mode mode, struct kvc_now *now)
{
	u64 period_ms = MSEC_PER_SEC / kvc_config_get(&cache->config, KVC_SETTING_HZ);
	u64 start_ms = kvc_now_ms(now);
	struct kvc_pace pace;
	bool more;

	kvc_pace_start(&pace);
	do {
		more = kvc_expire_step(cache, mode, now);
		kvc_pace(&pace);
	} while (more && kvc_pace_worked_ns(&pace) < period_ms * NSEC_PER_MSEC / 4);

	kvc_stats_add(&cache->stats, expire_cycles, 1);
	kvc_stats_add(&cache->stats, expire_cycle_us, kvc_pace_worked_ns(&pace) / NSEC_PER_USEC);
	return mode == KVC_EXPIRY_TIMED && !more ? 0 : start_ms + period_ms;
}

static void expire_work(struct work_struct *work)
{
	struct kvcache *cache = container_of(work, struct kvcache, expirer.work.work);
	enum kvc_expiry_mode mode = kvc_config_get(&cache->config, KVC_SETTING_EXPIRY);
	u64 earliest_ms, not_before_ms = 0;
	struct kvc_now now = {};

	if (kvc_keyspace_earliest(&cache->keyspace, &earliest_ms) && mode != KVC_EXPIRY_LAZY &&
	    (mode == KVC_EXPIRY_SAMPLED || kvc_is_due(earliest_ms, &now)))
		not_before_ms = run_cycle(cache, mode, &now);
	rearm(cache, not_before_ms);
}

/* Takes up a changed mode or period at once. */
void kvc_expire_restart(struct kvcache *cache)
{
	cancel_delayed_work_sync(&cache->expirer.work);
	rearm(cache, 0);
}

void kvc_expire_init(struct kvcache *cache)
{
	spin_lock_init(&cache->expirer.lock);
	cache->expirer.covers_ms = KVC_NEVER;
	INIT_DELAYED_WORK(&cache->expirer.work, expire_work);
}
