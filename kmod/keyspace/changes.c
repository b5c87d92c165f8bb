// SPDX-License-Identifier: GPL-2.0-only
#include <linux/log2.h>
#include <linux/slab.h>

#include "base/compat.h"
#include "keyspace/changes.h"

#define EPOCH_JIFFIES HZ

static void end_epoch(struct timer_list *timer)
{
	kvc_changes_lapse_all(container_of(timer, struct kvc_changes, timer));
}

/* Takes the @nr_pages off their list, unless it fails. They are one more than a power of two. */
struct kvc_changes *kvc_changes_create(struct list_head *pages, unsigned int nr_pages)
{
	struct kvc_changes *changes = kzalloc(sizeof(*changes), GFP_KERNEL);

	if (!changes)
		return NULL;
	for (unsigned int i = 0; i < nr_pages; i++) {
		struct page *page = list_first_entry(pages, struct page, lru);

		list_del_init(&page->lru);
		changes->pages[i] = page_address(page);
		clear_page(changes->pages[i]);
	}
	changes->epoch = (atomic_t *)changes->pages[0];
	changes->nr_pages = nr_pages;
	changes->shift = 64 - ilog2((nr_pages - 1) * KVC_COUNTERS_PER_PAGE);
	timer_setup(&changes->timer, end_epoch, 0);
	return changes;
}

/* Puts the pages on a list, for the caller to free. No process has them mapped any more. */
void kvc_changes_destroy(struct kvc_changes *changes, struct list_head *pages)
{
	timer_delete_sync(&changes->timer);
	for (unsigned int i = 0; i < changes->nr_pages; i++)
		list_add(&virt_to_page(changes->pages[i])->lru, pages);
	kfree(changes);
}

/* Call before the lookup whose value is to be copied. Needs no lock. */
struct kvc_mark kvc_changes_mark(struct kvc_changes *changes, u64 hash)
{
	struct kvc_mark mark = {
		.index = KVC_COUNTERS_PER_PAGE + (hash >> changes->shift),
		/* Pairs with kvc_shard_end_change(). */
		.counter = smp_load_acquire(kvc_changes_counter(changes, hash)),
		/*
		 * Pairs with kvc_changes_lapse_all(). A flush moves the epoch while lookups wait,
		 * so the lookup then sees all of the flush.
		 */
		.epoch = atomic_read_acquire(changes->epoch),
	};

	if (mark.counter & 1)
		return (struct kvc_mark){};
	/* The timer stops being pending before it moves the epoch, so it will move this one. */
	if (!timer_pending(&changes->timer))
		timer_reduce(&changes->timer, jiffies + EPOCH_JIFFIES);
	return mark;
}
