// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bitrev.h>

#include "keyspace/index.h"

static void set_size(struct kvc_index *index, u32 nr_buckets)
{
	WRITE_ONCE(index->nr_buckets, nr_buckets);
	WRITE_ONCE(index->mask, kvc_index_mask(nr_buckets));
}

void kvc_index_init(struct kvc_index *index, spinlock_t *lock)
{
	kvc_table_init(&index->table, lock);
	set_size(index, 1);
}

/* The bucket that @bucket was split from. */
static u32 parent_of(u32 bucket)
{
	return bucket & (kvc_index_mask(bucket) >> 1);
}

/* Adds a bucket, for which the table has room. Returns the one that it came from. */
u32 kvc_index_split(struct kvc_index *index, const siphash_key_t *secret)
{
	u32 child = index->nr_buckets;
	struct kvc_link *link = kvc_index_head(index, parent_of(child));
	struct kvc_link *tail = kvc_index_head(index, child);
	struct kvc_entry *entry;

	set_size(index, child + 1);
	while ((entry = kvc_index_at(index, link))) {
		if (kvc_index_bucket(index, kvc_entry_hash(entry, secret)) == child) {
			kvc_index_unlink(index, link);
			kvc_index_link(tail, entry, NULL);
			tail = &entry->next;
		} else {
			link = &entry->next;
		}
	}
	return parent_of(child);
}

/* Removes the last bucket. */
void kvc_index_merge(struct kvc_index *index)
{
	u32 child = index->nr_buckets - 1;
	struct kvc_link *head = kvc_index_head(index, child);
	struct kvc_link *tail = kvc_index_head(index, parent_of(child));

	while (kvc_index_at(index, tail))
		tail = &kvc_index_at(index, tail)->next;
	rcu_assign_pointer(tail->to, kvc_index_at(index, head));
	RCU_INIT_POINTER(head->to, NULL);
	set_size(index, child);
}

/*
 * Finds the bucket that holds @position, and returns the first position past that bucket,
 * which is 2^32 after the last one. ops/scan.c says what a position is.
 */
u64 kvc_index_scan_step(const struct kvc_index *index, u32 position, u32 *bucket)
{
	u32 bits = bitrev32(position);
	u32 mask = index->mask;

	lockdep_assert_held(index->table.lock);
	*bucket = kvc_bucket_of(index, bits);
	/* A bucket that is not yet split is chosen by one bit fewer, so its range is double. */
	if ((*bucket | (mask ^ mask >> 1)) >= index->nr_buckets)
		mask >>= 1;
	return (u64)(position | ~bitrev32(mask)) + 1;
}
