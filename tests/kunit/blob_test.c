// SPDX-License-Identifier: GPL-2.0-only
/* The trees of large values: what a write builds, what it shares, and what it frees. */
#include <linux/vmalloc.h>

#include "rig.h"
#include "txn/commit.h"

/* Past two full levels of nodes. */
#define LEN_MAX (300 * (u32)PAGE_SIZE)

static struct kvc_slot *slot_of(struct rig *rig, struct kvc_txn *txn, u32 id)
{
	struct kvc_key key = rig_key(rig, id);
	struct kvc_slot *slot = kvc_txn_slot(txn, kvc_iobuf_kernel((u8 *)key.bytes, key.len));

	KUNIT_ASSERT_NOT_ERR_OR_NULL(rig->test, slot);
	return slot;
}

/* Writes key @id from key @source. Returns the bytes that were built. */
static s64 write_from(struct rig *rig, u32 id, u32 source, struct kvc_write write)
{
	struct kvc_permit permit = {};
	struct kvc_retry retry = {};
	struct kvc_txn txn;

	kvc_txn_start(&txn, rig->cache, &permit);
	write.deadline_ms = KVC_NEVER;
	write.source = slot_of(rig, &txn, source);
	KUNIT_EXPECT_EQ(rig->test, kvc_txn_write(&txn, slot_of(rig, &txn, id), &write) ?:
				   kvc_commit(&txn, &retry), 0);
	kvc_txn_finish(&txn);
	kvc_permit_end(rig->cache, &permit);
	return txn.claim.built_bytes;
}

static void expect_value(struct rig *rig, u32 id, u8 *bytes, u32 len)
{
	struct kvc_iobuf expected = kvc_iobuf_kernel(bytes, len);
	struct kvc_snapshot snapshot;
	struct kvc_cursor cursor;
	struct kvc_slot *slot;
	struct kvc_txn txn;

	kvc_txn_start(&txn, rig->cache, &rig->permit);
	slot = slot_of(rig, &txn, id);
	KUNIT_ASSERT_EQ(rig->test, slot->view.value_len, len);
	KUNIT_ASSERT_EQ(rig->test, kvc_txn_snapshot(&txn, slot, &snapshot), 0);
	cursor = kvc_cursor_start(&snapshot.value);
	KUNIT_EXPECT_EQ(rig->test, kvc_cursor_equals_iobuf(&cursor, expected), 1);
	kvc_txn_release(&txn, &snapshot);
	kvc_txn_finish(&txn);
}

static void free_model(void *model)
{
	vfree(model);
}

static u8 *new_model(struct kunit *test)
{
	u8 *model = vzalloc(LEN_MAX);

	KUNIT_ASSERT_NOT_NULL(test, model);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_model, model), 0);
	return model;
}

/* On or next to a length at which the tree changes its shape. */
static u32 some_len(struct rig *rig)
{
	static const u32 pages[] = { 0, 1, 2, 15, 16, 17, 32, 33, 255, 256, 257, 273 };
	u32 len = pages[rig_below(rig, ARRAY_SIZE(pages))] * PAGE_SIZE;

	return max(len + rig_below(rig, 3), 1U) - 1 + rig_below(rig, 2) * rig_below(rig, PAGE_SIZE);
}

static void a_value_may_grow_shrink_and_change_anywhere(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");
	u8 *model = new_model(test);
	u32 len = 0;

	for (int i = 0; i < 120; i++) {
		u32 new_len = rig_below(rig, 3) ? some_len(rig) : len;
		u32 end = new_len > len ? new_len : min(some_len(rig), new_len);
		u32 offset = end - rig_below(rig, min_t(u32, end, 3 * PAGE_SIZE) + 1);

		if (new_len > len)
			memset(model + len, 0, new_len - len);
		len = new_len;
		prandom_bytes_state(&rig->random, model + offset, end - offset);
		write_from(rig, 0, 0, (struct kvc_write){
			len, offset, .data = kvc_iobuf_kernel(model + offset, end - offset),
		});
		expect_value(rig, 0, model, len);
		if (i % 8 == 0)
			rig_audit(rig);
	}
}

static void a_patch_builds_one_page_and_the_nodes_above_it(struct kunit *test)
{
	const u32 path_bytes = PAGE_SIZE + 3 * kvc_chunk_cost(KVC_NODE_SIZE);
	struct rig *rig = rig_create(test, "");
	u8 *model = new_model(test);
	struct kvc_write write = { LEN_MAX, .data = kvc_iobuf_kernel(model, LEN_MAX) };
	s64 head_bytes = write_from(rig, 0, 0, write) - kvc_blob_cost(LEN_MAX / PAGE_SIZE);
	s64 live_bytes = kvc_budget_live(&rig->cache->budget);

	KUNIT_EXPECT_EQ(test, write_from(rig, 1, 0, (struct kvc_write){ LEN_MAX }), head_bytes);
	write = (struct kvc_write){ LEN_MAX, 100000, .data = kvc_iobuf_kernel("x", 1) };
	KUNIT_EXPECT_EQ(test, write_from(rig, 1, 1, write), head_bytes + path_bytes);
	KUNIT_EXPECT_EQ(test, kvc_budget_live(&rig->cache->budget),
			live_bytes + head_bytes + path_bytes);
	expect_value(rig, 0, model, LEN_MAX);

	rig_del(rig, 0);
	KUNIT_EXPECT_EQ(test, kvc_budget_live(&rig->cache->budget), live_bytes);
	model[100000] = 'x';
	expect_value(rig, 1, model, LEN_MAX);
	rig_audit(rig);
}

/* What a transaction has built, less what it counts as replaced, is what its commit adds. */
static void a_series_of_patches_counts_what_it_replaces_once(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");
	struct kvc_budget *budget = &rig->cache->budget;
	u8 *model = new_model(test);

	write_from(rig, 0, 0, (struct kvc_write){ LEN_MAX, LEN_MAX });
	for (int round = 0; round < 12; round++) {
		s64 live_bytes = kvc_budget_live(budget);
		struct kvc_permit permit = {};
		struct kvc_retry retry = {};
		struct kvc_slot *slot;
		struct kvc_txn txn;

		kvc_txn_start(&txn, rig->cache, &permit);
		slot = slot_of(rig, &txn, 0);
		for (int i = 0; i < 8; i++) {
			u32 old_len = slot->view.value_len;
			u32 len = rig_below(rig, 4) ? old_len : some_len(rig);
			u32 end = len > old_len ? len : rig_below(rig, len + 1);
			u32 data_len = min_t(u32, end, PAGE_SIZE);
			struct kvc_write write = {
				len, end - data_len, KVC_NEVER, .source = slot,
				.data = kvc_iobuf_kernel(model, data_len),
			};

			KUNIT_EXPECT_EQ(test, kvc_txn_write(&txn, slot, &write), 0);
		}
		KUNIT_EXPECT_EQ(test, kvc_commit(&txn, &retry), 0);
		kvc_txn_finish(&txn);
		kvc_permit_end(rig->cache, &permit);
		KUNIT_EXPECT_EQ(test, txn.claim.built_bytes - txn.claim.replaced_bytes,
				kvc_budget_live(budget) - live_bytes);
	}
	rig_audit(rig);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(a_value_may_grow_shrink_and_change_anywhere),
	KUNIT_CASE(a_patch_builds_one_page_and_the_nodes_above_it),
	KUNIT_CASE(a_series_of_patches_counts_what_it_replaces_once),
	{}
};

static struct kunit_suite blob_suite = { .name = "kvcache-blob", .test_cases = cases };

kunit_test_suite(blob_suite);
