// SPDX-License-Identifier: GPL-2.0-only
#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "base/host.h"
#include "memory/budget.h"

#define UNLIMITED_BYTES	(S64_MAX / 2)
#define BATCH_MAX	SZ_64K

static s64 full_headroom(s64 ceiling)
{
	return max(ceiling / 32, min_t(s64, ceiling / 8, 16 * PAGE_SIZE));
}

/* Small enough that all the caches together take well under half of the host's reserve. */
static s64 least_headroom(s64 ceiling)
{
	return clamp_t(s64, ceiling / 128, SZ_64K, SZ_8M);
}

static void update_ceiling(struct kvc_budget *budget)
{
	s64 cap = budget->cap_bytes, cap_limit = cap - full_headroom(cap);
	s64 ceiling = min(cap, budget->host_bytes);
	s64 limit = min3(cap_limit, budget->host_limit_bytes,
			 ceiling - min(full_headroom(ceiling), least_headroom(ceiling)));
	bool host_bound = ceiling < cap || limit < cap_limit;
	s64 batch;

	lockdep_assert_held(&budget->lock);
	if (ceiling == budget->ceiling_bytes && ceiling - limit == budget->headroom_bytes &&
	    budget->host_bound == host_bound)
		return;
	/* With this batch, a cheap reading of the live bytes is off by 0.1% at most. */
	batch = ceiling / 1024 / kvc_nr_lanes();
	WRITE_ONCE(budget->ceiling_bytes, ceiling);
	WRITE_ONCE(budget->headroom_bytes, ceiling - limit);
	WRITE_ONCE(budget->live_batch, clamp_t(s64, batch, 1, BATCH_MAX));
	WRITE_ONCE(budget->host_bound, host_bound);
}

/* The lowest limit at which no writer evicts, though writers go by a rough count. */
static s64 harmless_limit(struct kvc_budget *budget)
{
	s64 live_bytes = max(kvc_budget_live(budget), kvc_budget_live_roughly(budget));

	/* Entries that are being built may not have their RAM yet. */
	live_bytes = min(live_bytes, budget->used_bytes);
	return live_bytes + clamp_t(s64, live_bytes / 256, PAGE_SIZE, KVC_LANES_MAX * BATCH_MAX);
}

/*
 * Sets the ceiling and the limit from what the host has to spare. While it has nothing, the
 * cache may not grow, but it may reuse as much as it held when the shortage began.
 *
 * Only reclaim/relief.c makes a cache shrink. If the limit fell below the live bytes, the next
 * writes would evict, and a cache that grows would take what they freed, again and again. So it
 * stops short of them, and the cache gets a little headroom out of the host's reserve.
 */
static void note_host(struct kvc_budget *budget, s64 spare_bytes)
{
	enum kvc_host_state state = spare_bytes > 0 ? KVC_HOST_SPARE : KVC_HOST_SHORT;
	s64 ceiling = budget->used_bytes, limit;

	lockdep_assert_held(&budget->lock);
	if (time_before64(get_jiffies_64(), budget->frozen_until))
		state = KVC_HOST_FROZEN;
	if (state == KVC_HOST_SPARE)
		ceiling += spare_bytes;
	else if (state == budget->host_state)
		return;

	limit = ceiling - full_headroom(ceiling);
	if (limit < budget->host_limit_bytes &&
	    limit < budget->used_bytes + full_headroom(ceiling))
		limit = clamp(harmless_limit(budget), limit, budget->host_limit_bytes);
	if (state != KVC_HOST_FROZEN)
		ceiling = max(ceiling, limit + least_headroom(limit));
	budget->host_bytes = ceiling;
	budget->host_limit_bytes = limit;
	budget->host_state = state;
	update_ceiling(budget);
}

void kvc_budget_ask_host(struct kvc_budget *budget)
{
	s64 spare_bytes = kvc_host_spare_bytes();

	spin_lock(&budget->lock);
	note_host(budget, spare_bytes);
	spin_unlock(&budget->lock);
}

