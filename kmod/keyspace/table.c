// SPDX-License-Identifier: GPL-2.0-only
#include <linux/log2.h>
#include <linux/overflow.h>
#include <linux/slab.h>

#include "base/host.h"
#include "keyspace/table.h"

/* Keeps every index, and those of its children in a heap, within 32 bits. */
#define CAPACITY_MAX BIT(29)

void kvc_table_init(struct kvc_table *table, spinlock_t *lock)
{
	table->lock = lock;
	table->capacity = KVC_INLINE_CELLS;
}

static u32 nr_segments(const struct kvc_table *table)
{
	return (kvc_table_capacity(table) - KVC_INLINE_CELLS) / KVC_SEGMENT_CELLS;
}

static struct kvc_directory *directory_create(u32 len, struct kvc_budget *budget)
{
	struct kvc_directory *directory;
	size_t bytes = roundup_pow_of_two(struct_size(directory, segments, len));
	int err = kvc_budget_charge(budget, bytes);

	if (err)
		return ERR_PTR(err);
	/* Tens of millions of keys need more than can be had in one piece. */
	directory = kvc_host_kvzalloc(bytes);
	if (!directory) {
		kvc_budget_uncharge(budget, bytes);
		return ERR_PTR(-ENOMEM);
	}
	directory->bytes = bytes;
	directory->len = (bytes - sizeof(*directory)) / sizeof(directory->segments[0]);
	kvc_budget_add_live(budget, bytes);
	kvc_budget_add_index(budget, bytes);
	return directory;
}

/* A directory is at most 1/512 of its table, so it is uncharged before its grace period ends. */
static void directory_destroy(struct kvc_directory *directory, struct kvc_budget *budget)
{
	if (!directory)
		return;
	kvc_budget_add_live(budget, -(s64)directory->bytes);
	kvc_budget_add_index(budget, -(s64)directory->bytes);
	kvc_budget_uncharge(budget, directory->bytes);
	kvfree_rcu(directory, rcu);
}

/*
 * Adds @page as the last segment. If the directory is full, *@spare takes its place, and
 * the old one is left in *@spare to be freed. Returns false if that needs a larger spare.
 */
static bool append(struct kvc_table *table, struct page *page, struct kvc_directory **spare)
{
	struct kvc_directory *directory = kvc_table_deref(table, table->directory);
	u32 len = nr_segments(table);

	if (!directory || directory->len == len) {
		if (!*spare || (*spare)->len <= len)
			return false;
		for (u32 i = 0; i < len; i++)
			RCU_INIT_POINTER((*spare)->segments[i],
					 kvc_table_deref(table, directory->segments[i]));
		swap(directory, *spare);
		rcu_assign_pointer(table->directory, directory);
	}
	rcu_assign_pointer(directory->segments[len], (union kvc_cell *)page_address(page));
	WRITE_ONCE(table->capacity, table->capacity + KVC_SEGMENT_CELLS);
	return true;
}

/*
 * Adds a page of zeroed cells. @page is from kvc_budget_alloc_page(), and is freed on
 * failure. This may sleep, so call it without the lock.
 */
int kvc_table_grow(struct kvc_table *table, struct page *page, struct kvc_retire *retire)
{
	struct kvc_budget *budget = retire->store->budget;
	struct kvc_directory *spare = NULL;
	bool done;

	clear_page(page_address(page));
	do {
		spin_lock(table->lock);
		done = table->capacity < CAPACITY_MAX && append(table, page, &spare);
		spin_unlock(table->lock);
		directory_destroy(spare, budget);
		if (done) {
			kvc_budget_add_live(budget, PAGE_SIZE);
			kvc_budget_add_index(budget, PAGE_SIZE);
			return 0;
		}
		if (kvc_table_capacity(table) < CAPACITY_MAX)
			spare = directory_create(nr_segments(table) + 1, budget);
		else
			spare = ERR_PTR(-ENOMEM);
	} while (!IS_ERR(spare));

	kvc_budget_free_page(budget, page);
	return PTR_ERR(spare);
}

/* Retires the pages that @used cells do not need. */
void kvc_table_shrink(struct kvc_table *table, u32 used, struct kvc_retire *retire)
{
	struct kvc_directory *directory = kvc_table_deref(table, table->directory);
	struct kvc_budget *budget = retire->store->budget;
	size_t nr_pages = 0;
	LIST_HEAD(pages);

	while (kvc_table_too_large(table, used)) {
		u32 last = nr_segments(table) - 1;
		union kvc_cell *segment = kvc_table_deref(table, directory->segments[last]);

		RCU_INIT_POINTER(directory->segments[last], NULL);
		WRITE_ONCE(table->capacity, table->capacity - KVC_SEGMENT_CELLS);
		list_add(&virt_to_page(segment)->lru, &pages);
		nr_pages++;
	}
	kvc_budget_add_index(budget, -(s64)(nr_pages * PAGE_SIZE));
	kvc_retire_pages(retire, &pages, nr_pages);
	if (!nr_segments(table)) {
		RCU_INIT_POINTER(table->directory, NULL);
		directory_destroy(directory, budget);
	}
}
