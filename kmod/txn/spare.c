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

/* Each spared key was counted in full. Afterwards, pages that several of them share count once. */
void kvc_txn_recount_spared(struct kvc_txn *txn)
{
	struct kvc_spared *spared = &txn->claim.spared;
	struct kvc_tally tally = { .enough_bytes = S64_MAX };

	if (spared->count < 2)
		return;
	xa_init(&tally.met);
	kvc_for_each_slot(slot, txn) {
		struct kvc_blob blob;

		if (!slot->spared || !slot->copied)
			continue;
		blob = hold_stored_blob(slot);
		if (!blob.nr_pages)
			continue;
		spared->bytes -= kvc_blob_cost(blob.nr_pages);
		kvc_blob_tally(blob, &tally);
		kvc_blob_put(blob, &txn->cache->retire);
		cond_resched();
	}
	spared->bytes += tally.bytes;
	xa_destroy(&tally.met);
}
