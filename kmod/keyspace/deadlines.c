// SPDX-License-Identifier: GPL-2.0-only
#include "keyspace/deadlines.h"

static_assert(!(KVC_INLINE_CELLS % KVC_HEAP_CHILDREN) && !(KVC_SEGMENT_CELLS % KVC_HEAP_CHILDREN));

struct node {
	union kvc_cell *cell;
	u32 index;
};

static struct node node_at(struct kvc_deadlines *heap, u32 index)
{
	return (struct node){ kvc_table_cell(&heap->table, index), index };
}

static u64 deadline_of(struct node node)
{
	return kvc_entry_expiry(node.cell->entry)->deadline_ms;
}

static void fill(struct node hole, struct kvc_entry *entry)
{
	hole.cell->entry = entry;
	kvc_entry_expiry(entry)->heap_index = hole.index;
}

static struct node sift_up(struct kvc_deadlines *heap, struct node hole, u64 deadline_ms)
{
	while (hole.index) {
		struct node parent = node_at(heap, hole.index / KVC_HEAP_CHILDREN);

		if (deadline_of(parent) <= deadline_ms)
			break;
		fill(hole, parent.cell->entry);
		hole = parent;
	}
	return hole;
}

/* Moves *@least to @cell, if that has a nearer deadline than *@least_ms. */
static __always_inline void consider(union kvc_cell *cell, union kvc_cell **least, u64 *least_ms)
{
	u64 deadline_ms = kvc_entry_expiry(cell->entry)->deadline_ms;

	if (deadline_ms < *least_ms) {
		*least_ms = deadline_ms;
		*least = cell;
	}
}

static struct node sift_down(struct kvc_deadlines *heap, struct node hole, u64 deadline_ms)
{
	u32 len = heap->len;

	for (u32 first = hole.index * KVC_HEAP_CHILDREN; first < len;
	     first = hole.index * KVC_HEAP_CHILDREN) {
		union kvc_cell *cells = kvc_table_cell(&heap->table, first), *least = NULL;
		u64 least_ms = deadline_ms;

		/* A large commit spends most of its time here, so the usual case has no loop. */
		if (likely(first && first + KVC_HEAP_CHILDREN <= len)) {
			consider(&cells[0], &least, &least_ms);
			consider(&cells[1], &least, &least_ms);
			consider(&cells[2], &least, &least_ms);
			consider(&cells[3], &least, &least_ms);
		} else {
			for (u32 i = !first; i < min(len - first, KVC_HEAP_CHILDREN); i++)
				consider(&cells[i], &least, &least_ms);
		}
		if (!least)
			break;
		fill(hole, least->entry);
		hole = (struct node){ least, first + (least - cells) };
	}
	return hole;
}

/* Puts @entry in the hole at @index, or wherever from there its deadline belongs. */
static void place(struct kvc_deadlines *heap, u32 index, struct kvc_entry *entry)
{
	u64 deadline_ms = kvc_entry_expiry(entry)->deadline_ms;
	struct node hole;

	lockdep_assert_held(heap->table.lock);
	hole = sift_up(heap, node_at(heap, index), deadline_ms);
	if (hole.index == index)
		hole = sift_down(heap, hole, deadline_ms);
	fill(hole, entry);
}

/* The table must have room. */
void kvc_deadlines_add(struct kvc_deadlines *heap, struct kvc_entry *entry)
{
	WRITE_ONCE(heap->len, heap->len + 1);
	place(heap, heap->len - 1, entry);
}

void kvc_deadlines_remove(struct kvc_deadlines *heap, struct kvc_entry *entry)
{
	struct kvc_entry *last = kvc_deadlines_at(heap, heap->len - 1);

	WRITE_ONCE(heap->len, heap->len - 1);
	if (last != entry)
		kvc_deadlines_replace(heap, entry, last);
}

/* @entry may be @old itself, with a changed deadline. */
void kvc_deadlines_replace(struct kvc_deadlines *heap, struct kvc_entry *old,
			   struct kvc_entry *entry)
{
	place(heap, kvc_entry_expiry(old)->heap_index, entry);
}
