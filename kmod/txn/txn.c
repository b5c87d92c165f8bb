// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sizes.h>

#include "reclaim/room.h"
#include "txn/txn.h"

/* Worth a grace period of its finder's time when dead, and a shared counter when written. */
#define LARGE_VALUE SZ_256K

void kvc_txn_start(struct kvc_txn *txn, struct kvcache *cache)
{
	memset(txn, 0, offsetof(struct kvc_txn, first));
	txn->cache = cache;
}

/*
 * Two large writes that fit only singly must not evict every key before one of
 * them fails, so each says how much it is building. Returns the others' sum.
 */
static s64 announce(struct kvc_txn *txn, s64 bytes)
{
	s64 change = bytes - txn->building_bytes;

	txn->building_bytes = bytes;
	return atomic_long_add_return(change, &txn->cache->building_bytes) - bytes;
}

static void unbuild(struct kvc_txn *txn, u32 bytes)
{
	txn->built_bytes -= bytes;
	if (txn->building_bytes > txn->built_bytes)
		announce(txn, txn->built_bytes);
}

/* A blob of the transaction's own counts once, until its last entry or snapshot goes. */
static void drop_unborn(struct kvc_txn *txn, struct kvc_slot *slot)
{
	u32 retired_bytes;

	if (!slot->unborn)
		return;
	retired_bytes = kvc_entry_retire(slot->unborn, &txn->cache->retire);
	slot->unborn = NULL;
	unbuild(txn, slot->own_blob ? retired_bytes : slot->built_bytes);
}

static void free_slot(struct kvc_txn *txn, struct kvc_slot *slot)
{
	if (slot != &txn->first)
		kfree(slot);
}

/* Discards whatever was not committed. */
void kvc_txn_finish(struct kvc_txn *txn)
{
	for (struct kvc_slot *slot = txn->slots, *next; slot; slot = next) {
		next = slot->next;
		drop_unborn(txn, slot);
		kvc_userkey_release(&slot->copy);
		free_slot(txn, slot);
	}
	if (txn->building_bytes)
		announce(txn, 0);
}

static void see_entry(struct kvc_slot *slot, const struct kvc_entry *entry, u64 deadline_ms)
{
	slot->view = (struct kvc_view){ kvc_entry_version(entry), deadline_ms,
					kvc_entry_value_len(entry) };
	slot->cost = kvc_entry_cost(entry);
	slot->has_expiry = kvc_entry_has_expiry(entry);
}

/*
 * A key counts as dead only once it has been removed, under the lock. Otherwise
 * one caller could miss it, and another, whose clock was read earlier, revive it.
 */
static void observe(struct kvc_txn *txn, struct kvc_slot *slot)
{
	struct kvcache *cache = txn->cache;
	u64 boot_ms = txn->now.boot_ms;
	struct kvc_entry *entry;
	u64 deadline_ms;

	for (;;) {
		slot->view = KVC_ABSENT;
		rcu_read_lock();
		entry = kvc_shard_lookup(slot->shard, &slot->copy.key, &deadline_ms);
		if (entry) {
			see_entry(slot, entry, deadline_ms);
			slot->access = kvc_entry_access(entry);
		}
		rcu_read_unlock();
		if (!kvc_is_due(slot->view.deadline_ms, &txn->now))
			return;

		kvc_shard_lock(slot->shard);
		kvc_shard_find(slot->shard, &slot->copy.key, &txn->now);
		kvc_shard_unlock(slot->shard);
		slot->cost = 0;
		if (slot->view.value_len >= LARGE_VALUE &&
		    !kvc_config_get(&cache->config, KVC_SET_LAZYFREE))
			kvc_retire_flush(&cache->retire, NULL);
		/* By a reading made for the dead key, its successor would outlive its TTL. */
		txn->now.boot_ms = boot_ms;
	}
}

static int compare_key(const void *wanted, const struct rb_node *node)
{
	const struct kvc_key *a = wanted, *b = &rb_entry(node, struct kvc_slot, node)->copy.key;

	if (a->hash != b->hash)
		return a->hash < b->hash ? -1 : 1;
	return a->len != b->len ? (int)a->len - (int)b->len : memcmp(a->bytes, b->bytes, a->len);
}

static int compare_slots(struct rb_node *node, const struct rb_node *other)
{
	return compare_key(&rb_entry(node, struct kvc_slot, node)->copy.key, other);
}

/* Returns NULL if the transaction has not met the key. */
struct kvc_slot *kvc_txn_find(struct kvc_txn *txn, const struct kvc_key *key)
{
	return rb_entry_safe(rb_find(key, &txn->tree, compare_key), struct kvc_slot, node);
}

/* Takes in a zeroed slot that has its key. */
void kvc_txn_open(struct kvc_txn *txn, struct kvc_slot *slot)
{
	*(txn->last ? &txn->last->next : &txn->slots) = slot;
	txn->last = slot;
	slot->shard = kvc_keyspace_shard(&txn->cache->keyspace, slot->copy.key.hash);
	slot->unchecked = txn->flushes;
	if (txn->flushes)
		slot->view = KVC_ABSENT;
	else
		observe(txn, slot);
	slot->seen = slot->view;
}

