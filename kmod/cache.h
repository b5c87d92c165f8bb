/* SPDX-License-Identifier: GPL-2.0-only */
/* One cache. Its lifetime is in lifetime/cache.c. */
#ifndef KVC_STATE_H
#define KVC_STATE_H

#include <linux/notifier.h>

#include "base/trace.h"
#include "txn/retry.h"
#include "keyspace/keyspace.h"

#define KVC_POOL_MAX 16

/* Names an entry without pointing to it, so it may outlive the entry. */
struct kvc_candidate {
	u64 score;
	u64 access;
	u64 version;
	u32 bucket;
	u32 shard;
};

/* The best victims that earlier samples left over. There is one for each lane. */
struct kvc_pool {
	spinlock_t lock;	/* protects the pool; taken before a shard's lock */
	unsigned int len;
	struct kvc_candidate candidates[KVC_POOL_MAX];
} ____cacheline_aligned;

struct kvc_expirer {
	spinlock_t lock;	/* protects writes to the times, and the arming of @work */
	u64 covers_ms;		/* @work needs no rearming for a deadline from here on */
	u64 not_before_ms;
	struct delayed_work work;
};

struct kvc_tidier {
	struct delayed_work work;
	unsigned int slack_rounds;	/* in a row that found much slack; private to @work */
};

struct kvc_pressure {
	struct shrinker *shrinker;
	struct notifier_block oom;
	struct work_struct work;
	atomic_long_t untold_bytes;	/* given back since the OOM killer last asked */
};

struct kvcache {
	struct kvc_config config;
	struct kvc_stats stats;
	struct kvc_pool *pools;
	struct workqueue_struct *wq;
	char name[KVC_TRACE_NAME_SIZE];

	struct kvc_keyspace keyspace;
	struct kvc_budget budget;
	struct kvc_store store;
	struct kvc_retire retire;

	struct kvc_expirer expirer;
	struct kvc_tidier tidier;
	struct kvc_pressure pressure;
	struct kvc_turn turn ____cacheline_aligned;
	atomic_long_t building_bytes ____cacheline_aligned;	/* of large, unborn entries */
	struct mutex config_lock;	/* makes a change of several settings one step */
	u64 created_ms;
};

static inline struct kvc_policy *kvc_policy(struct kvcache *cache)
{
	return &cache->keyspace.commons.policy;
}

static inline const siphash_key_t *kvc_secret(const struct kvcache *cache)
{
	return &cache->keyspace.commons.secret;
}

#endif
