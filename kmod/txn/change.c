// SPDX-License-Identifier: GPL-2.0-only
/* Building a transaction's changes, and keeping count of the memory that they hold. */
#include "reclaim/room.h"
#include "txn/txn.h"

/*
 * Two large writes may each fit in the cache, but not together. Unless they knew of each
 * other, they would evict every key before one of them failed. So each tells the cache how
 * much it is building. Returns how much the other transactions are.
 */
static s64 announce_bytes(struct kvc_txn *txn, s64 bytes)
{
	s64 change = bytes - txn->announced_bytes;

	txn->announced_bytes = bytes;
	return atomic_long_add_return(change, &txn->cache->announced_bytes) - bytes;
}

static void sub_built_bytes(struct kvc_txn *txn, u32 bytes)
{
	txn->built_bytes -= bytes;
	if (txn->announced_bytes > txn->built_bytes)
		announce_bytes(txn, txn->built_bytes);
}

/*
 * Retires the entry that was built for the slot. A blob that the transaction allocated may be
 * shared by its other entries and snapshots, and stays in built_bytes until the last one goes.
 */
static void drop_new_entry(struct kvc_txn *txn, struct kvc_slot *slot)
{
	u32 retired_bytes;

	if (!slot->new_entry)
		return;
	retired_bytes = kvc_entry_retire(slot->new_entry, &txn->cache->retire);
	slot->new_entry = NULL;
	sub_built_bytes(txn, slot->own_blob ? retired_bytes : slot->built_bytes);
}

void kvc_txn_drop_new_entries(struct kvc_txn *txn)
{
	kvc_for_each_slot(slot, txn)
		drop_new_entry(txn, slot);
	if (txn->announced_bytes)
		announce_bytes(txn, 0);
}

static s64 blob_bytes(const struct kvc_blob *blob)
{
	return blob ? blob->nr_pages * PAGE_SIZE : 0;
}

/* Copies the bytes that are in chunks, and takes a reference to the blob if it still can. */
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
	snapshot->own_blob = slot->new_entry && slot->own_blob;
	if (!slot->view.value_len)
		return 0;

	rcu_read_lock();
	entry = slot->new_entry ?: kvc_shard_lookup(slot->shard, &slot->copy.key, &deadline_ms);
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
		sub_built_bytes(txn, kvc_blob_put(blob, &txn->cache->retire));
	} else {
		txn->pinned_bytes -= blob_bytes(blob);
		kvc_blob_put(blob, &txn->cache->retire);
	}
	if (snapshot->value.spans[0].bytes != snapshot->small)
		kfree(snapshot->value.spans[0].bytes);
}

/*
 * An old value is retired only at the commit, so until then it is live beside the new one.
 * A full cache should not evict, or refuse, for an overwrite, a RENAME or an EXPIRE that
 * leaves it no fuller. So a write may pass the limit by as much as it replaces, up to the
 * budget's most credit. If the live bytes are past the limit already, it must still make room.
 */
static struct kvc_claim claim_for(struct kvc_txn *txn, const struct kvc_write *write, u32 cost)
{
	s64 credit_bytes = kvc_budget_max_credit(&txn->cache->budget);
	s64 held_bytes = txn->built_bytes + txn->pinned_bytes;

	if (cost >= KVC_LARGE_VALUE)
		held_bytes += announce_bytes(txn, txn->built_bytes + cost);
	if (!write->on_headroom && !txn->flushes)
		credit_bytes = min(credit_bytes, txn->replaced_bytes);
	return (struct kvc_claim){ credit_bytes, held_bytes };
}

/*
 * Builds a new entry for the key, making room if it must, and points @value at its bytes.
 * Without a source those are not initialised: the caller must fill in all of them, or else
 * not commit.
 */
int kvc_txn_write(struct kvc_txn *txn, struct kvc_slot *slot, const struct kvc_write *write,
		  struct kvc_value *value)
{
	const struct kvc_value *source = write->source ? &write->source->value : NULL;
	struct kvc_layout layout;
	struct kvc_claim claim;
	struct kvc_entry *entry;
	int err;

	if (kvc_slot_exists(slot) && !slot->new_entry)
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
	drop_new_entry(txn, slot);
	slot->new_entry = entry;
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
	drop_new_entry(txn, slot);
	slot->view = KVC_ABSENT;
	slot->touches = 0;
	slot->renamed = false;
}

void kvc_txn_delete(struct kvc_txn *txn, struct kvc_slot *slot)
{
	if (kvc_slot_exists(slot) && !slot->new_entry)
		txn->replaced_bytes += slot->cost;
	forget(txn, slot);
	slot->written = true;
	txn->changes = true;
}

/* An entry that has never had a deadline has no room for one, and is rebuilt. */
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

/* From here on the transaction sees every key as absent, until it writes one. */
void kvc_txn_flush(struct kvc_txn *txn)
{
	kvc_for_each_slot(slot, txn)
		forget(txn, slot);
	txn->flushes = true;
	txn->changes = true;
}
