// SPDX-License-Identifier: GPL-2.0-only
/* Life at the cap, whatever the policy. */
#include "lib/harness.h"
#include "lib/writes.h"

static int64_t frequency(int fd, const char *key)
{
	return RUN(fd, FREQ, KEY(key)).number;
}

TEST(with_nothing_to_evict_writes_fail_and_the_rest_works)
{
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		unsigned int count;
		int fd;

		if (strstr(policies[i], "allkeys"))
			continue;
		fd = fresh_cache(text("maxmemory=512kb policy=%s", policies[i]));
		count = fill_to_cap(fd, "k", 1000, 0);
		EXPECT_EQ(1, stats(fd).rejected_writes);
		EXPECT_EQ(-ENOSPC, set_stamped(fd, "k:0", 100 * KB, HOUR_MS));
		EXPECT_EQ(-ENOSPC, RUN(fd, APPEND, KEY("k:1"), BYTES(returned(), 100 * KB)).status);
		EXPECT_EQ(3, stats(fd).rejected_writes);
		EXPECT_EQ(0, stats(fd).evicted_keys | stats(fd).expires);
		EXPECT_EQ(count, read_keys(fd, "k", count));
		EXPECT_EQ(FOUND | APPLIED, RUN(fd, DEL, KEY("k:0")).flags);
		EXPECT_EQ(111, delete_prefix(fd, "k:1"));
		fill(fd, "again", 100, 1000, 0);
	}
}

TEST(a_lone_key_with_a_ttl_is_found)
{
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		int fd;

		if (!strstr(policies[i], "volatile"))
			continue;
		fd = scaled_cache(text("maxmemory=512kb policy=%s", policies[i]));
		ASSERT_EQ(0, set_stamped(fd, "lone", scaled(20 * KB), HOUR_MS));
		fill_to_cap(fd, "k", scaled(1000), 0);
		EXPECT_FALSE(exists(fd, "lone"));
		EXPECT_EQ(1, stats(fd).evicted_keys);
	}
}

TEST(dead_keys_go_before_live_ones_and_before_a_refusal)
{
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		int fd = fresh_cache(text("maxmemory=1mb expiry=lazy policy=%s", policies[i]));

		fill(fd, "live", 30, 10000, HOUR_MS);
		fill(fd, "dead", 50, 10000, 1);
		sleep_ms(3);
		fill(fd, "new", 45, 10000, 0);
		EXPECT_EQ(0, stats(fd).evicted_keys);
		EXPECT_GT(stats(fd).expired_keys, 20);
	}
}

TEST(deadlines_and_deletes_work_at_any_cap)
{
	int fd = fresh_cache("");

	fill(fd, "k", 3, 100, HOUR_MS);
	put(fd, "plain", "v");
	ASSERT_EQ(0, configure(fd, "maxmemory=1"));
	EXPECT_EQ(-ENOSPC, set(fd, "new", "", 0, 0));
	EXPECT_EQ(FOUND | APPLIED, RUN(fd, EXPIRE, KEY("k:0"), .flags = F(PERSIST)).flags);
	EXPECT_EQ(9 * HOUR_MS,
		  RUN(fd, EXPIRE, KEY("k:1"), .flags = F(TTL), .time_ms = 9 * HOUR_MS).ttl_ms);
	EXPECT_EQ(100, RUN(fd, DEL, KEY("k:2"), .flags = F(GET)).data_len);
	EXPECT_EQ(FOUND | APPLIED, RUN(fd, EXPIRE, KEY("plain"), .flags = F(TTL)).flags);
	EXPECT_EQ(2, read_keys(fd, "k", 3));
}

TEST(a_full_cache_lets_keys_be_given_their_first_ttl)
{
	int fd = scaled_cache("maxmemory=1mb");
	unsigned int count = fill_to_cap(fd, "k", scaled(100), 0), granted = 0;

	for (unsigned int i = 0; i < count; i++) {
		int status = RUN(fd, EXPIRE, KEY(key_of("k", i)), .flags = F(TTL),
				 .time_ms = HOUR_MS).status;

		ASSERT_TRUE(!status || (status == -ENOSPC && i >= 100));
		granted += !status;
	}
	EXPECT_EQ(granted, stats(fd).expires);
	EXPECT_EQ(count, read_keys(fd, "k", count));
	EXPECT_LE(stats(fd).used_memory_peak, scaled(MB));
}

