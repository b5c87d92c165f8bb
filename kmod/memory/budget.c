// SPDX-License-Identifier: GPL-2.0-only
#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "base/host.h"
#include "memory/budget.h"

#define UNLIMITED_BYTES (S64_MAX / 2)

static void update_ceiling(struct kvc_budget *budget)
{
	s64 ceiling = min(budget->cap_bytes, budget->host_bytes);
	s64 headroom = max(ceiling / 32, min_t(s64, ceiling / 8, SZ_64K));
	/* With this batch, a cheap reading of the live bytes is off by 0.1% at most. */
	s64 batch = ceiling / 1024 / kvc_nr_lanes();
	bool host_bound = ceiling < budget->cap_bytes;

	lockdep_assert_held(&budget->lock);
	if (ceiling == budget->ceiling_bytes && budget->host_bound == host_bound)
		return;
	WRITE_ONCE(budget->ceiling_bytes, ceiling);
	WRITE_ONCE(budget->headroom_bytes, headroom);
	WRITE_ONCE(budget->live_batch, clamp_t(s64, batch, 1, SZ_64K));
	WRITE_ONCE(budget->host_bound, host_bound);
}

/*
 * Sets the ceiling from what the host has to spare. While it has nothing, the cache
 * may not grow, but it may reuse as much as it held when the shortage began. Only
 * reclaim/pressure.c makes it shrink.
 */
static void note_host(struct kvc_budget *budget, s64 spare_bytes)
{
	lockdep_assert_held(&budget->lock);
	if (time_before64(get_jiffies_64(), budget->frozen_until))
		spare_bytes = 0;
	if (spare_bytes > 0 || !budget->host_short)
		budget->host_bytes = budget->used_bytes + max_t(s64, spare_bytes, 0);
	budget->host_short = spare_bytes <= 0;
	update_ceiling(budget);
}

void kvc_budget_ask_host(struct kvc_budget *budget)
{
	s64 spare_bytes = kvc_host_spare_bytes();

	spin_lock(&budget->lock);
	note_host(budget, spare_bytes);
	spin_unlock(&budget->lock);
}

/* Keeps writers from taking back what was given to the host, until it has some to spare. */
void kvc_budget_yield_to_host(struct kvc_budget *budget, s64 keep_bytes)
{
	spin_lock(&budget->lock);
	budget->host_bytes = min(budget->host_bytes, keep_bytes);
	budget->host_short = true;
	update_ceiling(budget);
	spin_unlock(&budget->lock);
}

/* For a second, the host counts as short whatever it seems to have to spare. */
void kvc_budget_freeze(struct kvc_budget *budget)
{
	spin_lock(&budget->lock);
	budget->frozen_until = get_jiffies_64() + HZ;
	spin_unlock(&budget->lock);
}

s64 kvc_budget_live(struct kvc_budget *budget)
{
	s64 bytes = kvc_budget_live_roughly(budget);

	for (unsigned int i = 0; i < kvc_nr_lanes(); i++)
		bytes += atomic64_read(&budget->lanes[i].live_bytes);
	return bytes;
}

/*
 * Adds each lane's share of the live bytes to the total. Call it when the ceiling has
 * fallen, as the shares that were allowed before may be too large an error now.
 */
void kvc_budget_fold(struct kvc_budget *budget)
{
	for (unsigned int i = 0; i < kvc_nr_lanes(); i++)
		atomic64_add(atomic64_xchg(&budget->lanes[i].live_bytes, 0), &budget->live_bytes);
}

void kvc_budget_set_cap(struct kvc_budget *budget, u64 maxmemory)
{
	s64 spare_bytes = kvc_host_spare_bytes();

	spin_lock(&budget->lock);
	budget->cap_bytes = min_t(u64, maxmemory ?: UNLIMITED_BYTES, UNLIMITED_BYTES);
	note_host(budget, spare_bytes);
	spin_unlock(&budget->lock);
	kvc_budget_fold(budget);
}

void kvc_budget_init(struct kvc_budget *budget, size_t fixed_bytes, u64 maxmemory)
{
	atomic64_set(&budget->live_bytes, fixed_bytes);
	spin_lock_init(&budget->lock);
	budget->fixed_bytes = fixed_bytes;
	budget->used_bytes = fixed_bytes;
	budget->peak_bytes = fixed_bytes;
	kvc_budget_set_cap(budget, maxmemory);
}

