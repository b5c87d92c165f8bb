/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A shard's hash table: buckets with chains of entries, which readers walk under kvc_read_lock().
 *
 * It is resized by linear hashing. To grow, one bucket is split in two, and to shrink,
 * the last is merged into the one that it came from. So no write pays for a rehash.
 *
 * To save memory, a retired entry's link is reused at once for the retire list. A
 * reader that stands on that entry finds KVC_CHUNK_GONE in the link, and must start
 * again. So must one that overlapped a split or a merge, as the shard's seqcount shows.
 */
#ifndef KVC_INDEX_H
#define KVC_INDEX_H

#include <linux/siphash.h>

#include "keyspace/table.h"

struct kvc_index {
	u32 nr_buckets;
	u32 mask;		/* kvc_index_mask() of that, which each lookup needs */
	struct kvc_table table;
};

void kvc_index_init(struct kvc_index *index, spinlock_t *lock);
u32 kvc_index_split(struct kvc_index *index, const siphash_key_t *secret);
void kvc_index_merge(struct kvc_index *index);
u64 kvc_index_scan_step(const struct kvc_index *index, u32 position, u32 *bucket);

static inline u64 kvc_hash(const u8 *bytes, u32 len, const siphash_key_t *secret)
{
	return siphash(bytes, len, secret);
}

static inline u64 kvc_entry_hash(const struct kvc_entry *entry, const siphash_key_t *secret)
{
	return kvc_hash(kvc_entry_key(entry), kvc_entry_key_len(entry), secret);
}

static inline u32 kvc_index_size(const struct kvc_index *index)
{
	return READ_ONCE(index->nr_buckets);
}

/* The smallest mask of low bits that covers bucket @nr_buckets, which the next split makes. */
static inline u32 kvc_index_mask(u32 nr_buckets)
{
	return (2U << __fls(nr_buckets)) - 1;
}

/* A reader may get a mask and a size of different moments. The shard's seqcount then tells it. */
static inline u32 kvc_bucket_of(const struct kvc_index *index, u32 bits)
{
	u32 mask = READ_ONCE(index->mask);

	return (bits & mask) < kvc_index_size(index) ? bits & mask : bits & (mask >> 1);
}

static inline u32 kvc_index_bucket(const struct kvc_index *index, u64 hash)
{
	return kvc_bucket_of(index, kvc_hash_bucket_bits(hash));
}

static inline bool kvc_link_is_broken(const struct kvc_entry *entry)
{
	return (unsigned long)entry & KVC_CHUNK_GONE;
}

static inline struct kvc_entry *kvc_index_first_rcu(struct kvc_index *index, u32 bucket)
{
	return rcu_dereference(kvc_table_cell_rcu(&index->table, bucket)->bucket.to);
}

/* Ends with @entry NULL, or broken if the walk must start again. */
#define kvc_index_for_each_rcu(entry, index, bucket)		\
	for (entry = kvc_index_first_rcu(index, bucket);	\
	     entry && !kvc_link_is_broken(entry);		\
	     entry = rcu_dereference(entry->next.to))

static inline struct kvc_link *kvc_index_head(struct kvc_index *index, u32 bucket)
{
	return &kvc_table_cell(&index->table, bucket)->bucket;
}

static inline struct kvc_entry *kvc_index_at(struct kvc_index *index, struct kvc_link *link)
{
	return kvc_table_deref(&index->table, link->to);
}

/*
 * Puts @entry at @link, before @next. Both stores are releases: compaction finds an entry
 * by its first word, without the index, and takes a plain pointer there to mean that the
 * entry is complete. (A constant NULL is stored plainly, so pass one only for an entry
 * that has been in the index.)
 */
static inline void kvc_index_link(struct kvc_link *link, struct kvc_entry *entry,
				  struct kvc_entry *next)
{
	rcu_assign_pointer(entry->next.to, next);
	rcu_assign_pointer(link->to, entry);
}

static inline void kvc_index_unlink(struct kvc_index *index, struct kvc_link *link)
{
	rcu_assign_pointer(link->to, kvc_index_at(index, &kvc_index_at(index, link)->next));
}

#endif
