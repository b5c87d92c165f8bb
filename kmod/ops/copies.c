// SPDX-License-Identifier: GPL-2.0-only
#include <linux/log2.h>
#include <linux/slab.h>

#include "ops/copies.h"
#include "reclaim/compact.h"

/* Small writes may take the pages that compaction has freed, so it gets several tries. */
#define ROOM_TRIES 8

/* More counters mean fewer copies that lapse in vain. A small cache gives them 1/512 of its RAM. */
static unsigned int pages_wanted(const struct kvc_budget *budget)
{
	s64 nr_pages = kvc_budget_ceiling(budget) / 512 / PAGE_SIZE;

	return 1 + rounddown_pow_of_two(clamp_t(s64, nr_pages, 1, KVC_CHANGES_PAGES_MAX));
}

static size_t header_bytes(void)
{
	return kmalloc_size_roundup(sizeof(struct kvc_changes));
}

static s64 cost_of(unsigned int nr_pages)
{
	return nr_pages * PAGE_SIZE + header_bytes();
}

/*
 * A reader may ask for the counters, so they evict nothing. In a full cache they borrow from the
 * headroom. What large writes are building does not count, as they will make room for it.
 */
static int try_alloc(struct kvcache *cache, const struct kvc_ticket *ticket, unsigned int nr_pages,
		     struct list_head *pages)
{
	struct kvc_budget *budget = &cache->budget;
	s64 credit_bytes = kvc_budget_max_credit(budget) + kvc_gate_others(&cache->gate, ticket);
	int err;

	if (kvc_budget_excess(budget, cost_of(nr_pages) - credit_bytes, true) > 0)
		return -ENOSPC;
	err = kvc_budget_charge(budget, header_bytes());
	if (err)
		return err;
	err = kvc_budget_alloc_pages(budget, nr_pages, pages);
	if (err)
		kvc_budget_uncharge(budget, header_bytes());
	return err;
}

/*
 * Large writes take every page that comes free. So after the first try this waits its turn at the
 * gate, which then holds them back.
 */
static int alloc_pages_and_header(struct kvcache *cache, unsigned int nr_pages,
				  struct list_head *pages)
{
	struct kvc_budget *budget = &cache->budget;
	struct kvc_ticket ticket = {};
	int err = try_alloc(cache, &ticket, nr_pages, pages);

	if (err != -ENOSPC)
		return err;
	if (kvc_gate_wait(&cache->gate, budget, &ticket, cost_of(nr_pages)))
		return -EINTR;
	for (int i = 0; i < ROOM_TRIES && err == -ENOSPC; i++) {
		kvc_compact_to(cache, kvc_budget_ceiling(budget) - 2 * cost_of(nr_pages), NULL);
		err = try_alloc(cache, &ticket, nr_pages, pages);
	}
	kvc_gate_leave(&cache->gate, &ticket);
	return err;
}

static int install(struct kvcache *cache)
{
	struct kvc_budget *budget = &cache->budget;
	unsigned int nr_pages = pages_wanted(budget);
	struct kvc_changes *changes;
	LIST_HEAD(pages);
	int err = alloc_pages_and_header(cache, nr_pages, &pages);

	lockdep_assert_held(&cache->changes_lock);
	if (err)
		goto free_pages;
	changes = kvc_changes_create(&pages, nr_pages);
	if (!changes) {
		err = -ENOMEM;
		goto uncharge;
	}
	kvc_budget_add_fixed(budget, cost_of(nr_pages));
	kvc_keyspace_set_changes(&cache->keyspace, changes);
	return 0;

uncharge:
	kvc_budget_uncharge(budget, header_bytes());
free_pages:
	kvc_budget_free_pages(budget, &pages);
	return err;
}

/* Returns the cache's counters, which the first call makes, or an error. */
struct kvc_changes *kvc_copies_allow(struct kvcache *cache)
{
	int err = 0;

	if (mutex_lock_killable(&cache->changes_lock))
		return ERR_PTR(-EINTR);
	if (!kvc_keyspace_changes(&cache->keyspace))
		err = install(cache);
	mutex_unlock(&cache->changes_lock);
	return err ? ERR_PTR(err) : kvc_keyspace_changes(&cache->keyspace);
}

/* Nothing can change a key any more. */
void kvc_copies_destroy(struct kvcache *cache)
{
	struct kvc_changes *changes = kvc_keyspace_changes(&cache->keyspace);
	struct kvc_budget *budget = &cache->budget;
	LIST_HEAD(pages);

	if (!changes)
		return;
	kvc_budget_add_fixed(budget, -cost_of(changes->nr_pages));
	kvc_keyspace_set_changes(&cache->keyspace, NULL);
	kvc_changes_destroy(changes, &pages);
	kvc_budget_free_pages(budget, &pages);
	kvc_budget_uncharge(budget, header_bytes());
}
