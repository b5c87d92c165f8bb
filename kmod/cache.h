/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One cache. This is the only header of kmod/'s top level that the folders include. Each
 * part of the structure is described in the header that defines it.
 */
#ifndef KVC_CACHE_H
#define KVC_CACHE_H

#include "base/trace.h"
#include "keyspace/keyspace.h"
#include "reclaim/cleanup.h"
#include "reclaim/evict.h"
#include "reclaim/expire.h"
#include "reclaim/gate.h"
#include "reclaim/nodes.h"
#include "reclaim/relief.h"
#include "txn/retry.h"

struct kvcache {
	struct kvc_config config;
	struct kvc_stats stats;
	struct kvc_pool *pools;		/* one for each lane */
	char name[KVC_TRACE_NAME_SIZE];

	struct kvc_keyspace keyspace;
	struct kvc_budget budget;
	struct kvc_store store;
	struct kvc_retire retire;

	struct kvc_expirer expirer;
	struct kvc_cleanup cleanup;
	struct kvc_relief relief;
	struct kvc_turn turn ____cacheline_aligned;
	struct kvc_gate gate ____cacheline_aligned;
	struct kvc_node_compactor nodes;
	struct mutex config_lock;	/* makes a change of several settings one step */
	struct mutex changes_lock;	/* held while the change counters are made */
	u64 created_ms;
};

struct kvcache *kvc_cache_create(const char *name, const struct kvc_config_change *change);
void kvc_cache_destroy(struct kvcache *cache);

static inline struct kvc_policy *kvc_policy(struct kvcache *cache)
{
	return &cache->keyspace.policy;
}

static inline const siphash_key_t *kvc_secret(const struct kvcache *cache)
{
	return &cache->keyspace.secret;
}

#endif
