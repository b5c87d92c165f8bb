// SPDX-License-Identifier: GPL-2.0-only
#include "base/trace.h"
#include "keyspace/shard.h"

/* Chains may grow a little first, which spares a small cache a page for each shard. */
#define KEYS_PAST_CAPACITY	64
#define SWEEP_BUCKETS		16

void kvc_shard_init(struct kvc_shard *shard, unsigned int id, struct kvc_commons *commons)
{
	spin_lock_init(&shard->lock);
	seqcount_spinlock_init(&shard->seq, &shard->lock);
	shard->id = id;
	shard->commons = commons;
	shard->leases.lock = &shard->lock;
	shard->leases.total = &commons->nr_leases;
	kvc_index_init(&shard->index, &shard->lock);
	kvc_table_init(&shard->deadlines.table, &shard->lock);
	kvc_table_init(&shard->ghosts.table, &shard->lock);
	commons->earliest_ms[id] = KVC_NEVER;
}

static bool wants_split(const struct kvc_shard *shard)
{
	return shard->nr_keys + shard->nr_stale > shard->index.nr_buckets &&
	       shard->index.nr_buckets < shard->index.table.capacity;
}

static bool wants_merge(const struct kvc_shard *shard)
{
	return shard->nr_keys + shard->nr_stale < shard->index.nr_buckets / 2;
}

static void resize_index(struct kvc_shard *shard)
{
	write_seqcount_begin(&shard->seq);
	while (wants_split(shard)) {
		u32 parent = kvc_index_split(&shard->index, &shard->commons->secret);

		kvc_ghosts_split(&shard->ghosts, parent, shard->index.nr_buckets - 1);
	}
	while (wants_merge(shard))
		kvc_index_merge(&shard->index);
	write_seqcount_end(&shard->seq);
}

static void trim(struct kvc_shard *shard, struct kvc_table *table, u32 used)
{
	if (unlikely(kvc_table_too_large(table, used)))
		kvc_table_shrink(table, used, shard->commons->retire);
}

/* Fits the tables to the keys, and publishes the nearest deadline. Never allocates. */
void kvc_shard_settle(struct kvc_shard *shard)
{
	struct kvc_commons *commons = shard->commons;
	u64 earliest_ms = kvc_deadlines_earliest(&shard->deadlines);

	lockdep_assert_held(&shard->lock);
	if (wants_split(shard) || wants_merge(shard))
		resize_index(shard);
	trim(shard, &shard->index.table, shard->index.nr_buckets);
	trim(shard, &shard->ghosts.table, shard->ghosts.wanted ? shard->index.nr_buckets : 0);
	if (!atomic_read(&commons->heaps_growing))
		trim(shard, &shard->deadlines.table, shard->deadlines.len);
	if (commons->earliest_ms[shard->id] != earliest_ms)
		WRITE_ONCE(commons->earliest_ms[shard->id], earliest_ms);
}

/* Returns a table that would do better with another page, or NULL. Needs no lock. */
struct kvc_table *kvc_shard_cramped_table(struct kvc_shard *shard)
{
	if (READ_ONCE(shard->nr_keys) >=
	    kvc_table_capacity(&shard->index.table) + KEYS_PAST_CAPACITY)
		return &shard->index.table;
	if (READ_ONCE(shard->ghosts.wanted) &&
	    kvc_index_size(&shard->index) > kvc_table_capacity(&shard->ghosts.table))
		return &shard->ghosts.table;
	return NULL;
}

static struct kvc_link *head_for(struct kvc_shard *shard, u64 hash)
{
	lockdep_assert_held(&shard->lock);
	return kvc_index_head(&shard->index, kvc_index_bucket(&shard->index, hash));
}

/* Returns the link to the key's entry, or NULL. A dead one is removed. */
struct kvc_link *kvc_shard_find(struct kvc_shard *shard, const struct kvc_key *key,
				struct kvc_now *now)
{
	struct kvc_link *link = head_for(shard, key->hash);

	for (struct kvc_entry *entry; (entry = kvc_shard_at(shard, link)); link = &entry->next)
		if (kvc_entry_has_key(entry, key))
			return kvc_shard_remove_if_dead(shard, link, now) ? NULL : link;
	return NULL;
}

/* Returns NULL if @entry, which is only compared, is not linked. */
struct kvc_link *kvc_shard_link_of(struct kvc_shard *shard, const struct kvc_entry *entry, u64 hash)
{
	struct kvc_link *link = head_for(shard, hash);

	for (struct kvc_entry *at; (at = kvc_shard_at(shard, link)); link = &at->next)
		if (at == entry)
			return link;
	return NULL;
}

