// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making room for a write.
 *
 * A write to a full cache must remove about as much as it adds. But what it removes is not
 * free until a grace period has passed, and may be of another size. So kvc_room_alloc() has
 * one step for each of the budget's accounts (memory/budget.h):
 *
 * 1. reserve() adds the write to the live bytes. If they would pass the limit, it removes
 *    dead keys and then evicts live ones. It fails with ENOSPC, before any eviction, if the
 *    write could not fit even after all that the policy allows.
 * 2. alloc_parts() gets the RAM: a free chunk, or one whose grace period is over, or a new
 *    page. So in a steady flow of writes, each reuses the chunk of an earlier write's victim,
 *    not that of its own. If there is none, and the used bytes are at the ceiling, the writer
 *    stalls: see stall().
 *
 * No lock is held, so another writer may take the room that this one made, and a stall gives
 * up with ENOSPC after many rounds. A value that is replaced is freed only at the commit, so
 * until then the old and the new one must fit together.
 */
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "reclaim/compact.h"
#include "reclaim/room.h"

/* These two bound the work of one round of a stall. */
#define STALL_FREE_BATCHES	16
#define STALL_COMPACT_CHUNKS	256
/* Once a stall has had this many rounds, each further one evicts. */
#define STALL_EVICT_AFTER	16
/* After this many, the write fails. */
#define STALL_ROUNDS_MAX	256

/* Returns the bytes evicted, which are fewer than the goal if the victims ran out. */
static s64 evict(struct kvcache *cache, s64 goal_bytes, struct kvc_now *now)
{
	s64 bytes = 0;

	while (bytes < goal_bytes && !fatal_signal_pending(current)) {
		u32 cost = kvc_evict_one(cache, now);

		if (!cost)
			break;
		bytes += cost;
		cond_resched();
	}
	return bytes;
}

/* Dead keys go before any other. Returns the bytes removed. */
static s64 remove_keys(struct kvcache *cache, s64 goal_bytes, struct kvc_now *now)
{
	s64 bytes = kvc_expire_reclaim(cache, goal_bytes, now);

	return bytes + evict(cache, goal_bytes - bytes, now);
}

/* Whether the policy evicts at all, and the write would fit if it evicted all that it may. */
static bool eviction_can_help(struct kvcache *cache, s64 bytes, const struct kvc_claim *claim)
{
	enum kvc_policy_id id = kvc_policy_id(kvc_policy(cache));
	struct kvc_budget *budget = &cache->budget;
	s64 kept_bytes = budget->fixed_bytes + claim->held_bytes;

	if (id == KVC_NOEVICTION)
		return false;
	/*
	 * A volatile policy cannot evict keys that have no deadline. Summing those is slow,
	 * so it is skipped for a small write, which cannot evict much in vain.
	 */
	if (kvc_policy_is_volatile(id) && bytes > PAGE_SIZE)
		kept_bytes = max_t(s64, kept_bytes, kvc_budget_live(budget) -
				   kvc_keyspace_totals(&cache->keyspace).volatile_bytes);
	return kept_bytes + bytes - claim->credit_bytes <= kvc_budget_limit(budget);
}

/*
 * How far the write would take the live bytes past the limit.
 *
 * The limit depends on the host's free memory, which was last read when the cache took a
 * page. It is read again for a large write, which could otherwise evict much before it
 * learnt that the host has no room. It is also read again before evicting for a limit that
 * the host has set, as the host may have more to spare by now.
 */
static s64 excess(struct kvcache *cache, s64 bytes, s64 credit_bytes)
{
	/* A refusal must rest on an exact count. An eviction can go by a rough one. */
	bool exact = kvc_policy_id(kvc_policy(cache)) == KVC_NOEVICTION;
	s64 over_bytes = kvc_budget_excess(&cache->budget, bytes - credit_bytes, exact);

	if (bytes <= (s64)PAGE_SIZE &&
	    (over_bytes <= 0 || !READ_ONCE(cache->budget.host_bound)))
		return over_bytes;
	kvc_budget_ask_host(&cache->budget);
	return kvc_budget_excess(&cache->budget, bytes - credit_bytes, exact);
}

/*
 * Evicts @goal_bytes, and returns whether the write now has its room. Other writers may be
 * evicting for the same excess, so after each page's worth this asks how much is left. The
 * write is in the live bytes by now, so only its credit is passed to the budget.
 */
static bool evict_excess(struct kvcache *cache, s64 goal_bytes, s64 credit_bytes,
			 struct kvc_now *now)
{
	struct kvc_budget *budget = &cache->budget;

