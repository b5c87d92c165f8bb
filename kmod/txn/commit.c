// SPDX-License-Identifier: GPL-2.0-only
/*
 * The commit.
 *
 * A transaction reads its keys and builds its entries with no lock held, so another writer may
 * have got in between. The commit locks the shards of those keys, and checks that each still
 * has the version and deadline that were seen. If one has not, it returns -EAGAIN, and nothing
 * has changed. Otherwise it links the new entries and retires the old ones. That step must not
 * fail halfway, so it allocates nothing: if a heap has no room for a new deadline, the commit
 * first unlocks, grows the heap, and starts again.
 *
 * The locks are held for a time that grows with the number of keys, which KVCACHE_BATCH_MAX
 * bounds. Only keys that have a slot are checked, so COUNT and RANDOMKEY are not isolated.
 */
#include "txn/commit.h"

/* What the commit has to lock and to have ready. */
struct plan {
	unsigned long shards;
	u64 earliest_ms;		/* the nearest deadline of its keys */
	u16 new_deadlines[KVC_SHARDS];	/* the most that it adds to each heap */
};

static void make_plan(struct kvc_txn *txn, struct plan *plan)
{
	*plan = (struct plan){ txn->flushes ? KVC_ALL_SHARDS : 0, KVC_NEVER };
	kvc_for_each_slot(slot, txn) {
		plan->shards |= BIT(slot->shard->id);
		plan->earliest_ms = min(plan->earliest_ms, slot->view.deadline_ms);
		if (slot->view.deadline_ms != KVC_NEVER &&
		    (slot->before.deadline_ms == KVC_NEVER || slot->unchecked ||
		     slot->overwritten || txn->flushes))
			plan->new_deadlines[slot->shard->id]++;
	}
}

static bool is_as_seen(struct kvc_txn *txn, struct kvc_slot *slot)
{
	struct kvc_link *link = kvc_shard_find(slot->shard, &slot->copy.key, &txn->now);
	struct kvc_entry *entry = link ? kvc_shard_at(slot->shard, link) : NULL;

	if (!entry || slot->overwritten)
		return !entry == !slot->before.version;
	return kvc_entry_version(entry) == slot->before.version &&
	       kvc_entry_deadline(entry) == slot->before.deadline_ms;
}

static bool is_valid(struct kvc_txn *txn, struct kvc_slot *slot)
{
	struct kvc_shard *shard = slot->shard;

	/*
	 * An entry whose version dates from before a flush would be stale once linked. If this
	 * transaction flushes, that will set flushed_version to newest_version.
	 */
	if (slot->new_entry &&
	    slot->view.version <= (txn->flushes ? shard->newest_version : shard->flushed_version))
		return false;
	if (slot->lease && !kvc_leases_is_held(&shard->leases, &slot->copy.key, slot->lease))
		return false;
	return slot->unchecked || is_as_seen(txn, slot);
}

/*
 * Fails with EAGAIN after a conflict, or with ENOBUFS and a shard whose heap must grow. That
 * ENOBUFS never leaves this file.
 */
static int validate(struct kvc_txn *txn, const struct plan *plan, struct kvc_shard **full_heap)
{
	kvc_for_each_slot(slot, txn) {
		struct kvc_deadlines *heap = &slot->shard->deadlines;

		if (!is_valid(txn, slot))
			return -EAGAIN;
		if ((txn->flushes ? 0 : heap->len) + plan->new_deadlines[slot->shard->id] >
		    heap->table.capacity)
			*full_heap = slot->shard;
	}
	return *full_heap ? -ENOBUFS : 0;
}

static void touch(struct kvc_txn *txn, struct kvc_entry *entry, unsigned int times)
{
	while (times--)
		kvc_policy_touch(kvc_policy(txn->cache), entry, &txn->now);
}

