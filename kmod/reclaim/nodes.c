// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nodes are under 2% of the values that they belong to. But if most large values are deleted, each
 * that is left may keep a whole page of nodes in use.
 *
 * compact.c finds the one pointer to a chunk by the hash of its key. That cannot work for a node,
 * which any number of keys may share. So this isolates all the sparse pages at once, and then goes
 * through every key, giving each blob a tree that avoids them (kvc_blob_relocate()). That takes
 * time for each key, so it is done only when it is worth much, or a writer has no other way.
 * Relief for the host, which must be quick, leaves it to the cleanup worker.
 */
#include <linux/sched/signal.h>

#include "cache.h"

/* The nodes of a write under way cannot move. Passes that free nothing get 1/20 of the time. */
#define FUTILE_REST 20

/* Returns the blob of the bucket's @nth entry that has nodes, held, or one of length 0. */
static struct kvc_blob hold_blob(struct kvc_shard *shard, u32 bucket, unsigned int nth)
{
	if (bucket >= shard->index.nr_buckets)
		return (struct kvc_blob){};
	kvc_shard_for_each(entry, shard, kvc_index_head(&shard->index, bucket)) {
		struct kvc_blob blob = kvc_entry_blob(entry);

		if (blob.nr_pages > 1 && !nth-- && kvc_blob_try_get(blob))
			return blob;
	}
	return (struct kvc_blob){};
}

static void swap_blob(struct kvc_shard *shard, u32 bucket, struct kvc_blob old, struct kvc_blob new)
{
	if (bucket >= shard->index.nr_buckets)
		return;
	kvc_shard_for_each(entry, shard, kvc_index_head(&shard->index, bucket))
		if (kvc_entry_blob(entry).root.node == old.root.node)
			kvc_entry_swap_blob(entry, new, shard->keyspace->retire);
}

/* A key that changes or moves meanwhile may be missed. It then keeps a page until the next time. */
static void relocate_bucket(struct kvcache *cache, struct kvc_shard *shard, u32 bucket)
{
	lockdep_assert_held(&cache->nodes.lock);
	for (unsigned int nth = 0;; nth++) {
		struct kvc_blob old, new;

		kvc_shard_lock(shard);
		old = hold_blob(shard, bucket, nth);
		kvc_shard_unlock(shard);
		if (!old.nr_pages)
			return;
		new = kvc_blob_relocate(old, &cache->store);
		if (new.nr_pages) {
			kvc_shard_lock(shard);
			swap_blob(shard, bucket, old, new);
			kvc_shard_unlock(shard);
		}
		kvc_blob_put(old, &cache->retire);
	}
}

static void relocate_all(struct kvcache *cache, struct kvc_pace *pace)
{
	kvc_for_each_shard(shard, &cache->keyspace) {
		for (u32 bucket = 0; bucket < kvc_index_size(&shard->index); bucket++) {
			if (fatal_signal_pending(current))
				return;
			relocate_bucket(cache, shard, bucket);
			kvc_pace(pace);
		}
	}
}

/* Returns the number of pages freed. */
static unsigned int run_pass(struct kvcache *cache, struct kvc_pace *pace)
{
	struct page *page, *next;
	unsigned int nr_freed = 0;
	LIST_HEAD(pages);

	kvc_store_isolate_nodes(&cache->store, &pages);
	if (list_empty(&pages))
		return 0;
	relocate_all(cache, pace);
	kvc_retire_free_all(&cache->retire, pace);
	list_for_each_entry_safe(page, next, &pages, lru) {
		list_del(&page->lru);
		nr_freed += kvc_store_release(&cache->store, page, false);
		kvc_pace(pace);
	}
	return nr_freed;
}

static bool has_slack(struct kvcache *cache, s64 min_bytes)
{
	unsigned long nr_free = READ_ONCE(cache->store.classes[KVC_NODE_CLASS].nr_free);

	return nr_free * kvc_chunk_cost(KVC_NODE_SIZE) >= max_t(u64, min_bytes, 2 * PAGE_SIZE);
}

/* Does nothing unless the free nodes come to @min_slack_bytes. Returns whether any went. */
bool kvc_compact_nodes(struct kvcache *cache, s64 min_slack_bytes, struct kvc_pace *pace)
{
	struct kvc_node_compactor *nodes = &cache->nodes;
	unsigned int nr_freed = 0;
	bool done_meanwhile;
	u64 start_ns;

	if (!has_slack(cache, min_slack_bytes) || mutex_lock_killable(&nodes->lock))
		return false;
	done_meanwhile = !has_slack(cache, min_slack_bytes);
	start_ns = ktime_get_ns();
	if (!done_meanwhile && start_ns >= nodes->not_before_ns) {
		nr_freed = run_pass(cache, pace);
		if (!nr_freed)
			nodes->not_before_ns = start_ns + (ktime_get_ns() - start_ns) * FUTILE_REST;
	}
	mutex_unlock(&nodes->lock);
	kvc_stats_add(&cache->stats, compacted_pages, nr_freed);
	return nr_freed || done_meanwhile;
}