	while (goal_bytes > (s64)PAGE_SIZE) {
		s64 bytes = evict(cache, PAGE_SIZE, now);

		if (bytes < (s64)PAGE_SIZE)
			break;
		goal_bytes -= bytes;
		goal_bytes = min(goal_bytes, kvc_budget_excess(budget, -credit_bytes, true));
	}
	return evict(cache, goal_bytes, now) >= goal_bytes ||
	       kvc_budget_excess(budget, -credit_bytes, true) <= 0;
}

/*
 * Adds @bytes to the live ones, and removes keys if that takes them past the limit. They may
 * be past it already, for example when the index has taken a new page. A write aims to remove
 * twice its own size at most, so that many writes share such an excess and none is slow.
 */
static int reserve(struct kvcache *cache, s64 bytes, const struct kvc_claim *claim,
		   struct kvc_now *now)
{
	s64 goal_bytes = min(excess(cache, bytes, claim->credit_bytes), 2 * bytes);
	struct kvc_budget *budget = &cache->budget;

	if (goal_bytes > 0)
		goal_bytes -= kvc_expire_reclaim(cache, goal_bytes, now);
	/* Before refusing, look again: another writer may have removed dead keys meanwhile. */
	if (goal_bytes > 0 && !eviction_can_help(cache, bytes, claim) &&
	    kvc_budget_excess(budget, bytes - claim->credit_bytes, true) > 0)
		return -ENOSPC;

	kvc_budget_add_live(budget, bytes);
	if (goal_bytes > 0 && bytes > PAGE_SIZE)
		kvc_evict_presample(cache, bytes, now);
	if (evict_excess(cache, goal_bytes, claim->credit_bytes, now))
		return 0;
	kvc_budget_add_live(budget, -bytes);
	return fatal_signal_pending(current) ? -EINTR : -ENOSPC;
}

/*
 * A cap that is lowered under noeviction can leave the live bytes above the ceiling itself.
 * Each operation that may add data calls this first, and then fails with ENOSPC unless at least
 * one key can be removed. As in Redis, that holds even if it would have changed nothing, such
 * as SET with NX on a key that exists. In a cache that is merely full, this does nothing.
 */
int kvc_room_check_ceiling(struct kvcache *cache, struct kvc_now *now)
{
	struct kvc_budget *budget = &cache->budget;

	if (likely(kvc_budget_live_roughly(budget) <= kvc_budget_ceiling(budget)))
		return 0;
	/* With the whole headroom as credit, the excess is that over the ceiling. */
	if (excess(cache, 0, kvc_budget_headroom(budget)) <= 0 || remove_keys(cache, 1, now))
		return 0;
	return -ENOSPC;
}

/* Fails with ENOSPC if several writes of @bytes in all could not fit. Evicts nothing. */
int kvc_room_check_total(struct kvcache *cache, s64 bytes, s64 held_bytes, struct kvc_now *now)
{
	struct kvc_claim claim = { kvc_budget_max_credit(&cache->budget), held_bytes };
	s64 over_bytes = excess(cache, bytes, claim.credit_bytes);

	if (over_bytes <= 0 || eviction_can_help(cache, bytes, &claim))
		return 0;
	kvc_expire_reclaim(cache, over_bytes, now);
	return excess(cache, bytes, claim.credit_bytes) <= 0 ||
	       eviction_can_help(cache, bytes, &claim) ? 0 : -ENOSPC;
}

struct stall {
	unsigned int rounds;
	unsigned int idle_rounds;	/* in a row, with nothing on its way to being freed */
	s64 used_bytes;			/* at the last round */
};

/*
 * One round of a writer's wait for RAM. Every round ends by hurrying a grace period, so that
 * the next try can free what is pending. In the first round that is all, if anything is pending.
 * Later rounds also compact. More keys are removed than the write reserved for only if waiting
 * cannot help, or has not helped for many rounds.
 */
static int stall(struct kvcache *cache, struct stall *stall, struct kvc_now *now)
{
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
	stall->idle_rounds = will_free ? 0 : stall->idle_rounds + 1;
	if (++stall->rounds > STALL_ROUNDS_MAX)
		return -ENOSPC;

	stuck = stall->idle_rounds > 1;
	overdue = stall->rounds > STALL_EVICT_AFTER;
	if (over_bytes > 0 || stuck || overdue) {
		if (!remove_keys(cache, clamp_t(s64, over_bytes, PAGE_SIZE, SZ_256K), now) && stuck)
			return -ENOSPC;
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
static int obtain(struct kvcache *cache, attempt_t *attempt, void *arg, struct kvc_now *now)
{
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
		}
		err = stall(cache, &state, now);
		cond_resched();
	} while (!err);
	return err;
}

