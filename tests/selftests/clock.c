// SPDX-License-Identifier: GPL-2.0-only
/* Deadlines under a wall clock that steps. */
#include <time.h>

#include "lib/harness.h"

static void step_clock(int seconds)
{
	struct timespec now;

	require(!clock_gettime(CLOCK_REALTIME, &now));
	now.tv_sec += seconds;
	require(!clock_settime(CLOCK_REALTIME, &now));
}

TEST(a_step_of_the_clock_changes_no_lifetime)
{
	static const int steps_s[] = { 3600, -7200, 3600 };
	int fd = fresh_cache("hz=100");
	int64_t start_ms = now_ms();

	ASSERT_EQ(0, set(fd, "lock", "a", 1, MINUTE_MS));
	for (size_t i = 0; i < ARRAY_SIZE(steps_s); i++) {
		int64_t before_ms, ttl_ms;
		struct kvcache_result lock;

		ASSERT_EQ(0, set(fd, "brief", "a", 1, 30));
		step_clock(steps_s[i]);
		EXPECT_TRUE(eventually(stats(fd).keys == 1));
		before_ms = unix_ms();
		lock = RUN(fd, GET, KEY("lock"));
		ttl_ms = lock.ttl_ms;
		EXPECT_LE(ttl_ms, MINUTE_MS);
		EXPECT_GE(ttl_ms, MINUTE_MS - (now_ms() - start_ms));
		EXPECT_GE(lock.expire_at_ms, before_ms + ttl_ms - 1);
		EXPECT_LE(lock.expire_at_ms, unix_ms() + ttl_ms + 1);
	}
}

TEST(a_unix_deadline_is_read_by_the_clock_as_it_stands)
{
	int fd = fresh_cache("");
	int64_t ttl_ms;

	step_clock(7200);
	ttl_ms = RUN(fd, SET, KEY("k"), .flags = F(EXPIRE_AT),
		     .time_ms = unix_ms() + HOUR_MS).ttl_ms;
	step_clock(-7200);
	EXPECT_LE(ttl_ms, HOUR_MS + 1);
	EXPECT_GT(ttl_ms, HOUR_MS - PATIENCE_MS);
}

TEST(a_check_of_a_deadline_holds_across_a_step)
{
	struct kvcache_op check = OP(CHECK, KEY("k"), .flags = F(IF_DEADLINE));
	struct kvcache_result result;
	int fd = fresh_cache("");

	ASSERT_EQ(0, set(fd, "k", "v", 1, HOUR_MS));
	result = RUN(fd, DEADLINE, KEY("k"));
	check.version = result.version;
	check.time_ms = result.number;
	step_clock(60);
	ASSERT_EQ(1, run_batch(fd, &check, &result, 1, ATOMIC));
	step_clock(-60);
	EXPECT_EQ(FOUND | APPLIED, result.flags);

	RUN(fd, EXPIRE, KEY("k"), .flags = F(TTL), .time_ms = 2 * HOUR_MS);
	ASSERT_EQ(1, run_batch(fd, &check, &result, 1, ATOMIC));
	EXPECT_EQ(FOUND, result.flags);
	EXPECT_EQ(0, stats(fd).keyspace_hits);
}

TEST(the_farthest_deadline_survives_a_step)
{
	int fd = fresh_cache("");
	struct kvcache_result result;

	RUN(fd, SET, KEY("k"), .flags = F(EXPIRE_AT), .time_ms = INT64_MAX);
	step_clock(3600);
	result = RUN(fd, STAT, KEY("k"));
	step_clock(-3600);
	EXPECT_GT(result.expire_at_ms, INT64_MAX / 2);
	EXPECT_GT(result.ttl_ms, INT64_MAX / 2);
}
