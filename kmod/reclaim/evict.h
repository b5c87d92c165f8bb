/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing and removing live keys, as the policy says. */
#ifndef KVC_EVICT_H
#define KVC_EVICT_H

#include <linux/spinlock.h>

#include "base/clock.h"
#include "base/key.h"

struct kvcache;
struct kvc_entry;

#define KVC_POOL_MAX 16

/* A key that may be evicted. It holds no pointer to the entry, so it may outlive that. */
struct kvc_candidate {
	u64 score;
	u64 access;	/* the access word when it was sampled */
	u64 version;	/* with @shard and @bucket, finds the entry again */
	u32 bucket;
	u32 shard;
};

/* The best candidates that earlier samples left over. */
struct kvc_pool {
	spinlock_t lock;	/* protects the pool; taken before a shard's lock */
	unsigned int len;
	struct kvc_candidate candidates[KVC_POOL_MAX];
} ____cacheline_aligned;

/*
 * The keys that a request depends on: it extends, moves or copies their values, or tests them in
 * a condition. If it evicted one, it would have to start again, and would then do something else
 * than the caller meant. @has() must not sleep, and is false for a key that has changed since it
 * was counted here.
 *
 * @bytes counts each key in full. If some may share pages, there is an @overlaps(), which tells
 * whether that is too high by a given amount. It may sleep, and may have to visit every key.
 */
struct kvc_spared {
	bool (*has)(const struct kvc_spared *spared, const struct kvc_entry *entry);
	bool (*overlaps)(const struct kvc_spared *spared, s64 bytes);
	u32 count;
	u32 nr_volatile;
	s64 bytes;
};

static inline bool kvc_is_spared(const struct kvc_spared *spared, const struct kvc_entry *entry)
{
	return unlikely(spared) && spared->has(spared, entry);
}

int kvc_evict_init(struct kvcache *cache);
void kvc_evict_destroy(struct kvcache *cache);
void kvc_evict_presample(struct kvcache *cache, s64 bytes, struct kvc_now *now);
bool kvc_evict_has_victims(struct kvcache *cache, const struct kvc_spared *spared);
u32 kvc_evict_one(struct kvcache *cache, const struct kvc_spared *spared, struct kvc_now *now);
u32 kvc_evict_key(struct kvcache *cache, const struct kvc_key *key, const struct kvc_spared *spared,
		  struct kvc_now *now);

#endif
