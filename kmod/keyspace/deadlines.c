// SPDX-License-Identifier: GPL-2.0-only
#include "keyspace/deadlines.h"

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
		struct node parent = node_at(heap, (hole.index - 1) / 2);

		if (deadline_of(parent) <= deadline_ms)
			break;
		fill(hole, parent.cell->entry);
		hole = parent;
	}
	return hole;
}

static struct node sift_down(struct kvc_deadlines *heap, struct node hole, u64 deadline_ms)
{
	while (hole.index * 2 + 1 < heap->len) {
		struct node child = node_at(heap, hole.index * 2 + 1);

		if (child.index + 1 < heap->len) {
			struct node sibling = node_at(heap, child.index + 1);

			if (deadline_of(sibling) < deadline_of(child))
				child = sibling;
		}
		if (deadline_of(child) >= deadline_ms)
			break;
		fill(hole, child.cell->entry);
		hole = child;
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
