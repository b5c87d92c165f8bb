// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making room for a write.
 *
 * A write to a full cache must remove about as much as it adds. But what it removes is not free
 * at once, and may be of another size. So kvc_room_alloc() has one step for each of the three
 * accounts that memory/budget.h describes:
 *
 * 1. A large write takes a ticket for the bytes that it will build (gate.h).
 * 2. reserve() adds the write to the live bytes. If they would pass the limit, it removes dead keys
 *    and then evicts live ones. It evicts only if that is sure to make enough room, for the whole
 *    request: one that is refused has cost no key.
 * 3. stall.c gets the RAM.
 *
 * A value that is replaced is freed only at the commit, so until then the old and the new one must
 * fit together. No lock is held, so another writer may take the room that this one made.
 */
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "reclaim/compact.h"
#include "reclaim/evictable.h"
#include "reclaim/goal.h"
#include "reclaim/room.h"
#include "reclaim/stall.h"

/*
 * How far @bytes would take the live bytes past the limit and @credit_bytes.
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

	if (bytes < KVC_ASK_HOST_BYTES && (over_bytes <= 0 || !READ_ONCE(cache->budget.host_bound)))
		return over_bytes;
	kvc_budget_ask_host(&cache->budget);
	return kvc_budget_excess(&cache->budget, bytes - credit_bytes, exact);
}

/*
 * How far past the limit a write may go if nothing can be evicted for it. If its commit will leave
 * the cache no fuller, or under the limit, it may use all that is free under the ceiling until
 * then. So may one that has evicted already, and then finds that it needs more than it was judged
 * to: for example, it has evicted the value whose replacement gave it credit.
 */
static s64 last_credit(struct kvcache *cache, const struct kvc_claim *claim,
		       const struct kvc_demand *demand)
{
	s64 headroom_bytes = kvc_budget_headroom(&cache->budget);
	s64 freed_bytes = claim->replaces_copy ? 0 : claim->replaced_bytes;

	if (claim->permit->evicted || freed_bytes >= claim->built_bytes + demand->bytes)
		return headroom_bytes;
	return max(min(freed_bytes, headroom_bytes), demand->credit_bytes);
}

/* A write that lacks room only while others are building waits for them, once. */
static int wait_or_refuse(struct kvcache *cache, struct kvc_claim *claim, s64 bytes)
{
	if (claim->permit->waited || !kvc_gate_others(&cache->gate, &claim->permit->ticket))
		return -ENOSPC;
	return kvc_claim_postpone(claim, claim->built_bytes + bytes);
}

static int reserve_without_eviction(struct kvcache *cache, struct kvc_claim *claim,
				    const struct kvc_demand *demand)
{
	/* The count that led here may have been rough, or old. */
	s64 over_bytes = kvc_budget_excess(&cache->budget,
					   demand->bytes - last_credit(cache, claim, demand), true);

	if (over_bytes > kvc_gate_others(&cache->gate, &claim->permit->ticket))
		return -ENOSPC;
	if (over_bytes > 0)
		return wait_or_refuse(cache, claim, demand->bytes);
	claim->no_eviction = true;
	kvc_budget_add_live(&cache->budget, demand->bytes);
	return 0;
}

static int reserve_by_eviction(struct kvcache *cache, struct kvc_claim *claim,
			       const struct kvc_demand *demand, struct kvc_goal *goal)
{
	s64 need_bytes = claim->built_bytes + demand->bytes - demand->credit_bytes;

	kvc_budget_add_live(&cache->budget, demand->bytes);
	/* If the old value cannot stay beside the new one anyway, no key need go before it. */
	if (demand->old_key && !kvc_fits_when_empty(cache, claim, need_bytes + demand->old_bytes))
		goal->bytes -= kvc_evict_key(cache, demand->old_key, goal->spared, goal->now);
	if (goal->bytes > 0 && demand->bytes > SZ_4K)
		kvc_evict_presample(cache, demand->bytes, goal->now);
	claim->permit->evicted = true;
	goal->evicts = true;
	goal->to_limit = true;
	if (kvc_goal_pursue(cache, goal))
		return 0;
	kvc_budget_add_live(&cache->budget, -demand->bytes);
	if (fatal_signal_pending(current))
		return -EINTR;
	return reserve_without_eviction(cache, claim, demand);
}

/*
 * For a write that would take the live bytes @over_bytes too far. What other writers are building
 * is no reason to evict, so it counts as credit. The live bytes may be past the limit already, for
 * example when the index has taken a new page. A write aims to remove twice its own size at most,
 * so that many writes share such an excess and none is slow.
 */
