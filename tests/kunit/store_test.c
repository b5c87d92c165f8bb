// SPDX-License-Identifier: GPL-2.0-only
/* Size classes, the layout of entries, and compaction. */
#include <linux/delay.h>
#include <linux/kasan.h>

#include "reclaim/compact.h"
#include "rig.h"

static void each_size_has_the_smallest_class_that_holds_it(struct kunit *test)
{
	for (unsigned int size = 1; size <= PAGE_SIZE; size++) {
		unsigned int class = kvc_class_of(size), per_page = kvc_chunks_per_page(size);

		KUNIT_ASSERT_LT(test, class, KVC_ENTRY_CLASSES);
		KUNIT_ASSERT_GE(test, kvc_class_size(class), size);
		KUNIT_ASSERT_TRUE(test, !class || kvc_class_size(class - 1) < size);
		KUNIT_ASSERT_EQ(test, per_page, kvc_chunks_per_page(kvc_class_size(class)));
		KUNIT_ASSERT_LE(test, per_page * kvc_class_size(class), PAGE_SIZE);
		KUNIT_ASSERT_EQ(test, kvc_chunk_cost(size), PAGE_SIZE / per_page);
		if (size <= SZ_4K)
			KUNIT_ASSERT_EQ(test, kvc_chunk_cost(size),
					SZ_4K / (SZ_4K / kvc_class_size(class)));
	}
}

static void no_value_size_wastes_much(struct kunit *test)
{
	for (u32 len = 0; len < 5 * PAGE_SIZE; len++) {
		u32 needed = sizeof(struct kvc_entry) + 16 + len;
		struct kvc_layout layout = {};

		kvc_entry_plan(&layout, 16, len, false);
		if (kvc_blob_pages_for(len))
			kvc_entry_plan_blob(&layout, &(struct kvc_blob){}, 0, len);
		KUNIT_ASSERT_GE(test, layout.cost, needed);
		KUNIT_ASSERT_LE_MSG(test, layout.cost, needed + max(needed / 6, 16U), "%u", len);
	}
}

/* Every length is tried where a blob gains a page. */
static u32 stride_at(u32 len)
{
	return (len + 32) % PAGE_SIZE < 40 ? 1 : PAGE_SIZE / 320 | 1;
}

static void values_come_back_whatever_their_layout(struct kunit *test)
{
	static const u32 key_lens[] = { 16, 1000, KVC_HEAD_KEY_MAX, KVC_HEAD_KEY_MAX + 1, 4096 };
	struct rig *rig = rig_create(test, "");

	for (size_t i = 0; i < ARRAY_SIZE(key_lens); i++) {
		u32 id = (min_t(u32, key_lens[i], KVCACHE_KEY_MAX) - 1) << 20;

		for (u32 len = 0; len < 2 * PAGE_SIZE + 64; len += stride_at(len)) {
			s64 version = rig_set(rig, id, len, len % 2);

			KUNIT_ASSERT_GT(test, version, 0);
			KUNIT_ASSERT_EQ(test, rig_peek(rig, id), version);
		}
		rig_audit(rig);
	}
}

static void the_ceiling_stops_new_pages(struct kunit *test)
{
	struct kvcache *cache = rig_create_scaled(test, "maxmemory 200kb")->cache;
	struct kvc_chunk *list = NULL, *chunk;

	while (!IS_ERR(chunk = kvc_store_grow(&cache->store, kvc_class_of(2000), 2000))) {
		kvc_chunk_link(chunk, list);
		list = chunk;
	}
	KUNIT_EXPECT_EQ(test, PTR_ERR(chunk), -ENOSPC);
	KUNIT_EXPECT_LE(test, kvc_budget_used(&cache->budget), SCALED(200 * 1024));
	KUNIT_EXPECT_GT(test, kvc_budget_used(&cache->budget), SCALED(200 * 1024) - PAGE_SIZE);
	kvc_store_free(&cache->store, list);
	kvc_store_drain(&cache->store);
	KUNIT_EXPECT_EQ(test, kvc_budget_used(&cache->budget), cache->budget.fixed_bytes);
}