TEST(a_lowered_cap_evicts_as_far_as_the_policy_allows)
{
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		int fd = fresh_cache(text("policy=%s", policies[i]));
		bool evicts = strcmp(policies[i], "noeviction") != 0;

		fill(fd, "for ever", 20, 1000, 0);
		fill(fd, "k", 300, 5000, HOUR_MS);
		ASSERT_EQ(0, configure(fd, "maxmemory=1mb"));
		EXPECT_EQ(evicts, stats(fd).used_memory <= MB);
		EXPECT_GT(stats(fd).keys, 120);
		ASSERT_EQ(0, configure(fd, "maxmemory=1"));
		EXPECT_EQ(!evicts ? 320 : strstr(policies[i], "volatile") ? 20 : 0, stats(fd).keys);
		EXPECT_EQ(320, stats(fd).keys + stats(fd).evicted_keys);
		EXPECT_EQ(-ENOSPC, set(fd, "k", "v", 1, 0));
	}
}

/* Fills a cache and lowers its cap. Another process does @work as soon as it sees the new one. */
static struct kvcache_stats lower_cap_beside(int64_t cap_bytes, void (*work)(int fd))
{
	int fd = scaled_cache("policy=allkeys-lru");
	pid_t other;

	fill(fd, "k", 16000, scaled(500), 0);
	other = in_child({
		while (strtoll(setting(fd, "maxmemory"), NULL, 10) != cap_bytes)
			;
		work(fd);
	});
	require(!configure(fd, text("maxmemory=%jd", (intmax_t)cap_bytes)));
	require(child_succeeds(other));
	return stats(fd);
}

static void write_and_configure(int fd)
{
	require(!set_stamped(fd, "new", 3 * PAGE, 0));
	require(!configure(fd, "hz=11"));
}

TEST(callers_that_meet_a_lowered_cap_together_evict_no_more_than_one_would)
{
	struct kvcache_stats after = lower_cap_beside(scaled(2 * MB), write_and_configure);

	EXPECT_LE(after.used_memory, scaled(2 * MB));
	EXPECT_GT(after.keys, 2500);
}

static void write_large_value(int fd)
{
	require(!set(fd, "new", zeroes(), scaled(5 * MB) / 2, 0));
}

TEST(a_large_write_does_not_pay_again_for_a_lowered_cap)
{
	struct kvcache_stats after = lower_cap_beside(scaled(6 * MB), write_large_value);

	EXPECT_LE(after.used_memory, scaled(6 * MB));
	EXPECT_GT(after.keys, 5000);
}

TEST(a_lowered_cap_is_met_when_many_keys_share_one_value)
{
	int fd = fresh_cache("policy=allkeys-lru");

	ASSERT_EQ(0, set_stamped(fd, "k", 4 * MB - KB / 16, 0));
	for (unsigned int i = 0; i < 600; i++)
		ASSERT_EQ(0, RUN(fd, COPY, KEY("k"), OPERAND(key_of("copy", i))).status);
	ASSERT_EQ(0, configure(fd, "maxmemory=1mb"));
	EXPECT_LE(stats(fd).used_memory, MB);
}

TEST(a_value_larger_than_the_cap_evicts_nothing)
{
	int fd = scaled_cache("maxmemory=1mb policy=allkeys-lru");

	fill(fd, "k", 1000, scaled(100), HOUR_MS);
	EXPECT_EQ(-ENOSPC, set(fd, "new", zeroes(), scaled(2 * MB), 0));
	EXPECT_EQ(-ENOSPC, set(fd, "k:0", zeroes(), scaled(2 * MB), 0));
	EXPECT_EQ(-ENOSPC, set_stamped(fd, "k:0", scaled(MB) - PAGE, 0));
	EXPECT_EQ(-ENOSPC,
		  RUN(fd, SETRANGE, KEY("k:0"), VALUE("x"), .number = scaled(2 * MB)).status);
	EXPECT_EQ(1000, read_keys(fd, "k", 1000));
	EXPECT_GT(ttl_of(fd, "k:0"), 0);
	EXPECT_EQ(0, stats(fd).evicted_keys);
}

