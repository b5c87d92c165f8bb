/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sixteenth of the keys, and the only code that links, replaces or unlinks an
 * entry.
 *
 * @lock covers every change to the shard and its entries, but for access words.
 * Nothing allocates or touches user memory under it. More than one shard's lock
 * is taken only by kvc_keyspace_lock().
 *
 * Lookups take rcu_read_lock() alone. @seq is odd while a change is under way
 * that they must see whole or not at all: a resize, a flush, an atomic batch.
 *
 * A flush only raises @floor. Entries with a version at or below it are stale:
 * no longer keys, and not in @deadlines, but linked until they are swept.
 */
#ifndef KVC_SHARD_H
#define KVC_SHARD_H

#include <linux/seqlock.h>

#include "base/stats.h"
#include "keyspace/deadlines.h"
#include "keyspace/events.h"
#include "keyspace/ghosts.h"
#include "keyspace/index.h"
#include "keyspace/leases.h"

/* What a cache's shards have in common. */
struct kvc_commons {
	siphash_key_t secret;
	const char *name;
	struct kvc_retire *retire;
	struct kvc_stats *stats;
	struct kvc_events events;
	struct kvc_policy policy;
	unsigned long stale_shards;	/* a bit for each that has stale entries */
	atomic_t heaps_growing;		/* while nonzero, no heap gives back its spare room */

	/* Each shard's nearest deadline, side by side because they are read together. */
	u64 earliest_ms[KVC_SHARDS] ____cacheline_aligned;
	atomic_t nr_leases ____cacheline_aligned;
};

struct kvc_shard {
	seqcount_spinlock_t seq;
	u64 floor;
	struct kvc_commons *commons;
	unsigned int id;
	struct kvc_index index;

	spinlock_t lock ____cacheline_aligned;	/* see above */
	atomic64_t versions;	/* the last one given out */
	u64 newest;		/* the highest one ever linked */
	u32 nr_keys;
	u32 nr_stale;
	u32 sweep_bucket;
	u64 volatile_bytes;	/* the cost of the entries in @deadlines */
	struct kvc_leases leases;
	struct kvc_deadlines deadlines;
	struct kvc_ghosts ghosts;
};

void kvc_shard_init(struct kvc_shard *shard, unsigned int id, struct kvc_commons *commons);
void kvc_shard_settle(struct kvc_shard *shard);
struct kvc_table *kvc_shard_cramped_table(struct kvc_shard *shard);
struct kvc_link *kvc_shard_find(struct kvc_shard *shard, const struct kvc_key *key,
				struct kvc_now *now);
struct kvc_link *kvc_shard_link_of(struct kvc_shard *shard, const struct kvc_entry *entry,
				   u64 hash);
void kvc_shard_insert(struct kvc_shard *shard, struct kvc_entry *entry, u64 hash);
void kvc_shard_replace(struct kvc_shard *shard, struct kvc_link *link, struct kvc_entry *entry,
		       u64 hash);
u32 kvc_shard_remove(struct kvc_shard *shard, struct kvc_link *link, u32 event);
u32 kvc_shard_remove_if_dead(struct kvc_shard *shard, struct kvc_link *link, struct kvc_now *now);
u32 kvc_shard_evict(struct kvc_shard *shard, struct kvc_link *link, struct kvc_now *now);
void kvc_shard_set_deadline(struct kvc_shard *shard, struct kvc_entry *entry, u64 deadline_ms);
u64 kvc_shard_admit(struct kvc_shard *shard, u64 hash, struct kvc_now *now);
bool kvc_shard_relocate(struct kvc_shard *shard, u64 hash, void *from, void *to, u32 cost);
void kvc_shard_flush(struct kvc_shard *shard);
size_t kvc_shard_sweep(struct kvc_shard *shard);

static inline void kvc_shard_lock(struct kvc_shard *shard)
	__acquires(&shard->lock)
{
	spin_lock(&shard->lock);
}

/* The tables are resized only here, so a link stays valid while the lock is held. */
static inline void kvc_shard_unlock(struct kvc_shard *shard)
	__releases(&shard->lock)
{
	kvc_shard_settle(shard);
	spin_unlock(&shard->lock);
}

static inline struct kvc_entry *kvc_shard_at(struct kvc_shard *shard, struct kvc_link *link)
{
	return kvc_index_at(&shard->index, link);
}

#define kvc_shard_for_each(entry, shard, head)					\
	for (struct kvc_entry *entry = kvc_shard_at(shard, head); entry;	\
	     entry = kvc_shard_at(shard, &entry->next))

static inline u64 kvc_shard_new_version(struct kvc_shard *shard)
{
	return atomic64_inc_return(&shard->versions);
}

static inline bool kvc_shard_is_stale(const struct kvc_shard *shard, const struct kvc_entry *entry)
{
	return kvc_entry_version(entry) <= READ_ONCE(shard->floor);
}

/* Returns the key's entry, which may be past *@deadline_ms, or NULL. Needs rcu_read_lock(). */
static __always_inline struct kvc_entry *
kvc_shard_lookup(struct kvc_shard *shard, const struct kvc_key *key, u64 *deadline_ms)
{
	struct kvc_entry *entry;
	unsigned int seq;

	do {
		seq = read_seqcount_begin(&shard->seq);
		kvc_index_for_each_rcu(entry, &shard->index,
				       kvc_index_bucket(&shard->index, key->hash)) {
			if (!kvc_entry_has_key(entry, key))
				continue;
			*deadline_ms = kvc_entry_deadline(entry);
			if (kvc_shard_is_stale(shard, entry))
				entry = NULL;
			break;
		}
	} while (read_seqcount_retry(&shard->seq, seq) || kvc_link_is_broken(entry));
	return entry;
}

#endif
