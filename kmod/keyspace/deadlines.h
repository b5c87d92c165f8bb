/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A shard's keys that have a deadline, as a min-heap. It tells which key expires
 * next. Being an array, it also gives a uniform sample of those keys, however few of all
 * keys they are. Every function here needs the shard's lock.
 *
 * <linux/min_heap.h> would not do, because it needs one contiguous array.
 */
#ifndef KVC_DEADLINES_H
#define KVC_DEADLINES_H

#include "keyspace/table.h"

/*
 * The children of node n are those from 4n to 4n + 3, so the root has only three. Four make the
 * heap half as deep as two would, and they always lie side by side in one page of the table.
 */
#define KVC_HEAP_CHILDREN 4U

struct kvc_deadlines {
	u32 len;
	struct kvc_table table;
};

void kvc_deadlines_add(struct kvc_deadlines *heap, struct kvc_entry *entry);
void kvc_deadlines_remove(struct kvc_deadlines *heap, struct kvc_entry *entry);
void kvc_deadlines_replace(struct kvc_deadlines *heap, struct kvc_entry *old,
			   struct kvc_entry *entry);

static inline struct kvc_entry *kvc_deadlines_at(struct kvc_deadlines *heap, u32 index)
{
	lockdep_assert_held(heap->table.lock);
	return kvc_table_cell(&heap->table, index)->entry;
}

static inline u64 kvc_deadlines_earliest(struct kvc_deadlines *heap)
{
	return heap->len ? kvc_entry_deadline(kvc_deadlines_at(heap, 0)) : KVC_NEVER;
}

#endif
