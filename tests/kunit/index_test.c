// SPDX-License-Identifier: GPL-2.0-only
/* The hash buckets. */
#include "rig.h"

static void tables_grow_and_shrink_with_the_keys(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");

	rig_fill(rig, 0, 12000, 0, 1000);
	rig_audit(rig);
	kvc_for_each_shard(shard, &rig->cache->keyspace)
		KUNIT_EXPECT_EQ(test, shard->index.nr_buckets, shard->nr_keys);
	for (u32 id = 0; id < 12000; id++)
		KUNIT_ASSERT_TRUE(test, rig_del(rig, id));
	rig_audit(rig);
	KUNIT_EXPECT_EQ(test, rig_stats(rig).used_memory, rig_stats(rig).used_memory_fixed);
}

/* The positions that a step passes over must be exactly those of the bucket that it gives. */
static void scan_steps_visit_each_bucket_once(struct kunit *test)
{
	struct kvc_shard *shard = rig_create(test, "")->cache->keyspace.shards;
	struct kvc_index index = { .table.lock = &shard->lock };
	DECLARE_BITMAP(seen, 300);

	for (index.nr_buckets = 1; index.nr_buckets <= 300; index.nr_buckets++) {
		u32 steps = 0, strays = 0, bucket, last_bucket;

		index.mask = kvc_index_mask(index.nr_buckets);
		bitmap_zero(seen, 300);
		kvc_shard_lock(shard);
		for (u64 at = 0; at < BIT_ULL(32); steps++) {
			at = kvc_index_scan_step(&index, at, &bucket);
			strays += kvc_index_scan_step(&index, at - 1, &last_bucket) != at ||
				  last_bucket != bucket;
			__set_bit(bucket, seen);
		}
		kvc_shard_unlock(shard);
		KUNIT_ASSERT_EQ(test, strays, 0);
		KUNIT_ASSERT_EQ(test, steps, index.nr_buckets);
		KUNIT_ASSERT_TRUE(test, bitmap_full(seen, index.nr_buckets));
	}
}

static void a_flush_hides_keys_before_it_frees_them(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");
	u64 version;

	disable_delayed_work_sync(&rig->cache->cleanup.work);
	rig_fill(rig, 0, 2000, 10, 1000);
	version = rig_peek(rig, 7);
	rig_flush(rig);
	KUNIT_EXPECT_EQ(test, rig_count(rig, 0, 2000), 0);
	KUNIT_EXPECT_TRUE(test, kvc_keyspace_has_stale(&rig->cache->keyspace));
	KUNIT_EXPECT_GT(test, rig_set(rig, 7, 10, 1000), version);
	rig_audit(rig);

	kvc_cleanup_now(rig->cache);
	rig_audit(rig);
	KUNIT_EXPECT_EQ(test, rig_count(rig, 0, 2000), 1);
	KUNIT_EXPECT_EQ(test, rig_stats(rig).used_memory_index, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(tables_grow_and_shrink_with_the_keys),
	KUNIT_CASE(scan_steps_visit_each_bucket_once),
	KUNIT_CASE(a_flush_hides_keys_before_it_frees_them),
	{}
};

static struct kunit_suite index_suite = { .name = "kvcache-index", .test_cases = cases };

kunit_test_suite(index_suite);
