// SPDX-License-Identifier: GPL-2.0-only
/* Telling eviction which keys a transaction depends on: see struct kvc_spared. */
#include "txn/txn.h"

static bool spares(const struct kvc_spared *spared, const struct kvc_entry *entry)
{
	struct kvc_txn *txn = container_of(spared, struct kvc_txn, claim.spared);
	struct kvc_key key = kvc_key_of_entry(txn->cache, entry);
	const struct kvc_slot *slot = kvc_txn_find(txn, &key);

	return slot && slot->spared && kvc_slot_saw(slot, entry);
}

static struct kvc_blob hold_stored_blob(struct kvc_slot *slot)
{
	atomic_t *reader = kvc_read_lock();
	struct kvc_blob blob = {};
	struct kvc_entry *entry;
	u64 deadline_ms;

	entry = kvc_shard_lookup(slot->shard, &slot->copy.key, &deadline_ms);
	if (entry && kvc_entry_version(entry) == slot->before.version)
		blob = kvc_entry_blob(entry);
	if (!kvc_blob_try_get(blob))
		blob.nr_pages = 0;
	kvc_read_unlock(reader);
	return blob;
}

/* Works out which pages the spared keys share. This visits every slot. */
static void count_copies(struct kvc_txn *txn)
{
	struct kvc_tally tally = { .enough_bytes = S64_MAX };
	struct kvc_copies *copies = &txn->copies;

	*copies = (struct kvc_copies){ .count = copies->count };
	if (copies->count < 2)
		return;
	xa_init(&tally.met);
	kvc_for_each_slot(slot, txn) {
		struct kvc_blob blob;

		if (!slot->spared || !slot->copied)
			continue;
		blob = hold_stored_blob(slot);
		if (!blob.nr_pages)
			continue;
		copies->overlap_bytes += kvc_blob_cost(blob.nr_pages);
		kvc_blob_tally(blob, &tally);
		kvc_blob_put(blob, &txn->cache->retire);
		cond_resched();
	}
	copies->overlap_bytes -= tally.bytes;
	xa_destroy(&tally.met);
}

static bool overlaps(const struct kvc_spared *spared, s64 bytes)
{
	struct kvc_txn *txn = container_of(spared, struct kvc_txn, claim.spared);

	if (txn->copies.overlap_bytes < bytes && txn->copies.uncounted_bytes)
		count_copies(txn);
	return txn->copies.overlap_bytes >= bytes;
}

/* Keeps the transaction's own evictions from the key's stored entry, on which it depends. */
void kvc_txn_spare(struct kvc_txn *txn, struct kvc_slot *slot)
{
	struct kvc_spared *spared = &txn->claim.spared;

	if (!kvc_slot_exists(slot) || slot->replaced || slot->spared)
		return;
	slot->spared = true;
	spared->has = spares;
	spared->count++;
	spared->nr_volatile += slot->before.deadline_ms != KVC_NEVER;
	spared->bytes += slot->cost;
	if (unlikely(slot->copied)) {
		u32 nr_pages = kvc_blob_pages_for(slot->before.value_len);

		spared->overlaps = overlaps;
		txn->copies.count++;
		txn->copies.uncounted_bytes += kvc_blob_cost(nr_pages);
	}
}

/*
 * About how much the transaction's new values share with stored ones, which are all spared.
 *
 * An open transaction asks after each call, and counting again for each new copy would be slow.
 * So new copies are left out while they are a small part of the headroom. Another client's write
 * that evicts, and then finds that much less room than it expected, still fits on the headroom.
 */
s64 kvc_txn_shared_bytes(struct kvc_txn *txn)
{
	struct kvc_copies *copies = &txn->copies;

	if (!txn->claim.shared_bytes)
		return 0;
	if (copies->uncounted_bytes > kvc_budget_headroom(&txn->cache->budget) / 4)
		count_copies(txn);
	return min(txn->claim.shared_bytes,
		   txn->claim.spared.bytes - copies->overlap_bytes - copies->uncounted_bytes);
}