static void apply_new_entry(struct kvc_txn *txn, struct kvc_slot *slot, struct kvc_link *link)
{
	const struct kvc_key *key = &slot->copy.key;
	struct kvc_entry *entry = slot->new_entry;
	struct kvc_shard *shard = slot->shard;

	if (slot->has_expiry)
		kvc_entry_expiry(entry)->deadline_ms = slot->view.deadline_ms;
	if (slot->renamed)
		kvc_entry_set_access(entry, slot->access);
	else if (link)
		kvc_entry_set_access(entry, kvc_entry_access(kvc_shard_at(shard, link)));
	else
		kvc_entry_set_access(entry, kvc_shard_new_access(shard, key->hash, &txn->now));
	touch(txn, entry, slot->touches);

	if (link)
		kvc_shard_replace(shard, link, entry, key->hash);
	else
		kvc_shard_insert(shard, entry, key->hash);
	slot->new_entry = NULL;
	if (slot->written)
		kvc_events_emit(&shard->keyspace->events, KVCACHE_EVENT_SET, key->bytes, key->len);
}

/*
 * Call before a stored entry is replaced or removed. Retiring its blob takes a step for each page,
 * which could be too long to hold the locks. A reference leaves that for release_old_blob().
 */
static void hold_old_blob(struct kvc_slot *slot, struct kvc_blob blob)
{
	slot->old_blob = blob;
	WARN_ON_ONCE(!kvc_blob_try_get(blob));
	/* Another writer may have copied the key since the new entry was built from it. */
	if (slot->new_entry && slot->spared && kvc_blob_was_copied(blob))
		kvc_blob_mark_copied(kvc_entry_blob(slot->new_entry));
}

static void prepare_blob(struct kvc_slot *slot, struct kvc_link *link)
{
	struct kvc_blob blob = kvc_entry_blob(kvc_shard_at(slot->shard, link));

	if (likely(!blob.nr_pages))
		return;
	/* Compaction may have given the source of a COPY another root than the one it marked. */
	if (slot->copied && slot->spared)
		kvc_blob_mark_copied(blob);
	if (slot->replaced)
		hold_old_blob(slot, blob);
}

/* After the flush these entries are stale, and finding one retires it. */
static void prepare_flushed_blobs(struct kvc_txn *txn)
{
	kvc_for_each_slot(slot, txn) {
		struct kvc_link *link = kvc_shard_find(slot->shard, &slot->copy.key, &txn->now);

		if (link)
			hold_old_blob(slot, kvc_entry_blob(kvc_shard_at(slot->shard, link)));
	}
}

static void apply_slot(struct kvc_txn *txn, struct kvc_slot *slot)
{
	struct kvc_shard *shard = slot->shard;
	struct kvc_link *link = kvc_shard_find(shard, &slot->copy.key, &txn->now);

	if (link)
		prepare_blob(slot, link);
	if (slot->new_entry) {
		apply_new_entry(txn, slot, link);
	} else if (link && !kvc_slot_exists(slot)) {
		kvc_shard_remove(shard, link, KVCACHE_EVENT_DELETED);
	} else if (link) {
		struct kvc_entry *entry = kvc_shard_at(shard, link);

		if (slot->view.deadline_ms != slot->before.deadline_ms)
			kvc_shard_set_deadline(shard, entry, slot->view.deadline_ms);
		touch(txn, entry, slot->touches);
	}
	if (slot->written)
		kvc_leases_cancel(&shard->leases, &slot->copy.key);
}

static void release_old_blob(struct kvc_txn *txn, struct kvc_slot *slot)
{
	if (likely(!slot->old_blob.nr_pages))
		return;
	kvc_blob_put(slot->old_blob, &txn->cache->retire);
	cond_resched();
}

static void apply(struct kvc_txn *txn, const struct plan *plan)
{
	struct kvc_keyspace *keyspace = &txn->cache->keyspace;
	/* A change to one key is a single store, so only a larger one need hold off lookups. */
	bool compound = txn->flushes || txn->slots != txn->last;

	if (compound)
		kvc_keyspace_begin(keyspace, plan->shards);
	if (txn->flushes) {
		prepare_flushed_blobs(txn);
		kvc_for_each_shard(shard, keyspace)
			kvc_shard_flush(shard);
		kvc_events_emit(&keyspace->events, KVCACHE_EVENT_FLUSHED, "", 0);
	}
	kvc_for_each_slot(slot, txn)
		apply_slot(txn, slot);
	if (compound)
		kvc_keyspace_end(keyspace, plan->shards);
}