TEST(a_write_whose_condition_fails_evicts_nothing)
{
	int fd = fresh_cache("maxmemory=1mb policy=allkeys-lru");

	fill(fd, "k", 700, 1000, 0);
	EXPECT_EQ(0, RUN(fd, SET, KEY("new"), BYTES(returned(), MB / 2), .flags = F(XX)).flags);
	EXPECT_EQ(FOUND, RUN(fd, SET, KEY("k:0"), BYTES(returned(), MB / 2), .flags = F(NX)).flags);
	EXPECT_EQ(0, stats(fd).evicted_keys);
}

TEST(a_write_evicts_a_handful_while_the_index_grows_at_the_cap)
{
	int fd = scaled_cache("policy=allkeys-lru");
	uint64_t evicted, index_bytes;

	fill(fd, "k", 16000, scaled(200), 0);
	ASSERT_EQ(0, configure(fd, text("maxmemory=%ju",
					(uintmax_t)stats(fd).used_memory * 101 / 100)));
	index_bytes = stats(fd).used_memory_index;
	for (unsigned int i = 0; i < 1600; i++) {
		evicted = stats(fd).evicted_keys;
		ASSERT_EQ(0, set_stamped(fd, key_of("new", i), 8, HOUR_MS));
		ASSERT_LE(stats(fd).evicted_keys - evicted, 64);
	}
	EXPECT_GT(stats(fd).used_memory_index, index_bytes);
	EXPECT_GT(stats(fd).keys, 16000);
}

TEST(after_a_switch_to_lfu_old_keys_count_as_new)
{
	int fd = fresh_cache("policy=allkeys-lru lfu_log_factor=0 lfu_decay_time=0");

	fill(fd, "k", 300, 8, 0);
	ASSERT_EQ(0, configure(fd, "policy=allkeys-lfu"));
	for (unsigned int i = 0; i < 300; i++)
		ASSERT_EQ(5, frequency(fd, key_of("k", i)));
	for (int i = 0; i < 20; i++)
		read_keys(fd, "k", 1);
	EXPECT_EQ(25, frequency(fd, "k:0"));
	put(fd, "k:0", "overwritten");
	EXPECT_GE(frequency(fd, "k:0"), 25);
}

TEST(the_lfu_counter_is_logarithmic_and_stops_at_255)
{
	int fd = fresh_cache("policy=allkeys-lfu lfu_decay_time=0");

	fill(fd, "k", 1, 8, 0);
	for (int i = 0; i < 1000; i++)
		read_keys(fd, "k", 1);
	EXPECT_GT(frequency(fd, "k:0"), 9);
	EXPECT_LT(frequency(fd, "k:0"), 40);
	ASSERT_EQ(0, configure(fd, "lfu_log_factor=0"));
	for (int i = 0; i < 300; i++)
		read_keys(fd, "k", 1);
	EXPECT_EQ(255, frequency(fd, "k:0"));
}

TEST(switching_policies_on_a_full_cache_keeps_the_keys)
{
	int fd = scaled_cache("maxmemory=1mb");
	unsigned int count = fill_to_cap(fd, "k", scaled(400), HOUR_MS);

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		ASSERT_EQ(0, configure(fd, "policy=allkeys-adaptive"));
		fill(fd, "new", 10, scaled(400), HOUR_MS);
		ASSERT_EQ(0, configure(fd, text("policy=%s", policies[i])));
	}
	EXPECT_GT(read_keys(fd, "k", count), count * 9 / 10);
	EXPECT_LE(stats(fd).used_memory_peak, scaled(MB));
}
