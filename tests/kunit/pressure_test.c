// SPDX-License-Identifier: GPL-2.0-only
/* What the caches do for the host. */
#include "reclaim/pressure.h"
#include "rig.h"

/* A guest that stands still for a second must not fail a test. */
static void prolong_freeze(struct rig *rig)
{
	rig->cache->budget.frozen_until += 3600 * HZ;
}

static void a_cache_does_not_grow_between_calls_of_the_oom_killer(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy allkeys-lru");

	rig_fill(rig, 0, 10, SCALED(5000), 0);
	KUNIT_EXPECT_GE(test, kvc_pressure_before_oom_kill(), 10);
	prolong_freeze(rig);
	KUNIT_EXPECT_EQ(test, rig_set(rig, 0, SCALED(5000), 0), -ENOSPC);
	rig->cache->budget.frozen_until = get_jiffies_64();
	KUNIT_EXPECT_GT(test, rig_set(rig, 0, SCALED(5000), 0), 0);

	/* The guest has memory to spare, and yet the OOM killer must get its turn. */
	for (int calls = 0; kvc_pressure_before_oom_kill(); calls++)
		KUNIT_ASSERT_LT(test, calls, 1000);
	KUNIT_EXPECT_EQ(test, rig_count(rig, 0, 1), 0);
}

static void many_small_gifts_are_shared_like_one_large_one(struct kunit *test)
{
	struct rig *fine = rig_create(test, "policy allkeys-lru");
	struct rig *coarse = rig_create(test, "policy allkeys-lru");

	rig_fill(fine, 0, 2000, 12000, 0);
	rig_fill(coarse, 0, 8, 250000, 0);
	while (rig_stats(fine).keys > 1000)
		KUNIT_ASSERT_GT(test, kvc_relief_give(1, NULL), 0);
	KUNIT_EXPECT_GE(test, rig_stats(coarse).keys, 3);
	KUNIT_EXPECT_LE(test, rig_stats(coarse).keys, 4);
}

static void a_huge_cache_takes_little_of_the_reserve(struct kunit *test)
{
	struct kvc_budget *budget = kunit_kzalloc(test, sizeof(*budget), GFP_KERNEL);
	const s64 bytes = 200LL * SZ_1G;

	KUNIT_ASSERT_NOT_NULL(test, budget);
	KUNIT_ASSERT_EQ(test, kvc_budget_init(budget, bytes, 0), 0);
	budget->host_limit_bytes = 2 * bytes;
	kvc_budget_end_yield(budget);
	KUNIT_EXPECT_GE(test, kvc_budget_limit(budget), bytes);
	KUNIT_EXPECT_LE(test, kvc_budget_ceiling(budget), bytes + 9 * SZ_1M);
	kvc_budget_destroy(budget);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_cache_does_not_grow_between_calls_of_the_oom_killer),
	KUNIT_CASE(many_small_gifts_are_shared_like_one_large_one),
	KUNIT_CASE(a_huge_cache_takes_little_of_the_reserve),
	{}
};

static struct kunit_suite pressure_suite = { .name = "kvcache-pressure", .test_cases = cases };

kunit_test_suite(pressure_suite);
