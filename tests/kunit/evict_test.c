// SPDX-License-Identifier: GPL-2.0-only
/* Which keys go, and when a write is refused. */
#include "reclaim/shrink.h"
#include "rig.h"

static void evict(struct rig *rig, unsigned int count)
{
	while (count--)
		KUNIT_ASSERT_GT(rig->test, kvc_evict_one(rig->cache, NULL, &rig->now), 0);
}

static void lru_takes_the_idle_keys(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy allkeys-lru");

	rig_fill(rig, 0, 1000, 10, 0);
	for (u32 id = 0; id < 500; id++)
		rig_hit(rig, id);
	evict(rig, 250);
	KUNIT_EXPECT_GE(test, rig_count(rig, 0, 500), 495);
}

static void lfu_takes_the_rare_keys_though_they_are_newer(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy allkeys-lfu");

	rig_fill(rig, 0, 500, 10, 0);
	for (u32 id = 0; id < 500; id++)
		rig_hit(rig, id);
	rig_fill(rig, 500, 500, 10, 0);
	evict(rig, 250);
	KUNIT_EXPECT_GE(test, rig_count(rig, 0, 500), 495);
}

static void volatile_ttl_takes_the_nearest_deadlines(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy volatile-ttl");

	for (u32 id = 0; id < 200; id++)
		rig_fill(rig, id, 1, 10, 1000 - id);
	evict(rig, 100);
	KUNIT_EXPECT_EQ(test, rig_count(rig, 0, 100), 100);
}

static void a_lone_volatile_key_is_found_and_no_other_taken(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy volatile-lru");

	rig_fill(rig, 0, 1000, 10, 0);
	rig_fill(rig, 1000, 1, 10, 1000);
	evict(rig, 1);
	KUNIT_EXPECT_EQ(test, kvc_evict_one(rig->cache, NULL, &rig->now), 0);
	KUNIT_EXPECT_EQ(test, rig_count(rig, 0, 1000), 1000);
}

static void dead_keys_make_room_under_noeviction(struct kunit *test)
{
	struct rig *rig = rig_create_scaled(test, "maxmemory 256kb");
	u32 count = 0;

	while (rig_set(rig, count, SCALED(500), 100) > 0)
		count++;
	KUNIT_ASSERT_GT(test, count, 250);
	KUNIT_EXPECT_EQ(test, rig_set(rig, count, SCALED(500), 100), -ENOSPC);
	KUNIT_EXPECT_EQ(test, rig_count(rig, 0, count + 1), count);
	rig_advance(rig, 100);
	rig_fill(rig, 1000, count, SCALED(500), 0);
	KUNIT_EXPECT_EQ(test, rig_stats(rig).evicted_keys, 0);
	rig_audit(rig);
}

static void what_can_never_fit_evicts_nothing(struct kunit *test)
{
	struct rig *rig = rig_create_scaled(test, "maxmemory 1mb policy allkeys-lru");

	rig_fill(rig, 0, 500, SCALED(1000), 0);
	rig_fill(rig, 500, 100, SCALED(1000), 1000);
	KUNIT_EXPECT_EQ(test, rig_set(rig, 0, SCALED(SZ_1M), 0), -ENOSPC);
	rig_configure(rig, "policy volatile-lru");
	KUNIT_EXPECT_EQ(test, rig_set(rig, 0, SCALED(600 * 1024), 0), -ENOSPC);
	KUNIT_EXPECT_EQ(test, rig_count(rig, 0, 600), 600);
}

static void large_writes_take_stale_large_values_before_hot_small_ones(struct kunit *test)
{
	struct rig *rig = rig_create_scaled(test, "maxmemory 2mb policy allkeys-lru");

	rig_fill(rig, 0, 1000, 10, 0);
	rig_fill(rig, 1000, 25, SCALED(70000), 0);
	for (u32 id = 0; id < 1000; id++)
		rig_hit(rig, id);
	rig_fill(rig, 2000, 12, SCALED(70000), 0);
	KUNIT_EXPECT_GE(test, rig_stats(rig).evicted_keys, 5);
	KUNIT_EXPECT_GE(test, rig_count(rig, 0, 1000), 990);
}

static void an_eviction_counts_what_it_frees(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy allkeys-random");
	struct kvc_budget *budget = &rig->cache->budget;

	for (u32 len = 1; len < 100000; len *= 3) {
		s64 live_bytes;
		u32 bytes;

		rig_fill(rig, 0, 1, len, 0);
		live_bytes = kvc_budget_live(budget);
		bytes = kvc_evict_one(rig->cache, NULL, &rig->now);
		KUNIT_EXPECT_EQ(test, (s64)bytes, live_bytes - kvc_budget_live(budget));
	}
}

static void a_cap_that_was_raised_again_is_not_met(struct kunit *test)
{
	struct rig *rig = rig_create_scaled(test, "maxmemory 1mb policy allkeys-lru");

	rig_fill(rig, 0, 100, SCALED(5000), 0);
	KUNIT_EXPECT_EQ(test, kvc_shrink_to(rig->cache, SCALED(SZ_256K), NULL), 0);
	KUNIT_EXPECT_EQ(test, rig_count(rig, 0, 100), 100);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(lru_takes_the_idle_keys),
	KUNIT_CASE(lfu_takes_the_rare_keys_though_they_are_newer),
	KUNIT_CASE(volatile_ttl_takes_the_nearest_deadlines),
	KUNIT_CASE(a_lone_volatile_key_is_found_and_no_other_taken),
	KUNIT_CASE(dead_keys_make_room_under_noeviction),
	KUNIT_CASE(what_can_never_fit_evicts_nothing),
	KUNIT_CASE(large_writes_take_stale_large_values_before_hot_small_ones),
	KUNIT_CASE(an_eviction_counts_what_it_frees),
	KUNIT_CASE(a_cap_that_was_raised_again_is_not_met),
	{}
};

static struct kunit_suite evict_suite = { .name = "kvcache-evict", .test_cases = cases };

kunit_test_suite(evict_suite);
