// SPDX-License-Identifier: GPL-2.0-only
/* Building a transaction's changes, and keeping count of the memory that they hold. */
#include "txn/txn.h"

/* Retires the entry that was built for the slot. Its pages may live on in other entries. */
static void drop_new_entry(struct kvc_txn *txn, struct kvc_slot *slot)
{
	s64 bytes = slot->planned_bytes;

	if (slot->new_entry)
		bytes = kvc_entry_retire(slot->new_entry, &txn->cache->retire);
	else if (likely(!bytes))
		return;
	/* If another writer has deleted a source meanwhile, more goes than was built here. */
	txn->claim.built_bytes -= min(bytes, txn->claim.built_bytes);
	if (!slot->detached)
		txn->claim.replaced_bytes -= min(bytes, txn->claim.replaced_bytes);
	slot->new_entry = NULL;
	slot->planned_bytes = 0;
	slot->planned_blob_bytes = 0;
}

/*
 * Notes that the key's value is to go, all but @kept_bytes of it. The commit retires the parts that
 * are stored. Parts that this transaction built go sooner, and drop_new_entry() then takes them off
 * the sum. So a series of patches counts each stored page that it rewrites, and counts it once.
 * A value that is not made from the key's own stored one counts nothing: it may be a mere COPY.
 */
static void replace(struct kvc_txn *txn, struct kvc_slot *slot, u32 kept_bytes)
{
	if (kvc_slot_exists(slot) && !slot->detached) {
		txn->claim.replaced_bytes += slot->cost - kept_bytes;
		txn->claim.replaces_copy |= slot->copied;
	}
	slot->replaced = true;
}

/* The steps of kvc_txn_write() share this. */
struct draft {
	struct kvc_layout layout;
	struct kvc_demand demand;
	u32 new_blob_bytes;
	u32 shared_bytes;	/* the rest of the blob, which is the source's */
};

/*
 * An old value is retired only at the commit, so until then it is live beside the new one.
 * A full cache should not evict, or refuse, for an overwrite, a RENAME or an EXPIRE that
 * leaves it no fuller. So a write may pass the limit by as much as it replaces, up to the
 * budget's most credit.
 */
static __always_inline void plan(struct kvc_txn *txn, struct kvc_slot *slot,
				 const struct kvc_write *write, const struct kvc_blob *old,
				 struct draft *draft)
{
	s64 credit_bytes = kvc_budget_max_credit(&txn->cache->budget);
	u32 nr_pages = kvc_blob_pages_for(write->value_len);
	struct kvc_layout *layout = &draft->layout;
	struct kvc_slot *source = write->source;

	kvc_entry_plan(layout, slot->copy.key.len, write->value_len,
		       write->deadline_ms != KVC_NEVER);
	layout->shape |= FIELD_PREP(KVC_ENTRY_TYPE, write->type);
	if (nr_pages) {
		draft->new_blob_bytes = kvc_entry_plan_blob(layout, old, write->offset,
							    write->offset + write->data.len);
		draft->shared_bytes = kvc_blob_cost(nr_pages) - draft->new_blob_bytes;
	}
	if (source) {
		kvc_txn_spare(txn, source);
		if (write->moves)
			replace(txn, source, draft->shared_bytes);
	}
	draft->demand.old_key = kvc_slot_exists(slot) && !slot->new_entry && source != slot ?
				&slot->copy.key : NULL;
	draft->demand.old_bytes = slot->cost;
	replace(txn, slot, source == slot ? draft->shared_bytes : 0);
	draft->demand.layout = layout;
	draft->demand.bytes = layout->cost;
	draft->demand.credit_bytes = write->on_headroom ? credit_bytes :
				     min(credit_bytes, txn->claim.replaced_bytes);
}

