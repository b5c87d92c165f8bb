/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A shard holds a sixteenth of the keys, so that writers seldom meet on one lock. Only
 * shard.c links, replaces or unlinks an entry.
 *
 * @lock covers every change to the shard and its entries, except to access words.
 * Nothing allocates or touches user memory under it. More than one shard's lock is taken
 * only by kvc_keyspace_lock().
 *
 * Lookups take kvc_read_lock() alone. @seq is odd during a change that they must see whole
 * or not at all: a resize, a flush or an atomic batch. They then try again.
 *
 * A flush must be quick however many keys there are, so it only sets @flushed_version.
 * Entries up to that version are stale: they are no longer keys, and are not in @deadlines,
 * but stay in their buckets until kvc_shard_sweep() or a writer comes to them. An entry
 * that is stale or past its deadline is called dead.
 */
#ifndef KVC_SHARD_H
#define KVC_SHARD_H

#include <linux/seqlock.h>
#include <linux/sizes.h>

#include "keyspace/deadlines.h"
#include "keyspace/ghosts.h"
#include "keyspace/index.h"
#include "keyspace/leases.h"

/* Removing a value takes time for each page, so a job unlocks once it has removed this much. */
#define KVC_STEP_BYTES SZ_256K

/*
 * The index gets another page only when it has this many more keys than buckets. That
 * spares a small cache a page for each shard.
 */
#define KVC_KEYS_PAST_CAPACITY 64

struct kvc_keyspace;

struct kvc_shard {
	seqcount_spinlock_t seq;
	u64 flushed_version;
	struct kvc_keyspace *keyspace;
	unsigned int id;
	struct kvc_index index;

	spinlock_t lock ____cacheline_aligned;	/* see above */
	atomic64_t versions;	/* the last one given out; needs no lock */
	u64 newest_version;	/* the highest of any entry that was ever linked */
	u64 expired_ms;		/* the latest deadline of a key that was removed as expired */
	u32 nr_keys;
	u32 nr_stale;
	u32 nr_expected;	/* see kvc_shard_expect() */
	u32 insertions;		/* see count_insertion() */
	u32 sweep_bucket;	/* where the last sweep stopped */
	u64 volatile_bytes;	/* the cost of the entries in @deadlines */
	struct kvc_leases leases;
	struct kvc_deadlines deadlines;
	struct kvc_ghosts ghosts;
};

void kvc_shard_init(struct kvc_shard *shard, unsigned int id, struct kvc_keyspace *keyspace);
void kvc_shard_update_tables(struct kvc_shard *shard);
struct kvc_link *kvc_shard_find(struct kvc_shard *shard, const struct kvc_key *key,
				struct kvc_now *now);
struct kvc_entry *kvc_shard_entry(struct kvc_shard *shard, const struct kvc_key *key, u64 version);
struct kvc_link *kvc_shard_link_of(struct kvc_shard *shard, const struct kvc_entry *entry,
				   u64 hash);
void kvc_shard_insert(struct kvc_shard *shard, struct kvc_entry *entry, u64 hash);
void kvc_shard_replace(struct kvc_shard *shard, struct kvc_link *link, struct kvc_entry *entry,
		       u64 hash);
void kvc_shard_unlink(struct kvc_shard *shard, struct kvc_link *link, u32 event);
void kvc_shard_unlink_dead(struct kvc_shard *shard, struct kvc_link *link);
u32 kvc_shard_remove(struct kvc_shard *shard, struct kvc_link *link, u32 event);
u32 kvc_shard_remove_if_dead(struct kvc_shard *shard, struct kvc_link *link, struct kvc_now *now);
u32 kvc_shard_evict(struct kvc_shard *shard, struct kvc_link *link, struct kvc_now *now);
void kvc_shard_set_deadline(struct kvc_shard *shard, struct kvc_entry *entry, u64 deadline_ms);
u64 kvc_shard_new_access(struct kvc_shard *shard, u64 hash, struct kvc_now *now);
bool kvc_shard_relocate(struct kvc_shard *shard, u64 hash, void *from, void *to, u32 cost);
void kvc_shard_flush(struct kvc_shard *shard);
size_t kvc_shard_sweep(struct kvc_shard *shard);

static inline void kvc_shard_lock(struct kvc_shard *shard)
	__acquires(&shard->lock)
{
	spin_lock(&shard->lock);
}

/* Buckets are split and merged only here, so a link stays valid while the lock is held. */
static inline void kvc_shard_unlock(struct kvc_shard *shard)
	__releases(&shard->lock)
{
	kvc_shard_update_tables(shard);
	spin_unlock(&shard->lock);
}

static inline struct kvc_entry *kvc_shard_at(struct kvc_shard *shard, struct kvc_link *link)
{
	return kvc_index_at(&shard->index, link);
}

#define kvc_shard_for_each(entry, shard, head)					\
	for (struct kvc_entry *entry = kvc_shard_at(shard, head); entry;	\
	     entry = kvc_shard_at(shard, &entry->next))

/* Has the index keep buckets for @nr_keys more keys, which a commit will add, or for fewer. */
static inline void kvc_shard_expect(struct kvc_shard *shard, int nr_keys)
{
	lockdep_assert_held(&shard->lock);
	WRITE_ONCE(shard->nr_expected, shard->nr_expected + nr_keys);
}

/* Returns the index's table or the ghosts' if it needs another page, or NULL. Needs no lock. */
static inline struct kvc_table *kvc_shard_table_to_grow(struct kvc_shard *shard)
{
	if (READ_ONCE(shard->nr_keys) + READ_ONCE(shard->nr_expected) >=
	    kvc_table_capacity(&shard->index.table) + KVC_KEYS_PAST_CAPACITY)
		return &shard->index.table;
	if (READ_ONCE(shard->ghosts.wanted) &&
	    kvc_index_size(&shard->index) > kvc_table_capacity(&shard->ghosts.table))
		return &shard->ghosts.table;
	return NULL;
}

static inline u64 kvc_shard_new_version(struct kvc_shard *shard)
{
	return atomic64_inc_return(&shard->versions);
}

static inline bool kvc_shard_is_stale(const struct kvc_shard *shard, const struct kvc_entry *entry)
{
	return kvc_entry_version(entry) <= READ_ONCE(shard->flushed_version);
}

static __always_inline bool kvc_shard_is_dead(const struct kvc_shard *shard,
					      const struct kvc_entry *entry, struct kvc_now *now)
{
	return kvc_shard_is_stale(shard, entry) || kvc_is_due(kvc_entry_deadline(entry), now);
}

/*
 * Returns the key's entry with its deadline, or NULL. The entry may have expired: that is
 * for the caller to check. Needs kvc_read_lock().
 */
static __always_inline struct kvc_entry *
kvc_shard_lookup(struct kvc_shard *shard, const struct kvc_key *key, u64 *deadline_ms)
{
	for (;;) {
		unsigned int seq = read_seqcount_begin(&shard->seq);
		struct kvc_entry *entry;

		kvc_index_for_each_rcu(entry, &shard->index,
				       kvc_index_bucket(&shard->index, key->hash))
			if (kvc_entry_has_key(entry, key))
				break;
		if (unlikely(kvc_link_is_broken(entry)))
			continue;
		if (entry && unlikely(kvc_shard_is_stale(shard, entry)))
			entry = NULL;
		if (entry)
			*deadline_ms = kvc_entry_deadline(entry);
		if (likely(!read_seqcount_retry(&shard->seq, seq)))
			return entry;
	}
}

#endif
