// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keys that are removed at random leave many pages partly used, and their free chunks serve
 * only one size. Compaction isolates a sparse page, copies each chunk that is in use to a free
 * one in another page, and switches the one pointer to it. Readers see the old copy or the new.
 *
 * It needs no new page, so it works at the cap and when the host is short. It cannot move an
 * entry that a writer is still building, and so cannot empty that page.
 */
#include <linux/sched/signal.h>

#include "reclaim/compact.h"

#define STEP_CHUNKS	64
/* A page that cannot be emptied stays isolated meanwhile, or it would be picked again. */
#define STUCK_PAGES_MAX	8

/*
 * Moves the chunk out of its page, and returns false if it cannot. A chunk that is not
 * marked GONE here cannot be freed while the caller has its read lock, so its key is
 * safe to read. kvc_shard_relocate() then checks, under the shard's lock, that it is in use.
 */
static bool evacuate_chunk(struct kvcache *cache, struct kvc_chunk *chunk, unsigned int size)
{
	/* Pairs with kvc_index_link(). */
	unsigned long word = smp_load_acquire(&chunk->word);
	struct kvc_shard *shard;
	struct kvc_chunk *copy;
	bool moved;
	u64 hash;

	kvc_assert_reading();
	if (word & (KVC_CHUNK_GONE | KVC_CHUNK_UNPUBLISHED))
		return word & KVC_CHUNK_GONE;
	copy = kvc_store_alloc(&cache->store, kvc_class_of(size), size);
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

	/* A large page has thousands of chunks, and stalled writers wait for each reader. */
	for (unsigned int i = 0; evacuated && i < kvc_chunks_per_page(size); i++) {
		atomic_t *reader = kvc_read_lock();

		evacuated = evacuate_chunk(cache, page_address(page) + i * size, size);
		kvc_read_unlock(reader);
	}
	return evacuated;
}

/*
 * Empties sparse pages that have about @max_chunks chunks between them. Returns the number
 * of pages. Their old chunks are retired, so the pages are freed after a grace period.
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
		nr_chunks += kvc_chunks_per_page(size);
		nr_pages++;
	}
	while (nr_stuck)
		kvc_store_release(&cache->store, stuck[--nr_stuck], false);
	kvc_stats_add(&cache->stats, compacted_pages, nr_pages);
	return nr_pages;
}

/* Empties @goal_bytes of pages, if it can, in paced steps. Returns whether it emptied any. */
bool kvc_compact_bytes(struct kvcache *cache, s64 goal_bytes, struct kvc_pace *pace)
{
	s64 bytes = 0;

	while (bytes < goal_bytes && !fatal_signal_pending(current)) {
		unsigned int nr_pages = kvc_compact(cache, STEP_CHUNKS);

		if (!nr_pages)
			break;
		bytes += nr_pages * PAGE_SIZE;
		kvc_pace(pace);
	}
	return bytes;
}

/* Frees what is pending, and compacts, to bring the used bytes down to the target. No key goes. */
void kvc_compact_to(struct kvcache *cache, s64 target_bytes, struct kvc_pace *pace)
{
	kvc_retire_free_all(&cache->retire, pace);
	if (kvc_compact_bytes(cache, kvc_budget_used(&cache->budget) - target_bytes, pace))
		kvc_retire_free_all(&cache->retire, pace);
}
