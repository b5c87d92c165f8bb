/* SPDX-License-Identifier: GPL-2.0-only */
/* All of a cache's keys: the shards, and what they have in common. */
#ifndef KVC_KEYSPACE_H
#define KVC_KEYSPACE_H

#include "base/stats.h"
#include "keyspace/changes.h"
#include "keyspace/events.h"
#include "keyspace/shard.h"

#define KVC_ALL_SHARDS GENMASK(KVC_SHARDS - 1, 0)

struct kvc_keyspace {
	siphash_key_t secret;
	const char *name;		/* the cache's, for tracepoints */
	struct kvc_retire *retire;
	struct kvc_stats *stats;
	struct kvc_changes *changes;	/* NULL until a process asks for them */
	struct kvc_events events;
	struct kvc_policy policy;
	unsigned long stale_shards;	/* a bit for each that has stale entries */
	/* Commits that are adding pages to heaps. Meanwhile no heap gives up its spare pages. */
	atomic_t heaps_growing;

	/* Each shard's nearest deadline, side by side because they are read together. */
	u64 earliest_ms[KVC_SHARDS] ____cacheline_aligned;
	atomic_t nr_leases ____cacheline_aligned;
	/* Taken before the locks of several shards, which are then taken in order. */
	spinlock_t multi_lock ____cacheline_aligned;
	struct kvc_shard shards[KVC_SHARDS];
};

#define kvc_for_each_shard(shard, keyspace)			\
	for (struct kvc_shard *shard = (keyspace)->shards;	\
	     shard < (keyspace)->shards + KVC_SHARDS; shard++)

/* Sums over the shards. They are taken with no lock, so are exact only while nobody writes. */
struct kvc_totals {
	u64 keys;
	u64 expires;		/* keys with a deadline */
	u64 volatile_bytes;	/* their cost, with each copy of a shared value in full */
};

void kvc_keyspace_init(struct kvc_keyspace *keyspace, const char *name,
		       const struct kvc_config *config, struct kvc_retire *retire,
		       struct kvc_stats *stats);
void kvc_keyspace_destroy(struct kvc_keyspace *keyspace);
void kvc_keyspace_update_policy(struct kvc_keyspace *keyspace, struct kvc_now *now);
void kvc_keyspace_set_changes(struct kvc_keyspace *keyspace, struct kvc_changes *changes);
void kvc_keyspace_cycle_locks(struct kvc_keyspace *keyspace);
void kvc_keyspace_lock(struct kvc_keyspace *keyspace, unsigned long shards);
void kvc_keyspace_unlock(struct kvc_keyspace *keyspace, unsigned long shards);
void kvc_keyspace_begin(struct kvc_keyspace *keyspace, unsigned long shards);
void kvc_keyspace_end(struct kvc_keyspace *keyspace, unsigned long shards);
size_t kvc_keyspace_sweep(struct kvc_keyspace *keyspace);
void kvc_keyspace_end_leases(struct kvc_keyspace *keyspace, kvc_lease_test_t *test,
			     const void *arg);
struct kvc_totals kvc_keyspace_totals(struct kvc_keyspace *keyspace);
struct kvc_shard *kvc_keyspace_earliest(struct kvc_keyspace *keyspace, u64 *earliest_ms);
struct kvc_shard *kvc_keyspace_pick_volatile(struct kvc_keyspace *keyspace, struct kvc_now *now);

static inline struct kvc_shard *kvc_keyspace_shard(struct kvc_keyspace *keyspace, u64 hash)
{
	struct kvc_shard *shard = &keyspace->shards[kvc_hash_shard(hash)];

	/* Otherwise GCC works out each field's address from the hash again. */
	OPTIMIZER_HIDE_VAR(shard);
	return shard;
}

/* For a caller that holds no shard's lock. */
static inline struct kvc_changes *kvc_keyspace_changes(const struct kvc_keyspace *keyspace)
{
	/* Pairs with kvc_keyspace_set_changes(). */
	return smp_load_acquire(&keyspace->changes);
}

/* Returns the change counter for @hash, or NULL if the cache has none. */
static __always_inline u32 *kvc_shard_counter(struct kvc_shard *shard, u64 hash)
{
	struct kvc_changes *changes = shard->keyspace->changes;

	lockdep_assert_held(&shard->lock);
	return changes ? kvc_changes_counter(changes, hash) : NULL;
}

/*
 * These two go around a change to a key that exists: see changes.h. Several keys may share a
 * counter, so each may be called again for the same one.
 */
static __always_inline void kvc_shard_begin_change(struct kvc_shard *shard, u64 hash)
{
	u32 *counter = kvc_shard_counter(shard, hash);

	if (!counter)
		return;
	WRITE_ONCE(*counter, *counter | 1);
	/* Pairs with a process's acquire load of the counter, at each use of a copy. */
	smp_wmb();
}

static __always_inline void kvc_shard_end_change(struct kvc_shard *shard, u64 hash)
{
	u32 *counter = kvc_shard_counter(shard, hash);

	if (!counter)
		return;
	/* Pairs with kvc_changes_mark(). */
	smp_store_release(counter, (*counter + 1) & ~1U);
}

static inline bool kvc_keyspace_has_stale(const struct kvc_keyspace *keyspace)
{
	return READ_ONCE(keyspace->stale_shards);
}

#endif
