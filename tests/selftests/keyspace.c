// SPDX-License-Identifier: GPL-2.0-only
/* The operations on keys: looking at, deleting, moving and flushing them. */
#include "lib/harness.h"

TEST(del_may_return_the_value_or_check_its_version)
{
	int fd = fresh_cache("");
	uint64_t version = RUN(fd, SET, KEY("k"), VALUE("v")).version;
	struct kvcache_result result;

	EXPECT_EQ(0, RUN(fd, DEL, KEY("other")).flags);
	EXPECT_EQ(FOUND, RUN(fd, DEL, KEY("k"), .flags = F(IF_VERSION)).flags);
	EXPECT_EQ(FOUND,
		  RUN(fd, DEL, KEY("k"), .flags = F(IF_VERSION), .version = version + 1).flags);
	result = RUN(fd, DEL, KEY("k"), .flags = F(IF_VERSION) | F(GET), .version = version);
	EXPECT_STREQ("v", returned());
	EXPECT_EQ(FOUND | APPLIED, result.flags);
	EXPECT_EQ(0, result.version | result.value_len);
	EXPECT_EQ(KVCACHE_NO_KEY, result.ttl_ms);
	EXPECT_EQ(0, stats(fd).keys);
}

TEST(del_may_check_the_value)
{
	int fd = fresh_cache("");

	put(fd, "k", "mine");
	EXPECT_EQ(FOUND, RUN(fd, DEL, KEY("k"), OPERAND("ours"), .flags = F(IF_EQUAL)).flags);
	EXPECT_EQ(FOUND | APPLIED,
		  RUN(fd, DEL, KEY("k"), OPERAND("mine"), .flags = F(IF_EQUAL)).flags);
	EXPECT_FALSE(exists(fd, "k"));
}

TEST(reads_count_as_hits_and_accesses_unless_told_not_to)
{
	const struct {
		struct kvcache_op op;
		int hits, accesses;
	} cases[] = {
		{ OP(GET, KEY("k")), 1, 1 },
		{ OP(GET, KEY("k"), .flags = F(PEEK)), 0, 0 },
		{ OP(GETRANGE, KEY("k")), 1, 1 },
		{ OP(STAT, KEY("k")), 1, 0 },
		{ OP(STAT, KEY("k"), .flags = F(TOUCH)), 1, 1 },
		{ OP(STAT, KEY("k"), .flags = F(PEEK)), 0, 0 },
		{ OP(SET, KEY("k"), VALUE("1")), 0, 1 },
		{ OP(INCR, KEY("k")), 0, 1 },
	};
	int fd = fresh_cache("policy=allkeys-lfu lfu_log_factor=0 lfu_decay_time=0");

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, call(fd, KVCACHE_IOC_RESET_STATS, NULL));
		run(fd, cases[i].op);
		EXPECT_EQ(cases[i].hits, stats(fd).keyspace_misses)
			TH_LOG("case %zu", i);
		RUN(fd, DEL, KEY("k"));
		put(fd, "k", "1");
		run(fd, cases[i].op);
		EXPECT_EQ(cases[i].hits, stats(fd).keyspace_hits)
			TH_LOG("case %zu", i);
		EXPECT_EQ(5 + cases[i].accesses, RUN(fd, FREQ, KEY("k")).number)
			TH_LOG("case %zu", i);
		RUN(fd, DEL, KEY("k"));
	}
}

TEST(the_policy_decides_between_idletime_and_freq)
{
	int fd = fresh_cache("");

	put(fd, "k", "v");
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		bool counts = strstr(policies[i], "lfu") || strstr(policies[i], "adaptive");

		ASSERT_EQ(0, configure(fd, text("policy=%s", policies[i])));
		EXPECT_EQ(counts ? -EOPNOTSUPP : 0, RUN(fd, IDLETIME, KEY("k")).status);
		EXPECT_EQ(counts ? 0 : -EOPNOTSUPP, RUN(fd, FREQ, KEY("k")).status);
	}
}

