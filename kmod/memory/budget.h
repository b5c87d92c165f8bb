/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The cap, as two accounts.
 *
 * Used bytes are RAM that the cache holds. They never rise past the ceiling,
 * which is maxmemory or, if less, what the host can spare.
 *
 * Live bytes are those that keys need, and drive eviction. They are kept under
 * the ceiling by a headroom, which takes up the slack in pages and what waits
 * for a grace period. Evicting until the used bytes fit would empty the cache,
 * because an eviction frees nothing at once.
 */
#ifndef KVC_BUDGET_H
#define KVC_BUDGET_H

#include <linux/gfp.h>
#include <linux/percpu_counter.h>
#include <linux/spinlock.h>

/* Reclaims hard, but never calls the OOM killer. */
#define KVC_GFP (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

struct kvc_budget {
	s64 ceiling_bytes;
	s64 headroom_bytes;
	s64 fixed_bytes;
	s32 live_batch;
	bool host_bound;	/* the host, not maxmemory, sets the ceiling */
	struct percpu_counter live_bytes;

	/* Protects writes to the fields below, and to the ceiling and what follows from it. */
	spinlock_t lock ____cacheline_aligned;
	s64 used_bytes;
	s64 peak_bytes;
	s64 index_bytes;
	s64 cap_bytes;
	s64 host_bytes;
	u64 frozen_until;	/* in jiffies */
	bool host_short;
};

int kvc_budget_init(struct kvc_budget *budget, size_t fixed_bytes, u64 maxmemory);
void kvc_budget_destroy(struct kvc_budget *budget);
void kvc_budget_set_cap(struct kvc_budget *budget, u64 maxmemory);
void kvc_budget_ask_host(struct kvc_budget *budget);
void kvc_budget_yield_to_host(struct kvc_budget *budget, s64 keep_bytes);
void kvc_budget_freeze(struct kvc_budget *budget);
void kvc_budget_fold(struct kvc_budget *budget);
void kvc_budget_reset_peak(struct kvc_budget *budget);
int kvc_budget_charge(struct kvc_budget *budget, size_t bytes);
void kvc_budget_uncharge(struct kvc_budget *budget, size_t bytes);
void kvc_budget_add_index(struct kvc_budget *budget, s64 bytes);
struct page *kvc_budget_alloc_page(struct kvc_budget *budget);
void kvc_budget_free_page(struct kvc_budget *budget, struct page *page);
s64 kvc_budget_excess(struct kvc_budget *budget, s64 more_bytes, bool exact);

static inline void kvc_budget_add_live(struct kvc_budget *budget, s64 bytes)
{
	percpu_counter_add_batch(&budget->live_bytes, bytes, READ_ONCE(budget->live_batch));
}

static inline s64 kvc_budget_live(struct kvc_budget *budget)
{
	return percpu_counter_sum(&budget->live_bytes);
}

static inline s64 kvc_budget_live_roughly(struct kvc_budget *budget)
{
	/* Any recent value will do. */
	return data_race(percpu_counter_read(&budget->live_bytes));
}

static inline s64 kvc_budget_used(const struct kvc_budget *budget)
{
	return READ_ONCE(budget->used_bytes);
}

static inline s64 kvc_budget_ceiling(const struct kvc_budget *budget)
{
	return READ_ONCE(budget->ceiling_bytes);
}

static inline s64 kvc_budget_headroom(const struct kvc_budget *budget)
{
	return READ_ONCE(budget->headroom_bytes);
}

/* Where live bytes stop. */
static inline s64 kvc_budget_limit(const struct kvc_budget *budget)
{
	return kvc_budget_ceiling(budget) - kvc_budget_headroom(budget);
}

#endif