/* Moves a key's place in the heap from @old to @entry. Each is NULL if it has no deadline. */
static void track_deadline(struct kvc_shard *shard, struct kvc_entry *old, struct kvc_entry *entry)
{
	s64 bytes = 0;

	if (!old && !entry)
		return;
	if (!old)
		kvc_deadlines_add(&shard->deadlines, entry);
	else if (!entry)
		kvc_deadlines_remove(&shard->deadlines, old);
	else
		kvc_deadlines_replace(&shard->deadlines, old, entry);
	if (old)
		bytes -= kvc_entry_cost(old);
	if (entry)
		bytes += kvc_entry_cost(entry);
	WRITE_ONCE(shard->volatile_bytes, shard->volatile_bytes + bytes);
}

static struct kvc_entry *if_volatile(struct kvc_entry *entry)
{
	return kvc_entry_deadline(entry) == KVC_NEVER ? NULL : entry;
}

static void give_birth(struct kvc_shard *shard, struct kvc_link *link, struct kvc_entry *entry,
		       struct kvc_entry *next, u64 hash)
{
	shard->newest = max(shard->newest, kvc_entry_version(entry));
	kvc_entry_tag_pieces(entry, hash);
	kvc_index_link(link, entry, next);
}

/* Here and below, whoever adds a deadline has seen to it that the heap has room. */
void kvc_shard_insert(struct kvc_shard *shard, struct kvc_entry *entry, u64 hash)
{
	struct kvc_link *head = head_for(shard, hash);

	give_birth(shard, head, entry, kvc_shard_at(shard, head), hash);
	track_deadline(shard, NULL, if_volatile(entry));
	WRITE_ONCE(shard->nr_keys, shard->nr_keys + 1);
}

void kvc_shard_replace(struct kvc_shard *shard, struct kvc_link *link, struct kvc_entry *entry,
		       u64 hash)
{
	struct kvc_entry *old = kvc_shard_at(shard, link);

	give_birth(shard, link, entry, kvc_shard_at(shard, &old->next), hash);
	track_deadline(shard, if_volatile(old), if_volatile(entry));
	kvc_entry_retire(old, shard->commons->retire);
}

/* Only for an entry with room for a deadline. */
void kvc_shard_set_deadline(struct kvc_shard *shard, struct kvc_entry *entry, u64 deadline_ms)
{
	struct kvc_entry *old = if_volatile(entry);

	lockdep_assert_held(&shard->lock);
	WRITE_ONCE(kvc_entry_expiry(entry)->deadline_ms, deadline_ms);
	track_deadline(shard, old, if_volatile(entry));
}

static u32 unlink_and_retire(struct kvc_shard *shard, struct kvc_link *link)
{
	struct kvc_entry *entry = kvc_shard_at(shard, link);

	kvc_index_unlink(&shard->index, link);
	return kvc_entry_retire(entry, shard->commons->retire);
}

/* Removes a key for the reason that @event gives. Returns the bytes that this will free. */
u32 kvc_shard_remove(struct kvc_shard *shard, struct kvc_link *link, u32 event)
{
	struct kvc_entry *entry = kvc_shard_at(shard, link);
	struct kvc_commons *commons = shard->commons;
	u32 key_len = kvc_entry_key_len(entry);
	const u8 *key = kvc_entry_key(entry);
	u32 cost;

	if (event == KVCACHE_EVENT_EXPIRED) {
		kvc_stats_add(commons->stats, expired_keys, 1);
		trace_kvcache_expire(commons->name, key, key_len);
	} else if (event == KVCACHE_EVENT_EVICTED) {
		kvc_stats_add(commons->stats, evicted_keys, 1);
		trace_kvcache_evict(commons->name, key, key_len);
	}
	track_deadline(shard, if_volatile(entry), NULL);
	WRITE_ONCE(shard->nr_keys, shard->nr_keys - 1);

	/* A watcher must not hear of it and still find the key, so the event comes after. */
	rcu_read_lock();
	cost = unlink_and_retire(shard, link);
	kvc_events_emit(&commons->events, event, key, key_len);
	rcu_read_unlock();
	return cost;
}

static u32 remove_stale(struct kvc_shard *shard, struct kvc_link *link)
{
	if (!--shard->nr_stale)
		clear_bit(shard->id, &shard->commons->stale_shards);
	return unlink_and_retire(shard, link);
}

