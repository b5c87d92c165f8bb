/* SPDX-License-Identifier: GPL-2.0-only */
/* All of a cache's shards. */
#ifndef KVC_KEYSPACE_H
#define KVC_KEYSPACE_H

#include "keyspace/shard.h"

#define KVC_ALL_SHARDS GENMASK(KVC_SHARDS - 1, 0)

struct kvc_keyspace {
	struct kvc_commons commons;
	/* Taken before the locks of several shards, which are then taken in order. */
	spinlock_t multi_lock ____cacheline_aligned;
	struct kvc_shard shards[KVC_SHARDS];
};

#define kvc_for_each_shard(shard, keyspace)			\
	for (struct kvc_shard *shard = (keyspace)->shards;	\
	     shard < (keyspace)->shards + KVC_SHARDS; shard++)

/* Sums that are exact only while nobody writes. */
struct kvc_census {
	u64 keys;
	u64 expires;
	u64 volatile_bytes;
};

void kvc_keyspace_init(struct kvc_keyspace *keyspace, const char *name,
		       const struct kvc_config *config, struct kvc_retire *retire,
		       struct kvc_stats *stats);
void kvc_keyspace_destroy(struct kvc_keyspace *keyspace);
void kvc_keyspace_update_policy(struct kvc_keyspace *keyspace, struct kvc_now *now);
void kvc_keyspace_settle(struct kvc_keyspace *keyspace);
void kvc_keyspace_lock(struct kvc_keyspace *keyspace, unsigned long shards);
void kvc_keyspace_unlock(struct kvc_keyspace *keyspace, unsigned long shards);
void kvc_keyspace_begin(struct kvc_keyspace *keyspace, unsigned long shards);
void kvc_keyspace_end(struct kvc_keyspace *keyspace, unsigned long shards);
size_t kvc_keyspace_sweep(struct kvc_keyspace *keyspace);
void kvc_keyspace_end_leases(struct kvc_keyspace *keyspace, kvc_lease_test_t *test,
			     const void *arg);
struct kvc_census kvc_keyspace_census(struct kvc_keyspace *keyspace);
struct kvc_shard *kvc_keyspace_earliest(struct kvc_keyspace *keyspace, u64 *earliest_ms);
struct kvc_shard *kvc_keyspace_pick_volatile(struct kvc_keyspace *keyspace, struct kvc_now *now);

static inline struct kvc_shard *kvc_keyspace_shard(struct kvc_keyspace *keyspace, u64 hash)
{
	return &keyspace->shards[kvc_hash_shard(hash)];
}

static inline bool kvc_keyspace_has_stale(const struct kvc_keyspace *keyspace)
{
	return READ_ONCE(keyspace->commons.stale_shards);
}

#endif
