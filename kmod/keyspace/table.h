/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An array of 8-byte cells, for a shard's buckets, heap of deadlines or ghosts.
 *
 * It grows and shrinks a page at a time, so that no operation pays for a whole resize.
 * Each page is a segment, and a directory points to them. The first few cells lie in
 * the structure itself, so that a small cache needs no page.
 *
 * Writers hold @lock. Readers hold kvc_read_lock() and may find a cell gone.
 */
#ifndef KVC_TABLE_H
#define KVC_TABLE_H

#include <linux/rcupdate.h>

#include "memory/entry.h"

#define KVC_INLINE_CELLS	32U
#define KVC_SEGMENT_CELLS	((u32)(PAGE_SIZE / sizeof(union kvc_cell)))

union kvc_cell {
	struct kvc_link bucket;
	struct kvc_entry *entry;
	u32 ghosts[2];
};

struct kvc_directory {
	struct rcu_head rcu;
	u32 bytes;
	u32 len;
	union kvc_cell __rcu *segments[];
};

struct kvc_table {
	struct kvc_directory __rcu *directory;
	spinlock_t *lock;	/* the shard's */
	u32 capacity;
	union kvc_cell first[KVC_INLINE_CELLS];
};

void kvc_table_init(struct kvc_table *table, spinlock_t *lock);
int kvc_table_grow(struct kvc_table *table, struct page *page, struct kvc_retire *retire);
void kvc_table_shrink(struct kvc_table *table, u32 used, struct kvc_retire *retire);

static inline u32 kvc_table_capacity(const struct kvc_table *table)
{
	return READ_ONCE(table->capacity);
}

/* Half a page stays spare, so that a count that wavers does not resize each time. */
static inline bool kvc_table_too_large(const struct kvc_table *table, u32 used)
{
	return table->capacity > KVC_INLINE_CELLS &&
	       (used <= KVC_INLINE_CELLS / 2 ||
		table->capacity >= used + KVC_SEGMENT_CELLS * 3 / 2);
}

#define kvc_table_deref(table, pointer) \
	rcu_dereference_protected(pointer, lockdep_is_held((table)->lock))

static inline union kvc_cell *kvc_table_cell(struct kvc_table *table, u32 index)
{
	struct kvc_directory *directory;

	if (index < KVC_INLINE_CELLS)
		return &table->first[index];
	index -= KVC_INLINE_CELLS;
	directory = kvc_table_deref(table, table->directory);
	return kvc_table_deref(table, directory->segments[index / KVC_SEGMENT_CELLS]) +
	       index % KVC_SEGMENT_CELLS;
}

/* A cell that is gone reads as zero. */
static inline const union kvc_cell *kvc_table_cell_rcu(struct kvc_table *table, u32 index)
{
	static const union kvc_cell gone;
	struct kvc_directory *directory;
	union kvc_cell *segment;

	kvc_assert_reading();
	if (index < KVC_INLINE_CELLS)
		return &table->first[index];
	index -= KVC_INLINE_CELLS;
	directory = rcu_dereference(table->directory);
	if (unlikely(!directory || index / KVC_SEGMENT_CELLS >= directory->len))
		return &gone;
	segment = rcu_dereference(directory->segments[index / KVC_SEGMENT_CELLS]);
	return likely(segment) ? segment + index % KVC_SEGMENT_CELLS : &gone;
}

#endif