/* Gives the bytes from @start up to @end what @old has there, and zeroes past its end. */
static void carry_over(const struct kvc_value *value, const struct kvc_value *old, u32 start,
		       u32 end)
{
	u32 old_len = old->blob.nr_pages * PAGE_SIZE + old->spans[0].len;
	struct kvc_cursor to;

	if (start >= end)
		return;
	to = kvc_cursor_at(value, start);
	if (start < old_len) {
		struct kvc_cursor from = kvc_cursor_at(old, start);

		kvc_cursor_copy(&to, &from, min(end, old_len) - start);
		start = min(end, old_len);
	}
	kvc_cursor_zero(&to, end - start);
}

/* Fills in the new pages and the tail, except for where the write's data goes. */
static noinline void fill_around_data(const struct kvc_entry *entry, const struct kvc_value *old,
				      const struct kvc_layout *layout,
				      const struct kvc_write *write)
{
	u32 tail_start = round_down(write->value_len, PAGE_SIZE);
	u32 data_end = write->offset + write->data.len;
	struct kvc_value value;

	kvc_entry_value(entry, &value);
	if (tail_start) {
		u32 start = layout->blob.first_new * PAGE_SIZE;
		u32 end = layout->blob.end_new * PAGE_SIZE;

		carry_over(&value, old, start, min(end, write->offset));
		carry_over(&value, old, max(start, data_end), end);
	}
	carry_over(&value, old, tail_start, write->offset);
	carry_over(&value, old, max(tail_start, data_end), write->value_len);
}

/* Allocates the entry, and fills in all but the write's data. */
static __always_inline struct kvc_entry *build(struct kvc_txn *txn, struct kvc_slot *slot,
					       const struct kvc_write *write,
					       const struct kvc_value *old, struct draft *draft)
{
	struct kvc_entry *entry;

	plan(txn, slot, write, &old->blob, draft);
	if (!kvc_room_try(txn->cache, &draft->layout, txn->claim.built_bytes,
			  draft->demand.credit_bytes)) {
		int err = kvc_room_alloc(txn->cache, &txn->claim, &draft->demand, &txn->now);

		if (err)
			return ERR_PTR(err);
	}
	entry = kvc_entry_assemble(&draft->layout, &slot->copy.key,
				   write->version ?: kvc_shard_new_version(slot->shard));
	if (write->data.len != write->value_len)
		fill_around_data(entry, old, &draft->layout, write);
	return entry;
}

static noinline struct kvc_entry *build_from_source(struct kvc_txn *txn, struct kvc_slot *slot,
						    const struct kvc_write *write,
						    struct draft *draft)
{
	bool copies_blob = write->source != slot && !write->moves &&
			   kvc_blob_pages_for(write->source->view.value_len);
	struct kvc_snapshot snapshot;
	struct kvc_entry *entry;
	int err = kvc_txn_snapshot(txn, write->source, &snapshot);

	if (err)
		return ERR_PTR(err);
	if (copies_blob) {
		kvc_blob_mark_copied(snapshot.value.blob);
		write->source->copied = true;
	}
	entry = build(txn, slot, write, &snapshot.value, draft);
	kvc_txn_release(txn, &snapshot);
	if (IS_ERR(entry))
		return entry;
	slot->copied |= copies_blob;
	if (!write->source->new_entry)
		txn->claim.shared_bytes += draft->shared_bytes;
	return entry;
}

static __always_inline void show_write(struct kvc_txn *txn, struct kvc_slot *slot,
				       const struct kvc_write *write, const struct draft *draft,
				       u64 version)
{
	txn->claim.built_bytes += draft->layout.cost;
	drop_new_entry(txn, slot);
	slot->detached |= write->source != slot || !kvc_slot_exists(slot);
	txn->added_keys += !kvc_slot_exists(slot);
	slot->view = (struct kvc_view){ version, write->deadline_ms, write->value_len,
					write->type };
	slot->cost = draft->layout.cost + draft->shared_bytes;
	slot->has_expiry = write->deadline_ms != KVC_NEVER;
	slot->written |= !write->version;
	txn->changes = true;
	if (write->moves) {
		/* plan() has counted all of the source that does not live on under the new key. */
		write->source->cost = 0;
		kvc_txn_delete(txn, write->source);
	}
}

