// SPDX-License-Identifier: GPL-2.0-only
/*
 * When things happen. This needs "tests/vm/run --icount": that clock ignores
 * the host's load, and skips the time that the guest sleeps.
 */
#include "lib/harness.h"

static void store_until(int fd, const char *prefix, unsigned int count, int64_t deadline_ms)
{
	for (unsigned int i = 0; i < count; i++)
		require(!RUN(fd, SET, KEY(key_of(prefix, i)), .flags = F(EXPIRE_AT),
			     .time_ms = deadline_ms).status);
}

static void sleep_until(int64_t deadline_ms)
{
	require(deadline_ms >= unix_ms());
	sleep_ms(deadline_ms - unix_ms());
}

TEST(a_key_is_dead_from_the_millisecond_of_its_deadline)
{
	int fd = fresh_cache("expiry=lazy");
	int64_t start_ms = now_ms() + 1;

	while (now_ms() < start_ms)
		continue;
	ASSERT_EQ(0, set(fd, "k", "v", 1, 3));
	ASSERT_EQ(start_ms, now_ms());
	while (exists(fd, "k"))
		continue;
	EXPECT_EQ(start_ms + 3, now_ms());
}

TEST(timed_mode_does_not_wait_for_a_period)
{
	int fd = fresh_cache("expiry=timed hz=1");

	for (int64_t ttl_ms = 30; ttl_ms < 2 * MINUTE_MS; ttl_ms *= 5) {
		ASSERT_EQ(0, set(fd, "k", "v", 1, ttl_ms));
		sleep_ms(ttl_ms - 2);
		EXPECT_EQ(1, stats(fd).keys);
		sleep_ms(22);
		EXPECT_EQ(0, stats(fd).keys)
			TH_LOG("with a TTL of %jd ms", (intmax_t)ttl_ms);
	}
}

TEST(hz_sets_the_period)
{
	for (unsigned int hz = 2; hz <= 50; hz *= 5) {
		int fd = fresh_cache(text("hz=%u", hz));

		for (unsigned int i = 0; i < 400; i++)
			ASSERT_EQ(0, set(fd, key_of("k", i), "v", 1, 5 + 5 * i));
		sleep_ms(2000);
		EXPECT_LE(stats(fd).expire_cycles, 2 * hz + 2);
		EXPECT_GE(stats(fd).expire_cycles, 3 * hz / 2);
	}
}

static uint64_t dead_keys_left(const char *mode, unsigned int dead, unsigned int live)
{
	int fd = fresh_cache(text("expiry=%s", mode));
	int64_t deadline_ms = unix_ms() + 1000;

	store_until(fd, "live", live, deadline_ms + HOUR_MS);
	store_until(fd, "dead", dead, deadline_ms);
	sleep_until(deadline_ms + 250);
	return stats(fd).keys - live;
}

TEST(periodic_mode_finds_the_few_dead_keys_that_sampling_misses)
{
	EXPECT_EQ(0, dead_keys_left("periodic", 200, 4000));
	EXPECT_GT(dead_keys_left("sampled", 200, 4000), 100);
}

TEST(sampled_mode_goes_round_again_while_many_are_dead)
{
	EXPECT_LT(dead_keys_left("sampled", 4000, 100), 400);
}

TEST(a_cycle_takes_a_quarter_of_the_period)
{
	for (int mode = 0; mode < 2; mode++) {
		int fd = fresh_cache("expiry=lazy hz=250");
		struct kvcache_stats after;

		fill(fd, "k", 20000, 8, 1);
		ASSERT_EQ(0, configure(fd, text("expiry=%s", expiry_modes[mode])));
		ASSERT_TRUE(eventually(!stats(fd).keys));
		after = stats(fd);
		EXPECT_GT(after.expire_cycles, 2);
		EXPECT_GT(after.expire_cycle_us, 1000);
		EXPECT_LE(after.expire_cycle_us / after.expire_cycles, 1200);
	}
}

