// SPDX-License-Identifier: GPL-2.0-only
#include <linux/random.h>

#include "keyspace/keyspace.h"

void kvc_keyspace_init(struct kvc_keyspace *keyspace, const char *name,
		       const struct kvc_config *config, struct kvc_retire *retire,
		       struct kvc_stats *stats)
{
	struct kvc_now now = {};

	get_random_bytes(&keyspace->secret, sizeof(keyspace->secret));
	keyspace->name = name;
	keyspace->retire = retire;
	keyspace->stats = stats;
	keyspace->policy.config = config;
	kvc_policy_update(&keyspace->policy, &now);
	kvc_events_init(&keyspace->events);
	spin_lock_init(&keyspace->multi_lock);
	for (unsigned int id = 0; id < KVC_SHARDS; id++)
		kvc_shard_init(&keyspace->shards[id], id, keyspace);
}

/* Retires everything. Nobody else uses the keyspace any more. */
void kvc_keyspace_destroy(struct kvc_keyspace *keyspace)
{
	kvc_for_each_shard(shard, keyspace) {
		kvc_shard_lock(shard);
		kvc_shard_flush(shard);
		kvc_shard_unlock(shard);
	}
	while (kvc_keyspace_has_stale(keyspace)) {
		kvc_keyspace_sweep(keyspace);
		cond_resched();
	}
}

/* Takes up the policy in the settings, and drops the ghosts if it has no use for them. */
void kvc_keyspace_update_policy(struct kvc_keyspace *keyspace, struct kvc_now *now)
{
	kvc_policy_update(&keyspace->policy, now);
	if (kvc_policy_scheme(&keyspace->policy) == KVC_SCHEME_ADAPTIVE)
		return;
	kvc_for_each_shard(shard, keyspace) {
		kvc_shard_lock(shard);
		WRITE_ONCE(shard->ghosts.wanted, false);
		kvc_shard_unlock(shard);
	}
}

/*
 * Locks and unlocks each shard in turn. That waits for whoever holds its lock now, and runs
 * kvc_shard_update_tables() on it.
 */
void kvc_keyspace_cycle_locks(struct kvc_keyspace *keyspace)
{
	kvc_for_each_shard(shard, keyspace) {
		kvc_shard_lock(shard);
		kvc_shard_unlock(shard);
	}
}

static bool is_one_shard(unsigned long shards)
{
	return !(shards & (shards - 1));
}

/*
 * Locks the shards whose bits are set in @shards, of which there is at least one. Sparse cannot
 * follow a loop of locks, so the annotations present them to it as one.
 */
void kvc_keyspace_lock(struct kvc_keyspace *keyspace, unsigned long shards)
	__acquires(keyspace)
{
	unsigned int id;

	if (is_one_shard(shards)) {
		spin_lock(&keyspace->shards[__ffs(shards)].lock);
		return;
	}
	spin_lock(&keyspace->multi_lock);
	for_each_set_bit(id, &shards, KVC_SHARDS) {
		spin_lock_nest_lock(&keyspace->shards[id].lock, &keyspace->multi_lock);
		__release(&keyspace->shards[id].lock);
	}
}

void kvc_keyspace_unlock(struct kvc_keyspace *keyspace, unsigned long shards)
	__releases(keyspace)
{
	unsigned int id;

	if (is_one_shard(shards)) {
		kvc_shard_unlock(&keyspace->shards[__ffs(shards)]);
		return;
	}
	for_each_set_bit(id, &shards, KVC_SHARDS) {
		__acquire(&keyspace->shards[id].lock);
		kvc_shard_unlock(&keyspace->shards[id]);
	}
	spin_unlock(&keyspace->multi_lock);
}

/* With every shard locked, no change is under way that would leave its counter alone. */
void kvc_keyspace_set_changes(struct kvc_keyspace *keyspace, struct kvc_changes *changes)
{
	kvc_keyspace_lock(keyspace, KVC_ALL_SHARDS);
	/* Pairs with kvc_keyspace_changes(). */
	smp_store_release(&keyspace->changes, changes);
	kvc_keyspace_unlock(keyspace, KVC_ALL_SHARDS);
}