/*
 * A rehearsal has no trees to tell it which pages a dropped value frees, so it errs on the high
 * side. Pages that it has planned go with their value when that is patched or renamed, up to the
 * size of the whole blob. Once a second key shares them, they count until the end.
 */
static noinline void rehearse(struct kvc_txn *txn, struct kvc_slot *slot,
			      const struct kvc_write *write, struct draft *draft)
{
	struct kvc_slot *source = write->source;
	u32 old_len = source ? source->view.value_len : 0;
	struct kvc_blob old = { .nr_pages = kvc_blob_pages_for(old_len) };
	u32 inherited_bytes = 0;

	plan(txn, slot, write, &old, draft);
	kvc_forecast_add(txn->forecast, &txn->claim, &draft->demand);
	if (source) {
		u32 passed_bytes = source->planned_blob_bytes;

		if (source == slot || write->moves) {
			passed_bytes = min(passed_bytes, draft->shared_bytes);
			inherited_bytes = passed_bytes;
		}
		source->planned_bytes -= passed_bytes;
		source->planned_blob_bytes -= passed_bytes;
	}
	show_write(txn, slot, write, draft, write->version ?: U64_MAX);
	slot->planned_bytes = draft->layout.cost + inherited_bytes;
	slot->planned_blob_bytes = draft->new_blob_bytes + inherited_bytes;
}

/* Builds a new entry for the key, making room if it must. After an error, do not commit. */
int kvc_txn_write(struct kvc_txn *txn, struct kvc_slot *slot, const struct kvc_write *write)
{
	static const struct kvc_value empty;
	struct kvc_entry *entry;
	struct draft draft = {};

	if (unlikely(txn->forecast)) {
		rehearse(txn, slot, write, &draft);
		return 0;
	}
	/* A write of all the bytes needs none of the source's. */
	if (write->source && write->data.len != write->value_len)
		entry = build_from_source(txn, slot, write, &draft);
	else
		entry = build(txn, slot, write, &empty, &draft);
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	show_write(txn, slot, write, &draft, kvc_entry_version(entry));
	slot->new_entry = entry;

	if (!write->text)
		return kvc_entry_fill(entry, write->offset, write->data);
	kvc_entry_write(entry, write->offset, write->text, write->data.len);
	return 0;
}

static void forget(struct kvc_txn *txn, struct kvc_slot *slot)
{
	replace(txn, slot, 0);
	drop_new_entry(txn, slot);
	txn->added_keys -= kvc_slot_exists(slot);
	slot->view = KVC_ABSENT;
	slot->touches = 0;
	slot->renamed = false;
}

void kvc_txn_delete(struct kvc_txn *txn, struct kvc_slot *slot)
{
	forget(txn, slot);
	slot->written = true;
	txn->changes = true;
}

/* An entry that has never had a deadline has no room for one, and is rebuilt. */
int kvc_txn_set_deadline(struct kvc_txn *txn, struct kvc_slot *slot, u64 deadline_ms)
{
	struct kvc_write write = {
		.value_len = slot->view.value_len,
		.deadline_ms = deadline_ms,
		.version = slot->view.version,
		.source = slot,
		.type = slot->view.type,
		.on_headroom = true,
	};

	if (!slot->has_expiry && deadline_ms != KVC_NEVER)
		return kvc_txn_write(txn, slot, &write);
	slot->view.deadline_ms = deadline_ms;
	txn->changes = true;
	return 0;
}

/* From here on the transaction sees every key as absent, until it writes one. */
void kvc_txn_flush(struct kvc_txn *txn)
{
	kvc_for_each_slot(slot, txn) {
		forget(txn, slot);
		cond_resched();
	}
	txn->added_keys = 0;
	txn->claim.replaced_bytes = kvc_budget_live_roughly(&txn->cache->budget);
	txn->flushes = true;
	txn->changes = true;
}