void kvc_budget_destroy(struct kvc_budget *budget)
{
	WARN_ON(budget->used_bytes != budget->fixed_bytes);
	WARN_ON(kvc_budget_live(budget) != budget->fixed_bytes);
}

void kvc_budget_reset_peak(struct kvc_budget *budget)
{
	spin_lock(&budget->lock);
	WRITE_ONCE(budget->peak_bytes, budget->used_bytes);
	spin_unlock(&budget->lock);
}

/* Adds to the used bytes, or fails with ENOSPC if they would pass the ceiling. */
int kvc_budget_charge(struct kvc_budget *budget, size_t bytes)
{
	s64 spare_bytes = kvc_host_spare_bytes();
	s64 used_bytes;
	int err = -ENOSPC;

	spin_lock(&budget->lock);
	note_host(budget, spare_bytes);
	used_bytes = budget->used_bytes + bytes;
	if (used_bytes <= budget->ceiling_bytes) {
		WRITE_ONCE(budget->used_bytes, used_bytes);
		WRITE_ONCE(budget->peak_bytes, max(budget->peak_bytes, used_bytes));
		err = 0;
	}
	spin_unlock(&budget->lock);
	return err;
}

void kvc_budget_uncharge(struct kvc_budget *budget, size_t bytes)
{
	spin_lock(&budget->lock);
	WRITE_ONCE(budget->used_bytes, budget->used_bytes - bytes);
	spin_unlock(&budget->lock);
}

/* Tells which of the live bytes are tables, for the statistics. */
void kvc_budget_add_index(struct kvc_budget *budget, s64 bytes)
{
	spin_lock(&budget->lock);
	WRITE_ONCE(budget->index_bytes, budget->index_bytes + bytes);
	spin_unlock(&budget->lock);
}

/*
 * Adds @nr_pages new pages to a list, by page->lru. Fails with ENOSPC, having added none, if
 * they would pass the ceiling. Fails with ENOMEM after it has added some.
 */
int kvc_budget_alloc_pages(struct kvc_budget *budget, u32 nr_pages, struct list_head *pages)
{
	int err = kvc_budget_charge(budget, nr_pages * PAGE_SIZE);

	for (; !err && nr_pages; nr_pages--) {
		struct page *page = alloc_page(KVC_GFP);

		if (!page) {
			kvc_budget_uncharge(budget, nr_pages * PAGE_SIZE);
			return -ENOMEM;
		}
		list_add_tail(&page->lru, pages);
	}
	return err;
}

struct page *kvc_budget_alloc_page(struct kvc_budget *budget)
{
	LIST_HEAD(pages);
	int err = kvc_budget_alloc_pages(budget, 1, &pages);
	struct page *page;

	if (err)
		return ERR_PTR(err);
	page = list_first_entry(&pages, struct page, lru);
	list_del(&page->lru);
	return page;
}

static void release_page(struct page *page)
{
	set_page_private(page, 0);
	__free_page(page);
}

void kvc_budget_free_page(struct kvc_budget *budget, struct page *page)
{
	release_page(page);
	kvc_budget_uncharge(budget, PAGE_SIZE);
}

/* Returns the bytes. The list is not valid afterwards. */
size_t kvc_budget_free_pages(struct kvc_budget *budget, struct list_head *pages)
{
	struct page *page, *next;
	size_t bytes = 0;

	list_for_each_entry_safe(page, next, pages, lru) {
		release_page(page);
		bytes += PAGE_SIZE;
	}
	kvc_budget_uncharge(budget, bytes);
	return bytes;
}

/*
 * Returns how far @more_bytes would take the live bytes past the limit, which is 0 or
 * less if they fit. It is an estimate. With @exact, a result so near to 0 that its sign
 * is in doubt is worked out from every lane's share.
 */
s64 kvc_budget_excess(struct kvc_budget *budget, s64 more_bytes, bool exact)
{
	s64 room = kvc_budget_limit(budget) - more_bytes;
	s64 excess = kvc_budget_live_roughly(budget) - room;

	if (exact && abs(excess) <= (s64)READ_ONCE(budget->live_batch) * kvc_nr_lanes())
		return kvc_budget_live(budget) - room;
	return excess;
}