/* Returns the slot for the key at a user address. */
struct kvc_slot *kvc_txn_slot(struct kvc_txn *txn, u64 key, u32 key_len)
{
	struct kvc_slot *slot = &txn->first;
	struct rb_node *known;
	int err;

	if (txn->slots)
		slot = kmalloc(sizeof(*slot), GFP_KERNEL_ACCOUNT);
	if (!slot)
		return ERR_PTR(-ENOMEM);
	memset(slot, 0, offsetof(struct kvc_slot, copy));
	err = kvc_userkey_import(&slot->copy, txn->cache, key, key_len);
	if (err) {
		free_slot(txn, slot);
		return ERR_PTR(err);
	}
	known = rb_find_add(&slot->node, &txn->tree, compare_slots);
	if (known) {
		kvc_userkey_release(&slot->copy);
		free_slot(txn, slot);
		return rb_entry(known, struct kvc_slot, node);
	}
	kvc_txn_open(txn, slot);
	return slot;
}

void kvc_txn_count_read(struct kvc_txn *txn, struct kvc_slot *slot)
{
	const struct kvc_key *key = &slot->copy.key;

	if (kvc_slot_exists(slot)) {
		txn->hits++;
		trace_kvcache_hit(txn->cache->name, key->bytes, key->len);
	} else {
		txn->misses++;
		trace_kvcache_miss(txn->cache->name, key->bytes, key->len);
	}
}

/* The access word that the key will have if the transaction commits now. */
u64 kvc_txn_access(struct kvc_txn *txn, const struct kvc_slot *slot)
{
	const struct kvc_policy *policy = kvc_policy(txn->cache);
	bool inherits = slot->renamed || (slot->seen.version && !txn->flushes);
	u64 access = inherits ? slot->access : kvc_policy_new_access(policy, &txn->now);

	return slot->touches ? kvc_policy_accessed(policy, access, &txn->now) : access;
}

static s64 blob_bytes(const struct kvc_blob *blob)
{
	return blob ? blob->nr_pages * PAGE_SIZE : 0;
}

/* Copies what is in chunks, and pins the blob. */
static bool capture(struct kvc_value *to, const struct kvc_entry *entry)
{
	struct kvc_value from;
	struct kvc_cursor cursor;

	kvc_entry_value(entry, &from);
	if (from.blob && !refcount_inc_not_zero(&from.blob->refs))
		return false;
	to->blob = from.blob;
	cursor = kvc_cursor_start(to);
	for (int i = 0; i < KVC_SPANS; i++)
		kvc_cursor_write(&cursor, from.spans[i].bytes, from.spans[i].len);
	return true;
}

/* On success, the snapshot needs kvc_txn_release(). An absent key gives an empty value. */
int kvc_txn_snapshot(struct kvc_txn *txn, struct kvc_slot *slot, struct kvc_snapshot *snapshot)
{
	u32 len = slot->view.value_len - kvc_blob_len_for(slot->view.value_len);
	u8 *bytes = snapshot->small;
	struct kvc_entry *entry;
	u64 deadline_ms;
	bool captured;

	if (len > sizeof(snapshot->small))
		bytes = kmalloc(len, GFP_KERNEL_ACCOUNT);
	if (!bytes)
		return -ENOMEM;
	snapshot->value = (struct kvc_value){ .spans = { { bytes, len } } };
	snapshot->own_blob = slot->unborn && slot->own_blob;
	if (!slot->view.value_len)
		return 0;

	rcu_read_lock();
	entry = slot->unborn ?: kvc_shard_lookup(slot->shard, &slot->copy.key, &deadline_ms);
	captured = entry && kvc_entry_version(entry) == slot->view.version &&
		   capture(&snapshot->value, entry);
	rcu_read_unlock();
	if (!captured) {
		kvc_txn_release(txn, snapshot);
		return -EAGAIN;
	}
	if (!snapshot->own_blob)
		txn->pinned_bytes += blob_bytes(snapshot->value.blob);
	return 0;
}

void kvc_txn_release(struct kvc_txn *txn, struct kvc_snapshot *snapshot)
{
	struct kvc_blob *blob = snapshot->value.blob;

	if (snapshot->own_blob) {
		unbuild(txn, kvc_blob_put(blob, &txn->cache->retire));
	} else {
		txn->pinned_bytes -= blob_bytes(blob);
		kvc_blob_put(blob, &txn->cache->retire);
	}
	if (snapshot->value.spans[0].bytes != snapshot->small)
		kfree(snapshot->value.spans[0].bytes);
}

/*
 * An old value is freed only at the commit, so for a while both are live. The
 * headroom lends a write that much, within reason, or a full cache would evict or
 * refuse for an overwrite, a RENAME or an EXPIRE that leaves it no fuller.
 */
