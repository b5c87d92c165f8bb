// SPDX-License-Identifier: GPL-2.0-only
/* Deadlines, their heaps, and the ways to expire a key. */
#include "rig.h"

static void run_cycle(struct rig *rig, enum kvc_expiry_mode mode)
{
	while (kvc_expire_step(rig->cache, mode, &rig->now))
		;
}

static void a_key_dies_at_its_deadline_and_not_before(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");

	rig_fill(rig, 0, 2, 10, 100);
	rig_advance(rig, 99);
	run_cycle(rig, KVC_EXPIRY_PERIODIC);
	KUNIT_EXPECT_EQ(test, rig_count(rig, 0, 2), 2);
	rig_advance(rig, 1);
	KUNIT_EXPECT_EQ(test, rig_peek(rig, 0), 0);
	KUNIT_EXPECT_EQ(test, rig_stats(rig).keys, 1);
	run_cycle(rig, KVC_EXPIRY_PERIODIC);
	KUNIT_EXPECT_EQ(test, rig_stats(rig).keys, 0);
	KUNIT_EXPECT_EQ(test, rig_stats(rig).expired_keys, 2);
}

static void due_keys_go_in_deadline_order(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");
	u64 earliest_ms;

	for (u32 id = 0; id < 1009; id++)
		rig_fill(rig, id, 1, 10, 1 + id * 389 % 1009);
	rig_audit(rig);
	rig_advance(rig, 2000);
	for (u32 i = 1; i <= 1009; i++) {
		kvc_keyspace_earliest(&rig->cache->keyspace, &earliest_ms);
		KUNIT_ASSERT_EQ(test, earliest_ms, RIG_EPOCH_MS + i);
		KUNIT_ASSERT_TRUE(test, kvc_expire_step(rig->cache, KVC_EXPIRY_TIMED, &rig->now));
	}
	KUNIT_EXPECT_EQ(test, rig_stats(rig).keys, 0);
}

static void the_modes_differ_in_what_they_leave(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");

	rig_fill(rig, 0, 1000, 10, 10);
	rig_fill(rig, 1000, 1000, 10, 1000);
	rig_advance(rig, 10);
	run_cycle(rig, KVC_EXPIRY_LAZY);
	KUNIT_EXPECT_EQ(test, rig_stats(rig).keys, 2000);
	run_cycle(rig, KVC_EXPIRY_SAMPLED);
	KUNIT_EXPECT_LT(test, rig_stats(rig).keys, 2000);
	KUNIT_EXPECT_GT(test, rig_stats(rig).keys, 1100);
	run_cycle(rig, KVC_EXPIRY_PERIODIC);
	KUNIT_EXPECT_EQ(test, rig_stats(rig).keys, 1000);
	KUNIT_EXPECT_EQ(test, rig_count(rig, 1000, 1000), 1000);
	rig_audit(rig);
}

static void times_convert_exactly_and_never_wrap(struct kunit *test)
{
	static const s64 unix_times[] = { 4102444800123, S64_MAX - 1, S64_MAX };
	struct kvc_now now = {};
	u64 deadline_ms;

	for (size_t i = 0; i < ARRAY_SIZE(unix_times); i++) {
		deadline_ms = kvc_deadline_from_unix(unix_times[i]);
		KUNIT_EXPECT_NE(test, deadline_ms, KVC_NEVER);
		KUNIT_EXPECT_EQ(test, kvc_deadline_to_unix(deadline_ms), unix_times[i]);
	}
	KUNIT_EXPECT_TRUE(test, kvc_is_due(kvc_deadline_from_unix(S64_MIN), &now));
	KUNIT_EXPECT_EQ(test, kvc_deadline_after(S64_MAX, &now, &deadline_ms), -ERANGE);
	KUNIT_EXPECT_EQ(test, kvc_deadline_after(S64_MIN, &now, &deadline_ms), 0);
	KUNIT_EXPECT_TRUE(test, kvc_is_due(deadline_ms, &now));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_key_dies_at_its_deadline_and_not_before),
	KUNIT_CASE(due_keys_go_in_deadline_order),
	KUNIT_CASE(the_modes_differ_in_what_they_leave),
	KUNIT_CASE(times_convert_exactly_and_never_wrap),
	{}
};

static struct kunit_suite expire_suite = { .name = "kvcache-expire", .test_cases = cases };

kunit_test_suite(expire_suite);