/* Removes the entry if it is stale or past its deadline. Returns the bytes, or 0. */
u32 kvc_shard_remove_if_dead(struct kvc_shard *shard, struct kvc_link *link, struct kvc_now *now)
{
	struct kvc_entry *entry = kvc_shard_at(shard, link);

	if (kvc_shard_is_stale(shard, entry))
		return remove_stale(shard, link);
	if (kvc_is_due(kvc_entry_deadline(entry), now))
		return kvc_shard_remove(shard, link, KVCACHE_EVENT_EXPIRED);
	return 0;
}

u32 kvc_shard_evict(struct kvc_shard *shard, struct kvc_link *link, struct kvc_now *now)
{
	struct kvc_entry *entry = kvc_shard_at(shard, link);
	struct kvc_commons *commons = shard->commons;
	u32 cost = kvc_shard_remove_if_dead(shard, link, now);

	if (cost)
		return cost;
	if (kvc_policy_scheme(&commons->policy) == KVC_SCHEME_ADAPTIVE) {
		u64 hash = kvc_entry_hash(entry, &commons->secret);

		kvc_ghosts_remember(&shard->ghosts, &commons->policy,
				    kvc_index_bucket(&shard->index, hash), hash,
				    kvc_entry_access(entry));
	}
	return kvc_shard_remove(shard, link, KVCACHE_EVENT_EVICTED);
}

/* Returns the access word for a key that is about to be inserted. */
u64 kvc_shard_admit(struct kvc_shard *shard, u64 hash, struct kvc_now *now)
{
	struct kvc_policy *policy = &shard->commons->policy;

	if (kvc_policy_scheme(policy) != KVC_SCHEME_ADAPTIVE)
		return kvc_policy_new_access(policy, now);
	return kvc_ghosts_admit(&shard->ghosts, policy, kvc_index_bucket(&shard->index, hash), hash,
				shard->nr_keys + 1);
}

static void relocate_head(struct kvc_shard *shard, struct kvc_link *link, struct kvc_entry *to)
{
	struct kvc_entry *from = kvc_shard_at(shard, link);

	kvc_entry_copy_head(to, from);
	if (if_volatile(from) && !kvc_shard_is_stale(shard, from))
		kvc_deadlines_replace(&shard->deadlines, from, to);
	kvc_index_link(link, to, kvc_shard_at(shard, &from->next));
}

/*
 * Copies the chunk @from to the unborn chunk @to, of the same class, and retires
 * it. Returns false unless it is the head or a piece of an entry in @hash's bucket.
 */
bool kvc_shard_relocate(struct kvc_shard *shard, u64 hash, void *from, void *to, u32 cost)
{
	struct kvc_retire *retire = shard->commons->retire;
	struct kvc_link *link = head_for(shard, hash);

	for (struct kvc_entry *entry; (entry = kvc_shard_at(shard, link)); link = &entry->next) {
		if (entry == from)
			relocate_head(shard, link, to);
		else if (!kvc_entry_move_piece(entry, from, to))
			continue;
		kvc_budget_add_live(retire->store->budget, cost);
		kvc_retire_chunk(retire, from, cost);
		return true;
	}
	return false;
}

/* Ends every key at once. The caller has made @seq odd. */
void kvc_shard_flush(struct kvc_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	WRITE_ONCE(shard->floor, shard->newest);
	shard->nr_stale += shard->nr_keys;
	if (shard->nr_stale)
		set_bit(shard->id, &shard->commons->stale_shards);
	shard->sweep_bucket = 0;
	WRITE_ONCE(shard->nr_keys, 0);
	WRITE_ONCE(shard->deadlines.len, 0);
	WRITE_ONCE(shard->volatile_bytes, 0);
	WRITE_ONCE(shard->ghosts.wanted, false);
	kvc_leases_end_if(&shard->leases, NULL, NULL);
}

/*
 * Removes the stale entries of a few buckets, and returns their cost. It goes
 * down, the way that merges move entries, and round again for any that a split
 * moved up.
 */
size_t kvc_shard_sweep(struct kvc_shard *shard)
{
	size_t bytes = 0;

	lockdep_assert_held(&shard->lock);
	for (int i = 0; i < SWEEP_BUCKETS && shard->nr_stale; i++) {
		struct kvc_entry *entry;
		struct kvc_link *link;

		shard->sweep_bucket = min(shard->sweep_bucket - 1, shard->index.nr_buckets - 1);
		link = kvc_index_head(&shard->index, shard->sweep_bucket);
		while ((entry = kvc_shard_at(shard, link))) {
			if (kvc_shard_is_stale(shard, entry))
				bytes += remove_stale(shard, link);
			else
				link = &entry->next;
		}
	}
	return bytes;
}