static int try_commit(struct kvc_txn *txn, const struct plan *plan, struct kvc_shard **full_heap)
{
	int err;

	*full_heap = NULL;
	kvc_keyspace_lock(&txn->cache->keyspace, plan->shards);
	err = validate(txn, plan, full_heap);
	if (!err && txn->changes)
		apply(txn, plan);
	kvc_keyspace_unlock(&txn->cache->keyspace, plan->shards);
	return err;
}

/* After a failure, cycling the locks makes the heaps give back the pages that were added. */
static int grow_and_commit(struct kvc_txn *txn, const struct plan *plan,
			   struct kvc_shard *full_heap)
{
	atomic_t *heaps_growing = &txn->cache->keyspace.heaps_growing;
	int err;

	atomic_inc(heaps_growing);
	do {
		err = kvc_room_grow_heap(txn->cache, &txn->claim, full_heap, &txn->now) ?:
		      try_commit(txn, plan, &full_heap);
	} while (err == -ENOBUFS);
	atomic_dec(heaps_growing);
	if (err)
		kvc_keyspace_cycle_locks(&txn->cache->keyspace);
	return err;
}

static int lock_and_commit(struct kvc_txn *txn)
{
	struct kvcache *cache = txn->cache;
	struct kvc_shard *full_heap;
	struct plan plan;
	int err;

	make_plan(txn, &plan);
	err = try_commit(txn, &plan, &full_heap);
	if (unlikely(err == -ENOBUFS))
		err = grow_and_commit(txn, &plan, full_heap);
	if (err || !txn->changes)
		return err;

	if (txn->flushes)
		kvc_retire_queue_cleanup(&cache->retire);
	if (plan.earliest_ms != KVC_NEVER)
		kvc_expire_notice(cache, plan.earliest_ms);
	kvc_for_each_slot(slot, txn) {
		release_old_blob(txn, slot);
		if (kvc_slot_exists(slot) && slot->written)
			kvc_room_grow_index(cache, slot->shard);
	}
	return 0;
}

static void touch_unlocked(struct kvc_txn *txn, struct kvc_slot *slot)
{
	struct kvc_entry *entry;
	atomic_t *reader;
	u64 deadline_ms;

	reader = kvc_read_lock();
	entry = kvc_shard_lookup(slot->shard, &slot->copy.key, &deadline_ms);
	if (entry)
		touch(txn, entry, slot->touches);
	kvc_read_unlock(reader);
}

static int commit_reads(struct kvc_txn *txn)
{
	/* A single key was read at one instant, so there is nothing to check. */
	int err = txn->slots != txn->last || txn->tests_lease ? lock_and_commit(txn) : 0;

	kvc_for_each_slot(slot, txn)
		if (!err && slot->touches)
			touch_unlocked(txn, slot);
	return err;
}

/* Adds to a rehearsal's forecast the pages that heaps would need for its new deadlines alone. */
void kvc_commit_rehearse(struct kvc_txn *txn)
{
	struct kvc_demand demand = { .credit_bytes = txn->forecast->peak_bytes -
						     txn->forecast->need_bytes };
	struct plan plan;

	make_plan(txn, &plan);
	for (unsigned int id = 0; id < KVC_SHARDS; id++)
		if (plan.new_deadlines[id] > KVC_INLINE_CELLS)
			demand.bytes += DIV_ROUND_UP(plan.new_deadlines[id], KVC_SEGMENT_CELLS) *
					PAGE_SIZE;
	if (demand.bytes)
		kvc_forecast_add(txn->forecast, &txn->claim, &demand);
}

int kvc_commit(struct kvc_txn *txn, const struct kvc_retry *retry)
{
	int err;

	if (txn->changes)
		err = kvc_retry_await_turn(&txn->cache->turn, retry) ?: lock_and_commit(txn);
	else
		err = commit_reads(txn);
	if (!err && (txn->hits || txn->misses)) {
		kvc_stats_add(&txn->cache->stats, keyspace_hits, txn->hits);
		kvc_stats_add(&txn->cache->stats, keyspace_misses, txn->misses);
	}
	return err;
}