TEST(a_cache_without_deadlines_does_no_background_work)
{
	for (size_t mode = 0; mode < ARRAY_SIZE(expiry_modes); mode++) {
		int fd = fresh_cache(text("expiry=%s", expiry_modes[mode]));
		uint64_t cycles;

		fill(fd, "for ever", 100, 8, 0);
		fill(fd, "brief", 10, 8, 10);
		sleep_ms(1000);
		cycles = stats(fd).expire_cycles;
		sleep_ms(10000);
		EXPECT_EQ(cycles, stats(fd).expire_cycles);
	}
}

static void ignore_key(const char *key, void *context)
{
}

TEST(dead_keys_do_not_pile_up_among_long_lived_ones)
{
	enum { LONG_LIVED = 80000, PER_STEP = 50, STEP_MS = 10, TTL_MS = 300, TICK_MS = 100 };
	struct kvcache_scan scan = { .count = 10 };
	int fd = fresh_cache("");
	int64_t start_ms;

	fill(fd, "long", LONG_LIVED, 8, HOUR_MS);
	start_ms = unix_ms();
	for (int64_t step = 1; step <= 300; step++) {
		fill(fd, text("short:%d", (int)step), PER_STEP, 8, TTL_MS);
		ASSERT_GE(scan_step(fd, &scan, ignore_key, NULL), 0);
		ASSERT_LT(stats(fd).keys, LONG_LIVED + (TTL_MS + 2 * TICK_MS) / STEP_MS * PER_STEP);
		if (unix_ms() < start_ms + step * STEP_MS)
			sleep_until(start_ms + step * STEP_MS);
	}
}

static uint64_t held_after_finding_dead(const char *lazyfree)
{
	int fd = fresh_cache(text("expiry=lazy lazyfree-lazy-expire=%s", lazyfree));

	require(!set_stamped(fd, "k", MB, 1));
	sleep_ms(3);
	require(get_stamped(fd, "k") == -ENOENT);
	return stats(fd).used_memory;
}

TEST(lazyfree_takes_the_freeing_off_the_caller)
{
	EXPECT_GT(held_after_finding_dead("yes"), MB);
	EXPECT_LT(held_after_finding_dead("no"), MB / 2);
}

TEST(lfu_counters_decay)
{
	int fd = fresh_cache("policy=allkeys-lfu lfu_log_factor=0");

	fill(fd, "k", 1, 8, 0);
	for (int i = 0; i < 15; i++)
		read_keys(fd, "k", 1);
	sleep_ms(4 * MINUTE_MS);
	EXPECT_EQ(16, RUN(fd, FREQ, KEY("k:0")).number);
	ASSERT_EQ(0, configure(fd, "lfu_decay_time=2"));
	EXPECT_EQ(18, RUN(fd, FREQ, KEY("k:0")).number);
	ASSERT_EQ(0, configure(fd, "lfu_decay_time=0"));
	EXPECT_EQ(20, RUN(fd, FREQ, KEY("k:0")).number);
}

TEST(a_lease_lasts_30_seconds_by_default)
{
	struct kvcache_lease lease = { KEY("k"), .wait_ms = KVCACHE_LEASE_DEFAULT_MS - 500 };
	int fd = fresh_cache("");
	int64_t start_ms = now_ms();

	take_lease(fd, "k", 0);
	EXPECT_TRUE(child_succeeds(in_child({
		require(call(fd, KVCACHE_IOC_LEASE, &lease) == -ETIMEDOUT);
		lease.wait_ms = UINT32_MAX;
		require(!call(fd, KVCACHE_IOC_LEASE, &lease) && lease.token);
	})));
	EXPECT_GE(now_ms() - start_ms, KVCACHE_LEASE_DEFAULT_MS);
	EXPECT_LE(now_ms() - start_ms, KVCACHE_LEASE_DEFAULT_MS + 2500);
}