#ifdef CONFIG_KASAN_GENERIC
static __no_sanitize_address u8 shadow_of(const void *address)
{
	return *(u8 *)kasan_mem_to_shadow(address);
}
#endif

static void kasan_knows_a_freed_chunk(struct kunit *test)
{
#ifdef CONFIG_KASAN_GENERIC
	struct kvcache *cache = rig_create(test, "")->cache;
	struct kvc_chunk *chunk = kvc_store_grow(&cache->store, kvc_class_of(128), 128);
	u8 before;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, chunk);
	before = shadow_of(chunk + 1);
	kvc_chunk_link(chunk, NULL);
	kvc_store_free(&cache->store, chunk);
	KUNIT_EXPECT_EQ(test, before, 0);
	KUNIT_EXPECT_NE(test, shadow_of(chunk + 1), 0);
#else
	kunit_skip(test, "needs KASAN");
#endif
}

static void retired_memory_waits_for_readers(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");
	struct kvc_retire *retire = &rig->cache->retire;
	struct page *page = kvc_budget_alloc_page(&rig->cache->budget);
	atomic_t *reader;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, page);
	kvc_budget_add_live(&rig->cache->budget, PAGE_SIZE);
	reader = kvc_read_lock();
	kvc_retire_page(retire, page);
	mdelay(100);
	KUNIT_EXPECT_EQ(test, kvc_retire_free_batch(retire), 0);
	KUNIT_EXPECT_EQ(test, kvc_retire_pending(retire), PAGE_SIZE);
	kvc_read_unlock(reader);
	rig_audit(rig);
}

struct facts {
	u64 version, access, deadline_ms;
};

static struct facts facts_of(struct rig *rig, u32 id)
{
	struct kvc_key key = rig_key(rig, id);
	struct facts facts = { rig_peek(rig, id) };
	struct kvc_entry *entry;
	atomic_t *reader;

	reader = kvc_read_lock();
	entry = kvc_shard_lookup(kvc_keyspace_shard(&rig->cache->keyspace, key.hash), &key,
				 &facts.deadline_ms);
	facts.access = entry ? kvc_entry_access(entry) : 0;
	kvc_read_unlock(reader);
	return facts;
}

static void compaction_frees_pages_and_changes_no_key(struct kunit *test)
{
	struct facts *before = kunit_kcalloc(test, 300, sizeof(*before), GFP_KERNEL);
	struct rig *rig = rig_create(test, "");
	u64 slack_bytes;

	KUNIT_ASSERT_NOT_NULL(test, before);
	disable_delayed_work_sync(&rig->cache->cleanup.work);
	rig_fill(rig, 0, 1500, SCALED(100), 5000);
	rig_fill(rig, 1500, 1500, SCALED(1000), 0);
	for (u32 id = 0; id < 3000; id++)
		if (id % 10)
			rig_del(rig, id);
		else
			before[id / 10] = facts_of(rig, id);
	rig_audit(rig);
	slack_bytes = rig_stats(rig).used_memory_slack;

	KUNIT_EXPECT_GT(test, kvc_compact(rig->cache, UINT_MAX), 0);
	rig_audit(rig);
	KUNIT_EXPECT_LT(test, rig_stats(rig).used_memory_slack, slack_bytes / 20);
	for (u32 i = 0; i < 300; i++) {
		struct facts after = facts_of(rig, i * 10);

		KUNIT_EXPECT_MEMEQ(test, &after, &before[i], sizeof(after));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_size_has_the_smallest_class_that_holds_it),
	KUNIT_CASE(no_value_size_wastes_much),
	KUNIT_CASE(values_come_back_whatever_their_layout),
	KUNIT_CASE(the_ceiling_stops_new_pages),
	KUNIT_CASE(kasan_knows_a_freed_chunk),
	KUNIT_CASE(retired_memory_waits_for_readers),
	KUNIT_CASE(compaction_frees_pages_and_changes_no_key),
	{}
};

static struct kunit_suite store_suite = { .name = "kvcache-store", .test_cases = cases };

kunit_test_suite(store_suite);
