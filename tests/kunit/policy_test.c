// SPDX-License-Identifier: GPL-2.0-only
/* Access words and ghosts. */
#include "rig.h"

static u64 after_hits(struct rig *rig, u64 access, unsigned int hits)
{
	while (hits--)
		access = kvc_policy_accessed(kvc_policy(rig->cache), access, &rig->now);
	return access;
}

static s64 frequency(struct rig *rig, u64 access)
{
	return kvc_policy_frequency(kvc_policy(rig->cache), access, &rig->now);
}

static void idle_time_is_right_across_the_stamps_wrap(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy allkeys-lru");
	struct kvc_policy *policy = kvc_policy(rig->cache);
	u64 access;

	rig->now.local_ns = (KVC_ACCESS_STAMP << KVC_STAMP_SHIFT) - NSEC_PER_SEC;
	access = kvc_policy_new_access(policy, &rig->now);
	rig_advance(rig, 5120);
	KUNIT_EXPECT_EQ(test, kvc_policy_idle_ms(policy, access, &rig->now), 5120);
	rig->now.local_ns -= 6 * NSEC_PER_SEC;
	KUNIT_EXPECT_EQ(test, kvc_policy_idle_ms(policy, access, &rig->now), 0);
}

static void lfu_counts_logarithmically(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy allkeys-lfu");
	u64 access = kvc_policy_new_access(kvc_policy(rig->cache), &rig->now);

	KUNIT_EXPECT_EQ(test, frequency(rig, access), 5);
	KUNIT_EXPECT_EQ(test, frequency(rig, after_hits(rig, access, 1)), 6);
	/* n steps take about 5n^2 hits, so 100,000 give 141. */
	KUNIT_EXPECT_LE(test, abs(frequency(rig, after_hits(rig, access, 100000)) - 146), 20);
	rig_configure(rig, "lfu-log-factor 0");
	KUNIT_EXPECT_EQ(test, frequency(rig, after_hits(rig, access, 100)), 105);
	KUNIT_EXPECT_EQ(test, frequency(rig, after_hits(rig, access, 300)), 255);
}

static void lfu_counts_hits_that_come_together_as_it_does_single_ones(struct kunit *test)
{
	static const unsigned int counts[] = { 1, 7, 40, 1024 };
	struct rig *rig = rig_create(test, "policy allkeys-lfu");
	struct kvc_policy *policy = kvc_policy(rig->cache);
	u64 fresh = kvc_policy_new_access(policy, &rig->now);
	const int keys = 400;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		s64 gap = 0;

		for (int key = 0; key < keys; key++)
			gap += frequency(rig, after_hits(rig, fresh, counts[i])) -
			       frequency(rig, kvc_lfu_accessed(policy, fresh, counts[i],
							       rig->now.local_ns,
							       kvc_now_random(&rig->now)));
		KUNIT_EXPECT_LT_MSG(test, abs(gap), keys * 2 / 3, "%u hits", counts[i]);
	}
}

static void lfu_decays_by_whole_periods(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy allkeys-lfu lfu-log-factor 0");
	u64 access = after_hits(rig, kvc_policy_new_access(kvc_policy(rig->cache), &rig->now), 10);

	rig_advance(rig, 59 * MSEC_PER_SEC);
	access = after_hits(rig, access, 1);
	KUNIT_EXPECT_EQ(test, frequency(rig, access), 16);
	rig_advance(rig, MSEC_PER_SEC);
	KUNIT_EXPECT_EQ(test, frequency(rig, access), 15);
	rig_advance(rig, 3600 * MSEC_PER_SEC);
	KUNIT_EXPECT_EQ(test, frequency(rig, access), 0);
	rig_configure(rig, "lfu-decay-time 0");
	KUNIT_EXPECT_EQ(test, frequency(rig, access), 16);
}

static void another_schemes_word_counts_as_new(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");
	u64 access = kvc_policy_new_access(kvc_policy(rig->cache), &rig->now);

	KUNIT_EXPECT_EQ(test, frequency(rig, access), -EOPNOTSUPP);
	rig_configure(rig, "policy volatile-lfu");
	KUNIT_EXPECT_EQ(test, frequency(rig, access), 5);
	rig_configure(rig, "policy allkeys-adaptive");
	KUNIT_EXPECT_EQ(test, frequency(rig, access), 0);
	KUNIT_EXPECT_EQ(test, frequency(rig, after_hits(rig, access, 1)), 1);
}

static void adaptive_counts_one_hit_a_tick(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy allkeys-adaptive");
	struct kvc_policy *policy = kvc_policy(rig->cache);
	u64 access = kvc_policy_new_access(policy, &rig->now);

	for (int tick = 0; tick < 20; tick++) {
		access = after_hits(rig, access, 3);
		KUNIT_EXPECT_EQ(test, frequency(rig, access), min(tick, 3));
		atomic64_add(KVC_SHARDS, &policy->subticks);
	}
}

static void a_ghost_restores_a_frequency_once_and_not_for_ever(struct kunit *test)
{
	struct rig *rig = rig_create(test, "policy allkeys-adaptive");
	struct kvc_shard *shard = rig->cache->keyspace.shards;
	struct kvc_policy *policy = kvc_policy(rig->cache);
	u64 victim = kvc_history_access((struct kvc_history){ kvc_policy_tick(policy), 0 });
	u64 soon, again, late;

	kvc_shard_lock(shard);
	kvc_ghosts_remember(&shard->ghosts, policy, 0, BIT_ULL(40), victim);
	kvc_ghosts_remember(&shard->ghosts, policy, 0, BIT_ULL(41), victim);
	soon = kvc_ghosts_admit(&shard->ghosts, policy, 0, BIT_ULL(40));
	again = kvc_ghosts_admit(&shard->ghosts, policy, 0, BIT_ULL(40));
	atomic64_add(1000 * KVC_SHARDS, &policy->subticks);
	late = kvc_ghosts_admit(&shard->ghosts, policy, 0, BIT_ULL(41));
	kvc_shard_unlock(shard);
	KUNIT_EXPECT_EQ(test, frequency(rig, soon), 1);
	KUNIT_EXPECT_EQ(test, frequency(rig, again), 0);
	KUNIT_EXPECT_EQ(test, frequency(rig, late), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(idle_time_is_right_across_the_stamps_wrap),
	KUNIT_CASE(lfu_counts_logarithmically),
	KUNIT_CASE(lfu_counts_hits_that_come_together_as_it_does_single_ones),
	KUNIT_CASE(lfu_decays_by_whole_periods),
	KUNIT_CASE(another_schemes_word_counts_as_new),
	KUNIT_CASE(adaptive_counts_one_hit_a_tick),
	KUNIT_CASE(a_ghost_restores_a_frequency_once_and_not_for_ever),
	{}
};

static struct kunit_suite policy_suite = { .name = "kvcache-policy", .test_cases = cases };

kunit_test_suite(policy_suite);
