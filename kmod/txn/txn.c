// SPDX-License-Identifier: GPL-2.0-only
/* A transaction's slots: meeting keys, and what it can tell about them. */
#include "txn/txn.h"

void kvc_txn_start(struct kvc_txn *txn, struct kvcache *cache, struct kvc_permit *permit)
{
	memset(txn, 0, offsetof(struct kvc_txn, first));
	txn->cache = cache;
	txn->claim.permit = permit;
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
		if (unlikely(slot->new_entry))
			kvc_entry_retire(slot->new_entry, &txn->cache->retire);
		kvc_key_copy_free(&slot->copy);
		free_slot(txn, slot);
	}
}

static void see_entry(struct kvc_slot *slot, const struct kvc_entry *entry, u64 deadline_ms)
{
	slot->view = (struct kvc_view){ kvc_entry_version(entry), deadline_ms,
					kvc_entry_value_len(entry) };
	slot->cost = kvc_entry_cost(entry);
	slot->has_expiry = kvc_entry_has_expiry(entry);
	slot->copied = kvc_blob_pages_for(slot->view.value_len) &&
		       kvc_blob_was_copied(kvc_entry_blob(entry));
}

/*
 * Looks the key up, and fills in the slot. If the key has expired, this removes it under the
 * lock and looks again. Merely calling it absent would not do: a transaction that read its
 * clock earlier could still give it a new deadline, and a key seen dead would come back.
 */
static void observe(struct kvc_txn *txn, struct kvc_slot *slot)
{
	struct kvcache *cache = txn->cache;
	u64 boot_ms = txn->now.boot_ms;
	struct kvc_entry *entry;
	atomic_t *reader;
	u64 deadline_ms;

	for (;;) {
		slot->view = KVC_ABSENT;
		reader = kvc_read_lock();
		entry = kvc_shard_lookup(slot->shard, &slot->copy.key, &deadline_ms);
		if (entry) {
			see_entry(slot, entry, deadline_ms);
			slot->access = kvc_entry_access(entry);
		}
		kvc_read_unlock(reader);
		if (!kvc_is_due(slot->view.deadline_ms, &txn->now))
			return;

		kvc_shard_lock(slot->shard);
		kvc_shard_find(slot->shard, &slot->copy.key, &txn->now);
		kvc_shard_unlock(slot->shard);
		slot->cost = 0;
		if (slot->view.value_len >= KVC_LARGE_VALUE &&
		    !kvc_config_get(&cache->config, KVC_SETTING_LAZYFREE))
			kvc_retire_free_all(&cache->retire, NULL);
		/*
		 * If the clock was first read just now, forget the reading. It is old by now,
		 * and could make a newer value of the key look unexpired.
		 */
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

/* @slot is zeroed, but for its key. */
static void add_slot(struct kvc_txn *txn, struct kvc_slot *slot)
{
	*(txn->last ? &txn->last->next : &txn->slots) = slot;
	txn->last = slot;
	slot->shard = kvc_keyspace_shard(&txn->cache->keyspace, slot->copy.key.hash);
	slot->unchecked = txn->flushes;
	if (txn->flushes)
		slot->view = KVC_ABSENT;
	else
		observe(txn, slot);
	slot->before = slot->view;
}

/* Returns the key's slot, which is made if the key is new to the transaction, or an error. */
struct kvc_slot *kvc_txn_slot(struct kvc_txn *txn, struct kvc_iobuf key)
{
	struct kvc_slot *slot = &txn->first;
	struct rb_node *known;
	int err;

	if (txn->slots)
		slot = kmalloc(sizeof(*slot), GFP_KERNEL_ACCOUNT);
	if (!slot)
		return ERR_PTR(-ENOMEM);
	memset(slot, 0, offsetof(struct kvc_slot, copy));
	err = kvc_key_copy_init(&slot->copy, txn->cache, key);
	if (err) {
		free_slot(txn, slot);
		return ERR_PTR(err);
	}
	known = rb_find_add(&slot->node, &txn->tree, compare_slots);
	if (known) {
		kvc_key_copy_free(&slot->copy);
		free_slot(txn, slot);
		slot = rb_entry(known, struct kvc_slot, node);
		slot->revisited = true;
		return slot;
	}
	add_slot(txn, slot);
	return slot;
}

void kvc_txn_count_read(struct kvc_txn *txn, struct kvc_slot *slot)
{
	const struct kvc_key *key = &slot->copy.key;

	if (txn->forecast)
		return;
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
	bool inherits = slot->renamed || (slot->before.version && !txn->flushes);
	u64 access = inherits ? slot->access : kvc_policy_new_access(policy, &txn->now);

	return slot->touches ? kvc_policy_accessed(policy, access, &txn->now) : access;
}

/* Whether the lease with @token is held now. If so, the commit will check it again. */
bool kvc_txn_holds_lease(struct kvc_txn *txn, struct kvc_slot *slot, u64 token)
{
	bool held;

	if (slot->written || txn->flushes)
		return false;
	txn->tests_lease = true;
	kvc_shard_lock(slot->shard);
	held = kvc_leases_is_held(&slot->shard->leases, &slot->copy.key, token);
	kvc_shard_unlock(slot->shard);
	if (held)
		slot->lease = token;
	return held;
}

/* The cache's keys, as they would be after the commit. Other writers may change the count. */
u64 kvc_txn_count_keys(struct kvc_txn *txn)
{
	s64 count = txn->flushes ? 0 : kvc_keyspace_totals(&txn->cache->keyspace).keys;

	kvc_for_each_slot(slot, txn)
		count += kvc_slot_exists(slot) - (slot->before.version && !txn->flushes);
	return max_t(s64, count, 0);
}
