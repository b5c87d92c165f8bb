// SPDX-License-Identifier: GPL-2.0-only
#include "reclaim/compact.h"

/* A page that cannot be emptied stays isolated meanwhile, or it would be picked again. */
#define STUCK_PAGES_MAX 8

/*
 * Returns false if the chunk must stay. One that is not GONE inside the RCU
 * section has not begun its grace period, so its key can be read; whether it is
 * still in use is settled under its shard's lock.
 */
static bool evacuate_chunk(struct kvcache *cache, struct kvc_chunk *chunk, unsigned int size)
{
	/* Pairs with kvc_index_link(). */
	unsigned long word = smp_load_acquire(&chunk->word);
	struct kvc_shard *shard;
	struct kvc_chunk *copy;
	bool moved;
	u64 hash;

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "a chunk is read outside RCU");
	if (word & (KVC_CHUNK_GONE | KVC_CHUNK_UNBORN))
		return word & KVC_CHUNK_GONE;
	copy = kvc_store_alloc(&cache->store, size);
	if (!copy)
		return false;
	hash = word & KVC_CHUNK_PIECE ? word : kvc_entry_hash((void *)chunk, kvc_secret(cache));
	shard = kvc_keyspace_shard(&cache->keyspace, hash);

	kvc_shard_lock(shard);
	moved = kvc_shard_relocate(shard, hash, chunk, copy, kvc_chunk_cost(size));
	kvc_shard_unlock(shard);
	if (moved) {
		kvc_stats_add(&cache->stats, compacted_entries, 1);
	} else {
		kvc_chunk_link(copy, NULL);
		kvc_store_free(&cache->store, copy);
	}
	return true;
}

static bool evacuate_page(struct kvcache *cache, struct page *page, unsigned int size)
{
	bool evacuated = true;

	rcu_read_lock();
	for (unsigned int offset = 0; evacuated && offset + size <= PAGE_SIZE; offset += size)
		evacuated = evacuate_chunk(cache, page_address(page) + offset, size);
	rcu_read_unlock();
	return evacuated;
}

/*
 * Moves what is live out of pages with about @max_chunks chunks in all. Returns
 * the number of pages, which are freed once those chunks are reaped. It uses
 * only room in pages already held, so it works at the cap and under pressure.
 */
unsigned int kvc_compact(struct kvcache *cache, unsigned int max_chunks)
{
	unsigned int nr_pages = 0, nr_stuck = 0, nr_chunks = 0, size;
	struct page *stuck[STUCK_PAGES_MAX];

	while (nr_chunks < max_chunks && nr_stuck < STUCK_PAGES_MAX) {
		struct page *page = kvc_store_isolate(&cache->store, &size);

		if (!page)
			break;
		if (!evacuate_page(cache, page, size)) {
			stuck[nr_stuck++] = page;
			continue;
		}
		kvc_store_release(&cache->store, page, true);
		nr_chunks += PAGE_SIZE / size;
		nr_pages++;
	}
	while (nr_stuck)
		kvc_store_release(&cache->store, stuck[--nr_stuck], false);
	kvc_stats_add(&cache->stats, compacted_pages, nr_pages);
	return nr_pages;
}