static int reserve_when_full(struct kvcache *cache, struct kvc_claim *claim,
			     const struct kvc_demand *demand, s64 over_bytes, struct kvc_now *now)
{
	s64 others_bytes = kvc_gate_others(&cache->gate, &claim->permit->ticket);
	s64 more_credit_bytes = kvc_budget_max_credit(&cache->budget) - demand->credit_bytes;
	struct kvc_goal goal = { .spared = kvc_claim_spared(claim), .now = now };

	more_credit_bytes = max_t(s64, min(more_credit_bytes, others_bytes), 0);
	goal.bytes = min(over_bytes - more_credit_bytes, 2 * demand->bytes);
	goal.credit_bytes = demand->credit_bytes + more_credit_bytes;
	if (kvc_goal_pursue(cache, &goal)) {
		kvc_budget_add_live(&cache->budget, demand->bytes);
		return 0;
	}
	if (kvc_permit_needs_rehearsal(claim->permit) &&
	    kvc_policy_id(kvc_policy(cache)) != KVC_NOEVICTION)
		return kvc_claim_postpone(claim, 0);
	if (!kvc_may_evict_for(cache, claim, demand, goal.bytes, now))
		return reserve_without_eviction(cache, claim, demand);
	return reserve_by_eviction(cache, claim, demand, &goal);
}

static int take_ticket(struct kvcache *cache, struct kvc_claim *claim, s64 bytes)
{
	struct kvc_permit *permit = claim->permit;
	struct kvc_budget *budget = &cache->budget;

	/* Rounded up, so that a batch of small writes does not come here for each. */
	if (kvc_gate_try(&cache->gate, budget, &permit->ticket, round_up(bytes, SZ_4K),
			 permit->waited))
		return 0;
	if (kvc_budget_fixed(budget) + bytes > kvc_budget_ceiling(budget))
		return -ENOSPC;
	return kvc_claim_postpone(claim, bytes);
}

/* Adds the demand to the live bytes. kvc_room_try() has the same tests, for the usual write. */
static int reserve(struct kvcache *cache, struct kvc_claim *claim, const struct kvc_demand *demand,
		   struct kvc_now *now)
{
	s64 total_bytes = claim->built_bytes + demand->bytes;
	s64 over_bytes;

	if (kvc_needs_ticket(&cache->budget, total_bytes) &&
	    total_bytes > claim->permit->ticket.bytes) {
		int err = take_ticket(cache, claim, total_bytes);

		if (err)
			return err;
	}
	over_bytes = excess(cache, demand->bytes, demand->credit_bytes);
	if (over_bytes > 0)
		return reserve_when_full(cache, claim, demand, over_bytes, now);
	kvc_budget_add_live(&cache->budget, demand->bytes);
	return 0;
}

/* Allocates the parts of the demand's layout, and adds their cost to the live bytes. */
int kvc_room_alloc(struct kvcache *cache, struct kvc_claim *claim, const struct kvc_demand *demand,
		   struct kvc_now *now)
{
	int err = reserve(cache, claim, demand, now);

	if (err)
		return err;
	err = kvc_obtain_parts(&(struct kvc_writer){ cache, claim, demand, now });
	if (likely(!err))
		return 0;
	kvc_budget_add_live(&cache->budget, -demand->bytes);
	return err == -ENOSPC ? wait_or_refuse(cache, claim, demand->bytes) : err;
}

/*
 * Adds a page to the shard's heap of deadlines. This gets more credit than other writes, so
 * that EXPIRE still works when the entries that it rebuilt have used up the usual credit.
 */
int kvc_room_grow_heap(struct kvcache *cache, struct kvc_claim *claim, struct kvc_shard *shard,
		       struct kvc_now *now)
{
	struct kvc_demand demand = { PAGE_SIZE, kvc_budget_headroom(&cache->budget) * 3 / 4 };
	int err = reserve(cache, claim, &demand, now);

	if (err)
		return err;
	err = kvc_obtain_table_page(&(struct kvc_writer){ cache, claim, &demand, now },
				    &shard->deadlines.table);
	/* On success kvc_table_grow() has counted the page as live, so it is there twice. */
	kvc_budget_add_live(&cache->budget, -demand.bytes);
	return err == -ENOSPC ? wait_or_refuse(cache, claim, demand.bytes) : err;
}

/* The rest of kvc_room_grow_index(), for a table that needs a page. */
void kvc_room_grow_table(struct kvcache *cache, struct kvc_table *table)
{
	s64 credit_bytes = kvc_budget_max_credit(&cache->budget);

	if (kvc_budget_excess(&cache->budget, PAGE_SIZE - credit_bytes, false) > 0)
		return;
	/* At the ceiling, start to empty a page, so that a later write finds one. */
	if (kvc_try_table_page(cache, table) == -ENOSPC)
		kvc_compact(cache, 1);
}

/* The rest of kvc_room_check_ceiling(), for live bytes that seem to be above the ceiling. */
int kvc_room_above_ceiling(struct kvcache *cache, struct kvc_now *now)
{
	s64 credit_bytes = kvc_budget_headroom(&cache->budget) +
			   READ_ONCE(cache->gate.building_bytes);

	if (excess(cache, 0, credit_bytes) <= 0 || kvc_expire_reclaim(cache, now) ||
	    kvc_evict_has_victims(cache, NULL))
		return 0;
	return -ENOSPC;
}