/*
 * Makes lookups in these shards, which are locked, wait until kvc_keyspace_end(). They then
 * see all the changes in between as one.
 */
void kvc_keyspace_begin(struct kvc_keyspace *keyspace, unsigned long shards)
{
	unsigned int id;

	/* The raw form, because lockdep would take several of one class for recursion. */
	for_each_set_bit(id, &shards, KVC_SHARDS) {
		lockdep_assert_held(&keyspace->shards[id].lock);
		raw_write_seqcount_begin(&keyspace->shards[id].seq);
	}
}

void kvc_keyspace_end(struct kvc_keyspace *keyspace, unsigned long shards)
{
	unsigned int id;

	for_each_set_bit(id, &shards, KVC_SHARDS)
		raw_write_seqcount_end(&keyspace->shards[id].seq);
}

/* Takes one short step towards removing the stale entries. Returns their cost. */
size_t kvc_keyspace_sweep(struct kvc_keyspace *keyspace)
{
	unsigned long shards = READ_ONCE(keyspace->stale_shards);
	struct kvc_shard *shard;
	size_t bytes;

	if (!shards)
		return 0;
	shard = &keyspace->shards[__ffs(shards)];
	kvc_shard_lock(shard);
	bytes = kvc_shard_sweep(shard);
	kvc_shard_unlock(shard);
	return bytes;
}

void kvc_keyspace_end_leases(struct kvc_keyspace *keyspace, kvc_lease_test_t *test, const void *arg)
{
	/*
	 * Pairs with the atomic in kvc_leases_add(). The caller may just have changed what values
	 * are computed from. Either this sees a new lease, or its holder sees that change.
	 */
	smp_mb();
	if (!atomic_read(&keyspace->nr_leases))
		return;
	kvc_for_each_shard(shard, keyspace) {
		kvc_shard_lock(shard);
		kvc_leases_end_if(&shard->leases, test, arg);
		kvc_shard_unlock(shard);
	}
}

struct kvc_totals kvc_keyspace_totals(struct kvc_keyspace *keyspace)
{
	struct kvc_totals totals = {};

	kvc_for_each_shard(shard, keyspace) {
		totals.keys += READ_ONCE(shard->nr_keys);
		totals.expires += READ_ONCE(shard->deadlines.len);
		totals.volatile_bytes += READ_ONCE(shard->volatile_bytes);
	}
	return totals;
}

/* Returns the shard with the nearest deadline, or NULL if no key has one. */
struct kvc_shard *kvc_keyspace_earliest(struct kvc_keyspace *keyspace, u64 *earliest_ms)
{
	struct kvc_shard *shard = NULL;
	u64 best_ms = KVC_NEVER;

	for (unsigned int id = 0; id < KVC_SHARDS; id++) {
		u64 deadline_ms = READ_ONCE(keyspace->earliest_ms[id]);

		if (deadline_ms < best_ms) {
			best_ms = deadline_ms;
			shard = &keyspace->shards[id];
		}
	}
	*earliest_ms = best_ms;
	return shard;
}

/* Returns a random shard that has keys with a deadline, or NULL if none has. */
struct kvc_shard *kvc_keyspace_pick_volatile(struct kvc_keyspace *keyspace, struct kvc_now *now)
{
	u64 random = kvc_now_random(now);
	/* An odd stride visits every shard, and favours none for its empty neighbours. */
	unsigned int id = random, stride = random >> 32 | 1;

	for (unsigned int i = 0; i < KVC_SHARDS; i++, id += stride)
		if (READ_ONCE(keyspace->earliest_ms[id % KVC_SHARDS]) != KVC_NEVER)
			return &keyspace->shards[id % KVC_SHARDS];
	return NULL;
}