/* Keeps writers from taking back what is being given to the host, unless it has some to spare. */
void kvc_budget_yield_to_host(struct kvc_budget *budget, s64 keep_bytes)
{
	spin_lock(&budget->lock);
	note_host(budget, 0);
	budget->host_bytes = min(budget->host_bytes, keep_bytes);
	update_ceiling(budget);
	spin_unlock(&budget->lock);
}

/* The cache has given what it will. It may keep the rest, as if a shortage began now. */
void kvc_budget_end_yield(struct kvc_budget *budget)
{
	spin_lock(&budget->lock);
	budget->host_state = KVC_HOST_SPARE;
	note_host(budget, 0);
	spin_unlock(&budget->lock);
}

/* For a second, the cache takes no more RAM, whatever the host seems to have to spare. */
void kvc_budget_freeze(struct kvc_budget *budget)
{
	spin_lock(&budget->lock);
	budget->frozen_until = get_jiffies_64() + HZ;
	spin_unlock(&budget->lock);
}

/* The bytes of the cache's pages that lie on @nodes. */
s64 kvc_budget_used_on(struct kvc_budget *budget, const nodemask_t *nodes)
{
	s64 nr_pages = 0;
	int node;

	if (!budget->node_pages)
		return kvc_budget_used(budget);
	for_each_node_mask(node, *nodes)
		nr_pages += atomic_long_read(&budget->node_pages[node]);
	return nr_pages * PAGE_SIZE;
}

static void count_page(struct kvc_budget *budget, struct page *page, long change)
{
	if (budget->node_pages)
		atomic_long_add(change, &budget->node_pages[page_to_nid(page)]);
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
	update_ceiling(budget);
	spin_unlock(&budget->lock);
	kvc_budget_fold(budget);
}

int kvc_budget_init(struct kvc_budget *budget, size_t fixed_bytes, u64 maxmemory)
{
	if (nr_node_ids > 1) {
		budget->node_pages = kcalloc(nr_node_ids, sizeof(*budget->node_pages), GFP_KERNEL);
		if (!budget->node_pages)
			return -ENOMEM;
	}
	atomic64_set(&budget->live_bytes, fixed_bytes);
	spin_lock_init(&budget->lock);
	budget->fixed_bytes = fixed_bytes;
	budget->used_bytes = fixed_bytes;
	budget->peak_bytes = fixed_bytes;
	kvc_budget_set_cap(budget, maxmemory);
	return 0;
}

void kvc_budget_destroy(struct kvc_budget *budget)
{
	WARN_ON(budget->used_bytes != budget->fixed_bytes);
	WARN_ON(kvc_budget_live(budget) != budget->fixed_bytes);
	kfree(budget->node_pages);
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

/* Makes used bytes live, as something that no eviction can free; or the reverse. */
void kvc_budget_add_fixed(struct kvc_budget *budget, s64 bytes)
{
	kvc_budget_add_live(budget, bytes);
	spin_lock(&budget->lock);
	WRITE_ONCE(budget->fixed_bytes, budget->fixed_bytes + bytes);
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
		struct page *page = kvc_host_alloc_page();

		if (!page) {
			kvc_budget_uncharge(budget, nr_pages * PAGE_SIZE);
			return -ENOMEM;
		}
		count_page(budget, page, 1);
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

static void release_page(struct kvc_budget *budget, struct page *page)
{
	set_page_private(page, 0);
	count_page(budget, page, -1);
	kvc_host_free_page(page);
}

void kvc_budget_free_page(struct kvc_budget *budget, struct page *page)
{
	release_page(budget, page);
	kvc_budget_uncharge(budget, PAGE_SIZE);
}

/* Returns the bytes. The list is not valid afterwards. */
size_t kvc_budget_free_pages(struct kvc_budget *budget, struct list_head *pages)
{
	struct page *page, *next;
	size_t bytes = 0;

	list_for_each_entry_safe(page, next, pages, lru) {
		release_page(budget, page);
		bytes += PAGE_SIZE;
	}
	kvc_budget_uncharge(budget, bytes);
	return bytes;
}
