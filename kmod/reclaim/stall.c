// SPDX-License-Identifier: GPL-2.0-only
/*
 * A writer takes a free chunk, or one whose grace period is over, or a new page. So in a steady
 * flow of writes, each reuses the chunk of an earlier write's victim, not that of its own. If there
 * is none, and the used bytes are at the ceiling, the writer stalls: it works to free what is
 * pending or slack. Other writers may take that first, so after many rounds it gets ENOSPC.
 * A writer that needs whole pages likewise takes retired ones before new ones.
 */
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "reclaim/compact.h"
#include "reclaim/evictable.h"
#include "reclaim/goal.h"
#include "reclaim/stall.h"

/*
 * These two bound the work of one round of a stall. A round must be able to free all that the last
 * one has compacted, which may end with a whole page of the smallest chunks.
 */
#define STALL_FREE_BATCHES	((int)(16 * PAGE_SIZE / SZ_4K))
#define STALL_COMPACT_CHUNKS	256
/* Once a stall has had this many rounds, each further one evicts. */
#define STALL_EVICT_AFTER	16
/* After this many, the write fails. */
#define STALL_ROUNDS_MAX	256
/* Pages that are charged to the budget in one go. */
#define PAGE_BATCH		16

struct stall {
	unsigned int rounds;
	unsigned int idle_rounds;	/* in a row, with nothing on its way to being freed */
	s64 used_bytes;			/* at the last round */
};

static bool may_evict(const struct kvc_writer *writer)
{
	struct kvcache *cache = writer->cache;
	s64 credit_bytes = writer->demand->credit_bytes +
			   kvc_gate_others(&cache->gate, &writer->claim->permit->ticket);
	s64 over_bytes = kvc_budget_excess(&cache->budget, -credit_bytes, true);

	return kvc_may_evict_for(cache, writer->claim, writer->demand, over_bytes, writer->now);
}

/* Returns 1 if any key went, 0 if none may go, or an error. */
static int remove_more(const struct kvc_writer *writer, s64 bytes, bool stuck)
{
	struct kvc_claim *claim = writer->claim;
	struct kvc_rehearsed *rehearsed = claim->permit->rehearsed;
	struct kvc_goal goal = { bytes, .spared = kvc_claim_spared(claim), .now = writer->now };

	if (kvc_permit_needs_rehearsal(claim->permit))
		return kvc_claim_postpone(claim, 0);
	if (stuck && rehearsed && claim->built_bytes && !rehearsed->packed) {
		rehearsed->wants_packing = true;
		return kvc_claim_postpone(claim, 0);
	}
	goal.evicts = may_evict(writer);
	kvc_goal_pursue(writer->cache, &goal);
	claim->permit->evicted |= goal.nr_evicted != 0;
	return goal.bytes < bytes;
}

/*
 * One round of a writer's wait for RAM. Every round ends by waiting for the readers, so that
 * the next try can free what is pending. In the first round that is all, if anything is pending.
 * Later rounds also compact. More keys are removed than the write reserved for only if waiting
 * cannot help, or has not helped for many rounds.
 */
static int stall(const struct kvc_writer *writer, struct stall *stall)
{
	struct kvcache *cache = writer->cache;
	struct kvc_budget *budget = &cache->budget;
	s64 used_bytes = kvc_budget_used(budget);
	s64 over_bytes = kvc_budget_live_roughly(budget) - kvc_budget_ceiling(budget);
	bool will_free = kvc_retire_pending(&cache->retire);
	bool stuck, overdue;

	if (fatal_signal_pending(current))
		return -EINTR;
	if (!stall->rounds)
		kvc_stats_add(&cache->stats, write_stalls, 1);
	/* Coming down to a lowered cap may take long, so progress goes back to the second round. */
	if (used_bytes > kvc_budget_ceiling(budget) && used_bytes < stall->used_bytes)
		stall->rounds = 1;
	stall->used_bytes = used_bytes;

	kvc_store_drain(&cache->store);
	if (stall->rounds || !will_free)
		will_free |= kvc_compact(cache, STALL_COMPACT_CHUNKS) > 0;
	/* This is slow, so it is the last thing to try before keys go. */
	if (stall->idle_rounds && !will_free)
		will_free = kvc_compact_nodes(cache, 0, NULL);
	stall->idle_rounds = will_free ? 0 : stall->idle_rounds + 1;
	if (++stall->rounds > STALL_ROUNDS_MAX)
		return -ENOSPC;

	stuck = stall->idle_rounds > 1;
	overdue = stall->rounds > STALL_EVICT_AFTER;
	if (over_bytes > 0 || stuck || overdue) {
		int ret = remove_more(writer, clamp_t(s64, over_bytes, PAGE_SIZE, SZ_256K),
				      stuck || overdue);

		if (ret < 0 || (!ret && stuck))
			return ret ?: -ENOSPC;
		/* Another task may be about to free the pending memory, and need this CPU. */
		if (will_free && overdue)
			schedule_timeout_killable(1);
	}
	kvc_retire_make_ready(&cache->retire);
	return 0;
}

typedef int attempt_t(struct kvcache *cache, void *arg);

/*
 * Repeats an allocation for as long as it fails at the ceiling, stalling in between. Each try
 * first frees a batch of retired memory, so that this is reused before a new page is taken.
 */