TEST(idletime_runs_from_the_last_access)
{
	const int64_t tick_ms = 20;
	int fd = fresh_cache("policy=allkeys-lru");
	int64_t start_ms, idle_ms;

	EXPECT_EQ(0, RUN(fd, IDLETIME, KEY("k")).flags);
	put(fd, "k", "v");
	sleep_ms(200);
	RUN(fd, STAT, KEY("k"));
	RUN(fd, GET, KEY("k"), .flags = F(PEEK));
	EXPECT_TRUE(RUN(fd, IDLETIME, KEY("k")).number >= 100);
	start_ms = now_ms();
	RUN(fd, GET, KEY("k"));
	idle_ms = RUN(fd, IDLETIME, KEY("k")).number;
	EXPECT_LE(idle_ms, now_ms() - start_ms + tick_ms);
}

TEST(usage_is_a_little_more_than_the_bytes_held)
{
	int fd = fresh_cache("");

	EXPECT_EQ(0, RUN(fd, USAGE, KEY("k")).flags);
	for (int64_t len = 1; len < MB; len *= 7) {
		int64_t usage;

		ASSERT_EQ(0, set_stamped(fd, "k", len, 0));
		usage = RUN(fd, USAGE, KEY("k")).number;
		EXPECT_GT(usage, len + 1);
		EXPECT_LT(usage, len + len / 4 + 128);
	}
}

TEST(randomkey_reaches_every_live_key_and_no_dead_one)
{
	int fd = fresh_cache("expiry=lazy");
	unsigned int seen = 0;

	fill(fd, "dead", 200, 8, 1);
	sleep_ms(3);
	EXPECT_EQ(0, RUN(fd, RANDOMKEY).flags);
	fill(fd, "dead", 200, 8, 1);
	sleep_ms(3);
	fill(fd, "k", 8, 8, 0);
	for (int i = 0; i < 100000 && seen != 0xff; i++) {
		ASSERT_EQ(FOUND, RUN(fd, RANDOMKEY).flags);
		ASSERT_EQ(0, strncmp("k:", returned(), 2));
		seen |= 1 << (returned()[2] - '0');
	}
	EXPECT_EQ(0xff, seen);
}

TEST(the_index_grows_and_shrinks)
{
	int fd = fresh_cache("");
	uint64_t empty_bytes = stats(fd).used_memory_index, full_bytes;

	fill(fd, "k", 12000, 8, HOUR_MS);
	full_bytes = stats(fd).used_memory_index;
	EXPECT_GT(full_bytes, empty_bytes + 12000 * 8);
	EXPECT_EQ(12000, RUN(fd, COUNT).number);
	for (unsigned int i = 100; i < 12000; i++)
		ASSERT_EQ(FOUND | APPLIED, RUN(fd, DEL, KEY(key_of("k", i))).flags);
	EXPECT_EQ(100, RUN(fd, COUNT).number);
	EXPECT_TRUE(eventually(stats(fd).used_memory_index < full_bytes / 2));
	EXPECT_EQ(100, read_keys(fd, "k", 100));
}

TEST(rename_and_copy_carry_the_value_and_deadline)
{
	static char value[70 * KB];
	int64_t deadline_ms = unix_ms() + HOUR_MS;
	int fd = fresh_cache("");

	for (size_t len = 1; len <= sizeof(value); len *= 16) {
		stamp(value, len, "a longer name", 1);
		RUN(fd, SET, KEY("a"), BYTES(value, len), .flags = F(EXPIRE_AT),
		    .time_ms = deadline_ms);
		EXPECT_EQ(FOUND | APPLIED, RUN(fd, COPY, KEY("a"), OPERAND("b")).flags);
		EXPECT_EQ(FOUND | APPLIED,
			  RUN(fd, RENAME, KEY("b"), OPERAND("a longer name")).flags);
		EXPECT_EQ(len, RUN(fd, STAT, KEY("a")).value_len);
		EXPECT_FALSE(exists(fd, "b"));
		EXPECT_EQ(len, get_stamped(fd, "a longer name"));
		EXPECT_EQ(deadline_ms, RUN(fd, STAT, KEY("a longer name")).expire_at_ms);
	}
	put(fd, "b", "for ever");
	RUN(fd, RENAME, KEY("b"), OPERAND("a"));
	EXPECT_EQ(KVCACHE_NO_DEADLINE, ttl_of(fd, "a"));
	EXPECT_EQ(1, stats(fd).expires);
}

