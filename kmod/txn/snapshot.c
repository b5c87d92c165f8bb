// SPDX-License-Identifier: GPL-2.0-only
/* Holding a key's value, as a transaction sees it, so that it can be read while sleeping. */
#include "txn/txn.h"

/* The entry behind the slot's view, or NULL if another writer has changed the key. */
static __always_inline struct kvc_entry *entry_of(struct kvc_slot *slot)
{
	struct kvc_entry *entry;
	u64 deadline_ms;

	kvc_assert_reading();
	entry = slot->new_entry ?: kvc_shard_lookup(slot->shard, &slot->copy.key, &deadline_ms);
	return entry && kvc_entry_version(entry) == slot->view.version ? entry : NULL;
}

/* Takes a reference to the blob if it still can, and copies the tail if @to is to have one. */
static bool capture(struct kvc_value *to, const struct kvc_entry *entry)
{
	u8 *bytes = to->spans[0].bytes;
	struct kvc_value from;

	kvc_entry_value(entry, &from);
	if (from.blob.nr_pages && !kvc_blob_try_get(from.blob))
		return false;
	to->blob = from.blob;
	if (!to->spans[0].len)
		return true;
	for (int i = 0; i < KVC_SPANS; bytes += from.spans[i++].len)
		if (from.spans[i].len)
			memcpy(bytes, from.spans[i].bytes, from.spans[i].len);
	return true;
}

static int take_snapshot(struct kvc_txn *txn, struct kvc_slot *slot, struct kvc_snapshot *snapshot,
			 bool with_tail)
{
	u32 len = with_tail ? kvc_tail_len(slot->view.value_len) : 0;
	u8 *bytes = snapshot->small;
	struct kvc_entry *entry;
	atomic_t *reader;
	bool captured;

	if (len > sizeof(snapshot->small))
		bytes = kmalloc(len, GFP_KERNEL_ACCOUNT);
	if (!bytes)
		return -ENOMEM;
	snapshot->value = (struct kvc_value){ .spans = { { bytes, len } } };
	if (!slot->view.value_len)
		return 0;

	reader = kvc_read_lock();
	entry = entry_of(slot);
	captured = entry && capture(&snapshot->value, entry);
	kvc_read_unlock(reader);
	if (captured)
		return 0;
	kvc_txn_release(txn, snapshot);
	return -EAGAIN;
}

/* On success, the snapshot needs kvc_txn_release(). An absent key gives an empty value. */
int kvc_txn_snapshot(struct kvc_txn *txn, struct kvc_slot *slot, struct kvc_snapshot *snapshot)
{
	return take_snapshot(txn, slot, snapshot, true);
}

void kvc_txn_release(struct kvc_txn *txn, struct kvc_snapshot *snapshot)
{
	if (snapshot->value.blob.nr_pages)
		kvc_blob_put(snapshot->value.blob, &txn->cache->retire);
	if (snapshot->value.spans[0].bytes != snapshot->small)
		kfree(snapshot->value.spans[0].bytes);
}

static int copy_out_short(struct kvc_slot *slot, u32 offset, struct kvc_iobuf to)
{
	atomic_t *reader = kvc_read_lock();
	struct kvc_entry *entry = entry_of(slot);
	struct kvc_value value;
	int ret = -EAGAIN;

	if (entry) {
		kvc_entry_value(entry, &value);
		ret = kvc_value_copy_out(&value, offset, to);
	}
	kvc_read_unlock(reader);
	return ret;
}

/* As kvc_value_copy_out() for a key that exists, or an error. A short value needs no snapshot. */
int kvc_txn_copy_out(struct kvc_txn *txn, struct kvc_slot *slot, u32 offset, struct kvc_iobuf to)
{
	u32 tail_start = round_down(slot->view.value_len, PAGE_SIZE);
	struct kvc_snapshot snapshot;
	int ret;

	if (kvc_value_is_short(slot->view.value_len))
		return copy_out_short(slot, offset, to);
	ret = take_snapshot(txn, slot, &snapshot, (u64)offset + to.len > tail_start);
	if (ret)
		return ret;
	ret = kvc_value_copy_out(&snapshot.value, offset, to);
	kvc_txn_release(txn, &snapshot);
	return ret;
}