static int obtain(const struct kvc_writer *writer, attempt_t *attempt, void *arg)
{
	struct kvcache *cache = writer->cache;
	struct stall state = {};
	int err;

	do {
		for (int i = 0; i < STALL_FREE_BATCHES; i++) {
			bool freed = kvc_retire_free_batch(&cache->retire);

			err = attempt(cache, arg);
			if (err != -ENOSPC)
				return err;
			if (!freed)
				break;
			cond_resched();
		}
		err = stall(writer, &state);
		cond_resched();
	} while (!err);
	return err;
}

struct chunk_request {
	unsigned int class, size;
	void *chunk;
};

static int try_chunk(struct kvcache *cache, void *arg)
{
	struct chunk_request *request = arg;

	request->chunk = kvc_store_alloc(&cache->store, request->class, request->size) ?:
			 kvc_store_grow(&cache->store, request->class, request->size);
	return PTR_ERR_OR_ZERO(request->chunk);
}

static __always_inline void *obtain_chunk(const struct kvc_writer *writer, unsigned int class,
					  unsigned int size)
{
	struct chunk_request request = { class, size };
	void *chunk = kvc_store_alloc(&writer->cache->store, class, size);
	int err;

	if (likely(chunk))
		return chunk;
	err = obtain(writer, try_chunk, &request);
	return err ? ERR_PTR(err) : request.chunk;
}

struct page_request {
	u32 nr_missing;
	struct list_head *pages;
};

/* Takes as many of the missing pages as there seems to be room for, up to a batch. */
static int try_pages(struct kvcache *cache, void *arg)
{
	struct kvc_budget *budget = &cache->budget;
	struct page_request *request = arg;
	s64 room = (kvc_budget_ceiling(budget) - kvc_budget_used(budget)) / (s64)PAGE_SIZE;
	u32 nr_pages = min_t(u32, clamp_t(s64, room, 1, PAGE_BATCH), request->nr_missing);
	int err = kvc_budget_alloc_pages(budget, nr_pages, request->pages);

	if (!err)
		request->nr_missing -= nr_pages;
	return err;
}

/* A cache that is above its ceiling has to free its retired pages instead. */
static void reuse_pages(struct kvcache *cache, struct page_request *request)
{
	while (request->nr_missing &&
	       kvc_budget_used(&cache->budget) <= kvc_budget_ceiling(&cache->budget)) {
		u32 nr_pages = kvc_retire_reuse_pages(&cache->retire, request->nr_missing,
						      request->pages);

		if (!nr_pages)
			break;
		request->nr_missing -= nr_pages;
	}
}

static int obtain_pages(const struct kvc_writer *writer, struct kvc_layout *layout)
{
	struct page_request request = { layout->nr_pages, &layout->pages };

	reuse_pages(writer->cache, &request);
	if (!request.nr_missing)
		return 0;
	for (;;) {
		int err = obtain(writer, try_pages, &request);

		if (err || !request.nr_missing)
			return err;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
}

/*
 * Whole pages and nodes come first. Getting them may need compaction, which could not empty a page
 * that held one of this entry's chunks.
 */
static int alloc_parts(const struct kvc_writer *writer, struct kvc_layout *layout)
{
	int err = layout->nr_pages ? obtain_pages(writer, layout) : 0;
	void *chunk;

	if (err)
		return err;
	for (u32 i = 0; i < layout->nr_nodes; i++) {
		chunk = obtain_chunk(writer, KVC_NODE_CLASS, KVC_NODE_SIZE);
		if (IS_ERR(chunk))
			return PTR_ERR(chunk);
		kvc_chunk_link(chunk, layout->nodes);
		layout->nodes = chunk;
	}
	for (int i = 0; i < KVC_SPANS && layout->sizes[i]; i++) {
		chunk = obtain_chunk(writer, kvc_class_of(layout->sizes[i]), layout->sizes[i]);
		if (IS_ERR(chunk))
			return PTR_ERR(chunk);
		layout->chunks[i] = chunk;
	}
	return 0;
}

static void free_parts(struct kvcache *cache, struct kvc_layout *layout)
{
	struct kvc_chunk *chunks = layout->nodes;

	kvc_budget_free_pages(&cache->budget, &layout->pages);
	for (int i = 0; i < KVC_SPANS && layout->chunks[i]; i++) {
		kvc_chunk_link(layout->chunks[i], chunks);
		chunks = layout->chunks[i];
	}
	kvc_store_free(&cache->store, chunks);
	kvc_retire_queue_cleanup(&cache->retire);
}

/* Allocates all the parts of the demand's layout, or none. */
int kvc_obtain_parts(const struct kvc_writer *writer)
{
	int err = alloc_parts(writer, writer->demand->layout);

	if (unlikely(err))
		free_parts(writer->cache, writer->demand->layout);
	return err;
}

/* Adds a page to a struct kvc_table, or fails with ENOSPC at the ceiling. Never stalls. */
int kvc_try_table_page(struct kvcache *cache, void *table)
{
	struct page *page = kvc_budget_alloc_page(&cache->budget);

	return IS_ERR(page) ? PTR_ERR(page) : kvc_table_grow(table, page, &cache->retire);
}

int kvc_obtain_table_page(const struct kvc_writer *writer, struct kvc_table *table)
{
	return obtain(writer, kvc_try_table_page, table);
}