TEST(rename_and_copy_may_do_nothing)
{
	int fd = fresh_cache("");

	put(fd, "a", "1");
	put(fd, "b", "2");
	for (uint32_t opcode = KVCACHE_OP_RENAME; opcode <= KVCACHE_OP_COPY; opcode++) {
		struct kvcache_op missing = { opcode, KEY("none"), OPERAND("a") };
		struct kvcache_op taken = { opcode, F(NX), KEY("a"), OPERAND("b") };
		struct kvcache_op itself = { opcode, KEY("a"), OPERAND("a") };

		EXPECT_EQ(0, run(fd, missing).flags);
		EXPECT_EQ(FOUND, run(fd, taken).flags);
		EXPECT_TRUE(run(fd, itself).flags & FOUND);
		EXPECT_STREQ("1", value_of(fd, "a"));
		EXPECT_STREQ("2", value_of(fd, "b"));
	}
	EXPECT_EQ(FOUND | APPLIED, RUN(fd, RENAME, KEY("a"), OPERAND("c"), .flags = F(NX)).flags);
}

TEST(flush_returns_with_the_memory_free)
{
	int fd = fresh_cache("");
	uint64_t empty_bytes = stats(fd).used_memory;

	fill(fd, "small", 3000, 100, HOUR_MS);
	fill(fd, "large", 10, 100 * KB, 0);
	ASSERT_EQ(0, RUN(fd, FLUSH).status);
	EXPECT_EQ(empty_bytes, stats(fd).used_memory);
	EXPECT_EQ(0, stats(fd).keys | stats(fd).expires);
	EXPECT_EQ(0, count_keys(fd, "small", 3000));
}

TEST(an_async_flush_hides_the_keys_at_once_and_spares_later_ones)
{
	int fd = fresh_cache("");

	fill(fd, "k", 3000, 1000, HOUR_MS);
	ASSERT_EQ(0, RUN(fd, FLUSH, .flags = F(ASYNC)).status);
	EXPECT_EQ(0, RUN(fd, COUNT).number);
	fill(fd, "k", 10, 1000, 0);
	EXPECT_EQ(10, count_keys(fd, "k", 3000));
	EXPECT_TRUE(eventually(stats(fd).used_memory < 256 * KB));
	EXPECT_EQ(10, read_keys(fd, "k", 10));
	EXPECT_EQ(0, stats(fd).expires);
}

TEST(delprefix_deletes_and_counts_the_live_keys_that_match)
{
	int fd = fresh_cache("expiry=lazy");

	fill(fd, "user:42", 2000, 8, 0);
	fill(fd, "user:421", 100, 8, HOUR_MS);
	fill(fd, "user:42:dead", 10, 8, 1);
	put(fd, "user:42", "shorter than the prefix");
	put(fd, "user:42:", "the prefix itself");
	sleep_ms(3);
	EXPECT_EQ(0, delete_prefix(fd, "user:4*"));
	EXPECT_EQ(2001, delete_prefix(fd, "user:42:"));
	EXPECT_EQ(0, count_keys(fd, "user:42", 2000));
	EXPECT_EQ(100, read_keys(fd, "user:421", 100));
	EXPECT_EQ(101, delete_prefix(fd, ""));
	EXPECT_EQ(0, RUN(fd, COUNT).number);
}

TEST(delprefix_checks_its_request)
{
	struct kvcache_delprefix flagged = { .flags = 1 }, unreadable = { .prefix_len = 1 };
	struct kvcache_delprefix binary = { .prefix = address("k\0x"), .prefix_len = 3 };
	int fd = fresh_cache("");

	put(fd, "k", "v");
	RUN(fd, SET, .key = address("k\0xy"), .key_len = 4);
	RUN(fd, SET, .key = address("k\0yx"), .key_len = 4);
	EXPECT_EQ(-EINVAL, call(fd, KVCACHE_IOC_DELPREFIX, &flagged));
	EXPECT_EQ(-EFAULT, call(fd, KVCACHE_IOC_DELPREFIX, &unreadable));
	EXPECT_EQ(0, call(fd, KVCACHE_IOC_DELPREFIX, &binary));
	EXPECT_EQ(1, binary.deleted);
	EXPECT_EQ(2, RUN(fd, COUNT).number);
	EXPECT_EQ(-EFAULT, call(fd, KVCACHE_IOC_DELPREFIX, map_read_only(PAGE)));
}