struct chunk_request {
	unsigned int size;
	void **chunk;
};

static int attempt_chunk(struct kvcache *cache, void *arg)
{
	struct chunk_request *request = arg;
	void *chunk = kvc_store_alloc(&cache->store, request->size) ?:
		      kvc_store_grow(&cache->store, request->size);

	if (IS_ERR(chunk))
		return PTR_ERR(chunk);
	*request->chunk = chunk;
	return 0;
}

static int attempt_page(struct kvcache *cache, void *pages)
{
	struct page *page = kvc_budget_alloc_page(&cache->budget);

	if (IS_ERR(page))
		return PTR_ERR(page);
	list_add_tail(&page->lru, pages);
	return 0;
}

static int attempt_table_page(struct kvcache *cache, void *table)
{
	struct page *page = kvc_budget_alloc_page(&cache->budget);

	return IS_ERR(page) ? PTR_ERR(page) : kvc_table_grow(table, page, &cache->retire);
}

/*
 * Whole pages come first. Getting them may need compaction, which could not empty a page that
 * held one of this entry's chunks.
 */
static int alloc_parts(struct kvcache *cache, struct kvc_layout *layout, struct kvc_now *now)
{
	int err = 0;

	for (u32 i = 0; i < layout->nr_pages && !err; i++) {
		err = fatal_signal_pending(current) ? -EINTR :
			obtain(cache, attempt_page, &layout->pages, now);
		cond_resched();
	}
	for (int i = 0; i < KVC_SPANS && layout->sizes[i] && !err; i++) {
		struct chunk_request request = { layout->sizes[i], &layout->chunks[i] };

		layout->chunks[i] = kvc_store_alloc(&cache->store, request.size);
		if (!layout->chunks[i])
			err = obtain(cache, attempt_chunk, &request, now);
	}
	return err;
}

static void free_parts(struct kvcache *cache, struct kvc_layout *layout)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, &layout->pages, lru)
		kvc_budget_free_page(&cache->budget, page);
	for (int i = 0; i < KVC_SPANS && layout->chunks[i]; i++) {
		kvc_chunk_link(layout->chunks[i], NULL);
		kvc_store_free(&cache->store, layout->chunks[i]);
	}
	kvc_retire_queue_cleanup(&cache->retire);
}

/* Allocates the parts that @layout plans, and adds their cost to the live bytes. */
int kvc_room_alloc(struct kvcache *cache, struct kvc_layout *layout, const struct kvc_claim *claim,
		   struct kvc_now *now)
{
	int err = reserve(cache, layout->cost, claim, now);

	if (err)
		return err;
	err = alloc_parts(cache, layout, now);
	if (err) {
		free_parts(cache, layout);
		kvc_budget_add_live(&cache->budget, -(s64)layout->cost);
	}
	return err;
}

/*
 * Adds a page to the shard's heap of deadlines. This gets more credit than other writes, so
 * that EXPIRE still works when the entries that it rebuilt have used up the usual credit.
 */
int kvc_room_grow_heap(struct kvcache *cache, struct kvc_shard *shard, struct kvc_now *now)
{
	struct kvc_claim claim = { .credit_bytes = kvc_budget_headroom(&cache->budget) * 3 / 4 };
	int err = reserve(cache, PAGE_SIZE, &claim, now);

	if (err)
		return err;
	err = obtain(cache, attempt_table_page, &shard->deadlines.table, now);
	/* On success kvc_table_grow() has counted the page as live, so it is there twice. */
	kvc_budget_add_live(&cache->budget, -(s64)PAGE_SIZE);
	return err;
}

/*
 * Adds a page to the shard's index or ghosts, if one needs it and there is room. This never
 * evicts, stalls or fails: without the page, chains are longer until a later write gets it.
 */
void kvc_room_grow_index(struct kvcache *cache, struct kvc_shard *shard)
{
	struct kvc_table *table = kvc_shard_table_to_grow(shard);
	s64 credit_bytes;

	if (likely(!table))
		return;
	credit_bytes = kvc_budget_max_credit(&cache->budget);
	if (kvc_budget_excess(&cache->budget, PAGE_SIZE - credit_bytes, false) > 0)
		return;
	/* At the ceiling, start to empty a page, so that a later write finds one. */
	if (attempt_table_page(cache, table) == -ENOSPC)
		kvc_compact(cache, 1);
}