static struct kvc_claim claim_for(struct kvc_txn *txn, const struct kvc_write *write, u32 cost)
{
	s64 credit_bytes = kvc_budget_headroom(&txn->cache->budget) / 2;
	s64 held_bytes = txn->built_bytes + txn->pinned_bytes;

	if (cost >= LARGE_VALUE)
		held_bytes += announce(txn, txn->built_bytes + cost);
	if (!write->on_headroom && !txn->flushes)
		credit_bytes = min(credit_bytes, txn->replaced_bytes);
	return (struct kvc_claim){ credit_bytes, held_bytes };
}

/*
 * Gives the key a new value. Without a source, the caller must fill in all of
 * @value, or else give up the transaction.
 */
int kvc_txn_write(struct kvc_txn *txn, struct kvc_slot *slot, const struct kvc_write *write,
		  struct kvc_value *value)
{
	const struct kvc_value *source = write->source ? &write->source->value : NULL;
	struct kvc_layout layout;
	struct kvc_claim claim;
	struct kvc_entry *entry;
	int err;

	if (kvc_slot_exists(slot) && !slot->unborn)
		txn->replaced_bytes += slot->cost;
	kvc_entry_plan(&layout, slot->copy.key.len, write->value_len,
		       write->deadline_ms != KVC_NEVER, source ? source->blob : NULL);
	claim = claim_for(txn, write, layout.cost);
	err = kvc_room_alloc(txn->cache, &layout, &claim, &txn->now);
	if (err)
		return err;
	entry = kvc_entry_assemble(&layout, &slot->copy.key,
				   write->version ?: kvc_shard_new_version(slot->shard));
	kvc_entry_value(entry, value);
	if (source) {
		struct kvc_cursor cursor = kvc_cursor_start(value);

		kvc_cursor_write(&cursor, source->spans[0].bytes, source->spans[0].len);
	}

	txn->built_bytes += layout.cost;
	drop_unborn(txn, slot);
	slot->unborn = entry;
	slot->own_blob = !source || write->source->own_blob;
	slot->view = (struct kvc_view){ kvc_entry_version(entry), write->deadline_ms,
					write->value_len };
	slot->cost = layout.cost + blob_bytes(layout.shared_blob);
	slot->has_expiry = write->deadline_ms != KVC_NEVER;
	slot->written |= !write->version;
	slot->built_bytes = layout.cost;
	txn->changes = true;
	return 0;
}

static void forget(struct kvc_txn *txn, struct kvc_slot *slot)
{
	drop_unborn(txn, slot);
	slot->view = KVC_ABSENT;
	slot->touches = 0;
	slot->renamed = false;
}

void kvc_txn_delete(struct kvc_txn *txn, struct kvc_slot *slot)
{
	if (kvc_slot_exists(slot) && !slot->unborn)
		txn->replaced_bytes += slot->cost;
	forget(txn, slot);
	slot->written = true;
	txn->changes = true;
}

/* Allocates only for an entry that has never had a deadline. */
int kvc_txn_set_deadline(struct kvc_txn *txn, struct kvc_slot *slot, u64 deadline_ms)
{
	struct kvc_snapshot snapshot;
	struct kvc_write write = {
		.value_len = slot->view.value_len,
		.deadline_ms = deadline_ms,
		.version = slot->view.version,
		.source = &snapshot,
		.on_headroom = true,
	};
	struct kvc_value value;
	int err;

	if (slot->has_expiry || deadline_ms == KVC_NEVER) {
		slot->view.deadline_ms = deadline_ms;
		txn->changes = true;
		return 0;
	}
	err = kvc_txn_snapshot(txn, slot, &snapshot);
	if (err)
		return err;
	err = kvc_txn_write(txn, slot, &write, &value);
	kvc_txn_release(txn, &snapshot);
	return err;
}

bool kvc_txn_holds_lease(struct kvc_txn *txn, struct kvc_slot *slot, u64 token)
{
	bool stands;

	if (slot->written || txn->flushes)
		return false;
	txn->tests_lease = true;
	kvc_shard_lock(slot->shard);
	stands = kvc_leases_stands(&slot->shard->leases, &slot->copy.key, token);
	kvc_shard_unlock(slot->shard);
	if (stands)
		slot->lease = token;
	return stands;
}

void kvc_txn_flush(struct kvc_txn *txn)
{
	kvc_for_each_slot(slot, txn)
		forget(txn, slot);
	txn->flushes = true;
	txn->changes = true;
}

u64 kvc_txn_count_keys(struct kvc_txn *txn)
{
	s64 count = txn->flushes ? 0 : kvc_keyspace_census(&txn->cache->keyspace).keys;

	kvc_for_each_slot(slot, txn)
		count += kvc_slot_exists(slot) - (slot->seen.version && !txn->flushes);
	return max_t(s64, count, 0);
}
