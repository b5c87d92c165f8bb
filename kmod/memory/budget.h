/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The accounts that keep a cache under its cap.
 *
 * Removing a key frees no RAM at once. Its memory first waits for RCU readers, and
 * its page may still hold other keys. A cache that evicted until its RAM fell would
 * therefore evict far too much. So there are two accounts, each with its own bound:
 *
 * - Used bytes are the RAM that the cache holds. An allocation fails if it would take
 *   them past the ceiling, which is maxmemory or, if less, what the host can spare.
 * - Live bytes are what the keys and tables need, with the entries that writers are
 *   still building. An expired key counts until it is removed, and then at once no
 *   longer does. Writers evict to keep the live bytes under the limit.
 *
 * A third account, that of reclaim/gate.h, tells how much of the live bytes large writes are
 * still building, so that nothing is evicted for those.
 *
 * The limit is the ceiling less a headroom: 1/32 of it, and more in a small cache. The
 * headroom is for the gap between the accounts, which is unused room in pages (slack)
 * and memory that waits to be freed (pending). Some writes may also borrow from it, and so
 * take the live bytes past the limit: see kvc_budget_max_credit(). While the host is short,
 * the headroom can be smaller: see note_host().
 *
 * Live bytes change with every write, so each lane collects small changes before it adds them
 * to the total. Reading the total alone can be off by 0.1% of the ceiling. A percpu_counter would
 * do the same, but could bring in the other CPUs' shares only by interrupting them.
 */
#ifndef KVC_BUDGET_H
#define KVC_BUDGET_H

#include <linux/atomic.h>
#include <linux/gfp.h>
#include <linux/nodemask.h>
#include <linux/spinlock.h>

#include "base/lane.h"

enum kvc_host_state {
	KVC_HOST_SPARE,
	KVC_HOST_SHORT,		/* it has nothing to spare */
	KVC_HOST_FROZEN,	/* see kvc_budget_freeze() */
};

struct kvc_budget_lane {
	atomic64_t live_bytes;
} ____cacheline_aligned;

struct kvc_budget {
	s64 ceiling_bytes;
	s64 headroom_bytes;
	s64 fixed_bytes;	/* what an empty cache takes; part of both accounts; may grow */
	s32 live_batch;		/* how much a lane may collect before it shows in the total */
	bool host_bound;	/* the host, not maxmemory, sets the ceiling */
	atomic_long_t *node_pages;	/* held on each NUMA node; NULL if there is only one */

	atomic64_t live_bytes ____cacheline_aligned;
	struct kvc_budget_lane lanes[KVC_LANES_MAX];

	/* Protects writes to the fields below, and to the ceiling and what follows from it. */
	spinlock_t lock ____cacheline_aligned;
	s64 used_bytes;
	s64 peak_bytes;
	s64 index_bytes;	/* the part of the live bytes that is tables */
	s64 cap_bytes;		/* maxmemory */
	s64 host_bytes;		/* the ceiling that the host's memory allows this cache */
	s64 host_limit_bytes;	/* the limit, likewise */
	u64 frozen_until;	/* in jiffies: see kvc_budget_freeze() */
	enum kvc_host_state host_state;	/* when it was last asked */
};

int kvc_budget_init(struct kvc_budget *budget, size_t fixed_bytes, u64 maxmemory);
void kvc_budget_destroy(struct kvc_budget *budget);
void kvc_budget_set_cap(struct kvc_budget *budget, u64 maxmemory);
void kvc_budget_ask_host(struct kvc_budget *budget);
void kvc_budget_yield_to_host(struct kvc_budget *budget, s64 keep_bytes);
void kvc_budget_end_yield(struct kvc_budget *budget);
void kvc_budget_freeze(struct kvc_budget *budget);
s64 kvc_budget_used_on(struct kvc_budget *budget, const nodemask_t *nodes);
void kvc_budget_fold(struct kvc_budget *budget);
void kvc_budget_reset_peak(struct kvc_budget *budget);
int kvc_budget_charge(struct kvc_budget *budget, size_t bytes);
void kvc_budget_uncharge(struct kvc_budget *budget, size_t bytes);
void kvc_budget_add_fixed(struct kvc_budget *budget, s64 bytes);
void kvc_budget_add_index(struct kvc_budget *budget, s64 bytes);
struct page *kvc_budget_alloc_page(struct kvc_budget *budget);
int kvc_budget_alloc_pages(struct kvc_budget *budget, u32 nr_pages, struct list_head *pages);
void kvc_budget_free_page(struct kvc_budget *budget, struct page *page);
size_t kvc_budget_free_pages(struct kvc_budget *budget, struct list_head *pages);
s64 kvc_budget_live(struct kvc_budget *budget);

static inline void kvc_budget_add_live(struct kvc_budget *budget, s64 bytes)
{
	atomic64_t *share = &budget->lanes[kvc_this_lane()].live_bytes;

	if (abs(atomic64_read(share) + bytes) < READ_ONCE(budget->live_batch))
		atomic64_add(bytes, share);
	else
		atomic64_add(bytes + atomic64_xchg(share, 0), &budget->live_bytes);
}

static inline s64 kvc_budget_live_roughly(struct kvc_budget *budget)
{
	return atomic64_read(&budget->live_bytes);
}

static inline s64 kvc_budget_used(const struct kvc_budget *budget)
{
	return READ_ONCE(budget->used_bytes);
}

static inline s64 kvc_budget_fixed(const struct kvc_budget *budget)
{
	return READ_ONCE(budget->fixed_bytes);
}

static inline s64 kvc_budget_ceiling(const struct kvc_budget *budget)
{
	return READ_ONCE(budget->ceiling_bytes);
}

static inline s64 kvc_budget_headroom(const struct kvc_budget *budget)
{
	return READ_ONCE(budget->headroom_bytes);
}

/*
 * How far a write may take the live bytes past the limit, if it should work in a full cache:
 * one that replaces a value, renames a key or gives it a deadline, or a page for the index.
 */
static inline s64 kvc_budget_max_credit(const struct kvc_budget *budget)
{
	return kvc_budget_headroom(budget) / 2;
}

/* The bound on live bytes. */
static inline s64 kvc_budget_limit(const struct kvc_budget *budget)
{
	return kvc_budget_ceiling(budget) - kvc_budget_headroom(budget);
}

/*
 * Returns how far @more_bytes would take the live bytes past the limit, which is 0 or
 * less if they fit. It is an estimate. With @exact, a result so near to 0 that its sign
 * is in doubt is worked out from every lane's share.
 */
static __always_inline s64 kvc_budget_excess(struct kvc_budget *budget, s64 more_bytes, bool exact)
{
	s64 room = kvc_budget_limit(budget) - more_bytes;
	s64 excess = kvc_budget_live_roughly(budget) - room;

	if (exact && abs(excess) <= (s64)READ_ONCE(budget->live_batch) * kvc_nr_lanes())
		return kvc_budget_live(budget) - room;
	return excess;
}

#endif
