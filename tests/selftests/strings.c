// SPDX-License-Identifier: GPL-2.0-only
/* The operations on a value: GET, SET, INCR, APPEND and the ranges. */
#include "lib/harness.h"

TEST(a_result_describes_the_key)
{
	int64_t deadline_ms = unix_ms() + HOUR_MS;
	struct kvcache_result written, result;
	int fd = fresh_cache("");

	result = RUN(fd, GET, KEY("k"));
	EXPECT_EQ(0, result.status | result.flags | result.value_len | result.version);
	EXPECT_EQ(KVCACHE_NO_KEY, result.ttl_ms);
	EXPECT_EQ(KVCACHE_NO_KEY, result.expire_at_ms);

	written = RUN(fd, SET, KEY("k"), VALUE("abc"));
	EXPECT_EQ(APPLIED, written.flags);
	EXPECT_EQ(KVCACHE_NO_DEADLINE, written.ttl_ms);
	EXPECT_EQ(KVCACHE_NO_DEADLINE, written.expire_at_ms);

	written = RUN(fd, SET, KEY("k"), VALUE("hello"), .flags = F(EXPIRE_AT),
		      .time_ms = deadline_ms);
	EXPECT_EQ(FOUND | APPLIED, written.flags);
	EXPECT_EQ(5, written.value_len);
	EXPECT_EQ(0, written.data_len);

	result = RUN(fd, GET, KEY("k"));
	EXPECT_EQ(FOUND, result.flags);
	EXPECT_STREQ("hello", returned());
	EXPECT_EQ(5, result.value_len);
	EXPECT_EQ(written.version, result.version);
	EXPECT_EQ(deadline_ms, result.expire_at_ms);
}

TEST(nx_and_xx)
{
	int fd = fresh_cache("");

	EXPECT_EQ(0, RUN(fd, SET, KEY("k"), VALUE("a"), .flags = F(XX)).flags);
	EXPECT_STREQ(NIL, value_of(fd, "k"));
	EXPECT_EQ(APPLIED, RUN(fd, SET, KEY("k"), VALUE("b"), .flags = F(NX)).flags);
	EXPECT_EQ(FOUND, RUN(fd, SET, KEY("k"), VALUE("c"), .flags = F(NX)).flags);
	EXPECT_STREQ("b", value_of(fd, "k"));
	EXPECT_EQ(FOUND | APPLIED, RUN(fd, SET, KEY("k"), VALUE("d"), .flags = F(XX)).flags);
	EXPECT_STREQ("d", value_of(fd, "k"));
}

TEST(if_equal_compares_the_whole_value)
{
	static const size_t lengths[] = { 1, 100, 3000, 100 * KB };
	int fd = fresh_cache("");
	static char old[101 * KB];

	EXPECT_EQ(0, RUN(fd, SET, KEY("k"), VALUE("new"), .flags = F(IF_EQUAL)).flags);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct kvcache_op op = OP(SET, KEY("k"), VALUE("new"), .flags = F(IF_EQUAL),
					  .operand = address(old));
		size_t len = lengths[i];

		stamp(old, len, "k", 1);
		ASSERT_EQ(0, set(fd, "k", old, len, 0));
		op.operand_len = len - 1;
		EXPECT_EQ(FOUND, run(fd, op).flags);
		op.operand_len = len + 1;
		EXPECT_EQ(FOUND, run(fd, op).flags);
		op.operand_len = len;
		old[len - 1] ^= 1;
		EXPECT_EQ(FOUND, run(fd, op).flags);
		old[len - 1] ^= 1;
		EXPECT_EQ(FOUND | APPLIED, run(fd, op).flags);
		EXPECT_STREQ("new", value_of(fd, "k"));
	}
}

TEST(if_version_is_compare_and_swap)
{
	struct kvcache_op swap = OP(SET, KEY("k"), VALUE("v"), .flags = F(IF_VERSION));
	int fd = fresh_cache("");
	struct kvcache_result first = run(fd, swap);

	EXPECT_EQ(APPLIED, first.flags);
	EXPECT_EQ(FOUND, run(fd, swap).flags);
	swap.version = first.version ^ UINT64_C(1) << 63;
	EXPECT_EQ(FOUND, run(fd, swap).flags);
	swap.version = first.version;
	EXPECT_EQ(first.version,
		  RUN(fd, EXPIRE, KEY("k"), .flags = F(TTL), .time_ms = HOUR_MS).version);
	EXPECT_EQ(first.version, RUN(fd, EXPIRE, KEY("k"), .flags = F(PERSIST)).version);
	EXPECT_EQ(FOUND | APPLIED, run(fd, swap).flags);
	EXPECT_EQ(FOUND, run(fd, swap).flags);
	RUN(fd, DEL, KEY("k"));
	EXPECT_EQ(0, run(fd, swap).flags);
}

TEST(a_version_never_comes_back)
{
	const struct kvcache_op writes[] = {
		OP(SET, KEY("k"), VALUE("1")), OP(INCR, KEY("k")), OP(APPEND, KEY("k"), VALUE("1")),
		OP(DEL, KEY("k")), OP(SETRANGE, KEY("k"), VALUE("1")),
		OP(RENAME, KEY("k"), OPERAND("o")), OP(SET, KEY("k"), VALUE("1")),
		OP(COPY, KEY("o"), OPERAND("k")), OP(RENAME, KEY("o"), OPERAND("k")),
		OP(FLUSH, .flags = F(ASYNC)),
	};
	uint64_t versions[10 * ARRAY_SIZE(writes)];
	int fd = fresh_cache("");

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		struct kvcache_result now;

		ASSERT_TRUE(run(fd, writes[i % ARRAY_SIZE(writes)]).flags & APPLIED);
		now = RUN(fd, STAT, KEY("k"));
		ASSERT_EQ(!(now.flags & FOUND), !now.version);
		versions[i] = now.version;
		for (size_t earlier = 0; now.version && earlier < i; earlier++)
			ASSERT_NE(versions[earlier], now.version);
	}
}

TEST(set_returns_the_old_value_whatever_the_condition)
{
	int fd = fresh_cache("");
	struct kvcache_result result = RUN(fd, SET, KEY("k"), VALUE("old"), .flags = F(GET));

	EXPECT_EQ(APPLIED, result.flags);
	EXPECT_EQ(0, result.data_len);
	EXPECT_EQ(FOUND, RUN(fd, SET, KEY("k"), VALUE("no"), .flags = F(GET) | F(NX)).flags);
	EXPECT_STREQ("old", returned());
	EXPECT_EQ(5, RUN(fd, SET, KEY("k"), VALUE("newer"), .flags = F(GET)).value_len);
	EXPECT_STREQ("old", returned());
	EXPECT_STREQ("newer", value_of(fd, "k"));
}

TEST(only_a_plain_set_drops_the_deadline)
{
	const struct kvcache_op keepers[] = {
		OP(SET, KEY("k"), VALUE("2"), .flags = F(KEEP_TTL)),
		OP(SET, KEY("k"), VALUE("3"), .flags = F(NX)),
		OP(INCR, KEY("k"), .number = 1),
		OP(INCR, KEY("k"), .flags = F(TTL), .time_ms = 5),
		OP(APPEND, KEY("k"), VALUE("0")),
		OP(SETRANGE, KEY("k"), VALUE("9"), .number = 9000),
	};
	int64_t deadline_ms = unix_ms() + HOUR_MS;
	int fd = fresh_cache("");

	RUN(fd, SET, KEY("k"), VALUE("1"), .flags = F(EXPIRE_AT), .time_ms = deadline_ms);
	for (size_t i = 0; i < ARRAY_SIZE(keepers); i++)
		EXPECT_EQ(deadline_ms, run(fd, keepers[i]).expire_at_ms);
	EXPECT_EQ(1, stats(fd).expires);
	EXPECT_EQ(KVCACHE_NO_DEADLINE, RUN(fd, SET, KEY("k"), VALUE("1")).ttl_ms);
	EXPECT_EQ(KVCACHE_NO_DEADLINE, run(fd, keepers[0]).ttl_ms);
	EXPECT_EQ(0, stats(fd).expires);
}

TEST(set_needs_a_positive_time)
{
	int fd = fresh_cache("");

	put(fd, "k", "v");
	EXPECT_EQ(-ERANGE, RUN(fd, SET, KEY("k"), .flags = F(TTL)).status);
	EXPECT_EQ(-ERANGE, RUN(fd, SET, KEY("k"), .flags = F(TTL), .time_ms = -1).status);
	EXPECT_EQ(-ERANGE, RUN(fd, SET, KEY("k"), .flags = F(EXPIRE_AT)).status);
	EXPECT_STREQ("v", value_of(fd, "k"));
	EXPECT_EQ(FOUND | APPLIED,
		  RUN(fd, SET, KEY("k"), .flags = F(EXPIRE_AT), .time_ms = 1).flags);
	EXPECT_STREQ(NIL, value_of(fd, "k"));
}

TEST(incr_counts_in_decimal)
{
	int fd = fresh_cache("");

	EXPECT_EQ(APPLIED, RUN(fd, INCR, KEY("k"), .number = 99).flags);
	EXPECT_EQ(100, RUN(fd, INCR, KEY("k"), .number = 1).number);
	EXPECT_STREQ("100", value_of(fd, "k"));
	EXPECT_EQ(-5, RUN(fd, INCR, KEY("k"), .number = -105).number);
	EXPECT_STREQ("-5", value_of(fd, "k"));
	EXPECT_EQ(1, RUN(fd, INCR, KEY("k"), .number = 5).value_len);
	EXPECT_STREQ("0", value_of(fd, "k"));
}

TEST(incr_stops_at_64_bits)
{
	int fd = fresh_cache("");

	EXPECT_EQ(INT64_MAX, RUN(fd, INCR, KEY("k"), .number = INT64_MAX).number);
	EXPECT_EQ(-EOVERFLOW, RUN(fd, INCR, KEY("k"), .number = 1).status);
	EXPECT_STREQ("9223372036854775807", value_of(fd, "k"));
	EXPECT_EQ(-1, RUN(fd, INCR, KEY("k"), .number = INT64_MIN).number);
	EXPECT_EQ(INT64_MIN, RUN(fd, INCR, KEY("k"), .number = -INT64_MAX).number);
	EXPECT_EQ(-EOVERFLOW, RUN(fd, INCR, KEY("k"), .number = -1).status);
	EXPECT_STREQ("-9223372036854775808", value_of(fd, "k"));
	EXPECT_EQ(INT64_MIN + 1, RUN(fd, INCR, KEY("k"), .number = 1).number);
}

TEST(incr_takes_only_canonical_integers)
{
	static const char *const values[] = {
		"", "-", "+1", "-0", "00", "01", "-01", " 1", "1 ", "1\n", "1.0", "1e3", "0x1", "a",
		"--1", "9223372036854775808", "-9223372036854775809", "18446744073709551617",
		"111111111111111111111111111111111111111111111111111111111111",
	};
	int fd = fresh_cache("");

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		put(fd, "k", values[i]);
		EXPECT_EQ(-EDOM, RUN(fd, INCR, KEY("k"), .number = 1).status);
		EXPECT_STREQ(values[i], value_of(fd, "k"));
	}
	ASSERT_EQ(0, set(fd, "k", "1\0", 2, 0));
	EXPECT_EQ(-EDOM, RUN(fd, INCR, KEY("k"), .number = 1).status);
}

TEST(incr_gives_only_a_new_counter_its_ttl)
{
	int64_t deadline_ms = unix_ms() + HOUR_MS;
	int fd = fresh_cache("");

	EXPECT_EQ(HOUR_MS, RUN(fd, INCR, KEY("a"), .flags = F(TTL), .time_ms = HOUR_MS).ttl_ms);
	EXPECT_EQ(deadline_ms, RUN(fd, INCR, KEY("b"), .flags = F(EXPIRE_AT),
				   .time_ms = deadline_ms).expire_at_ms);
	put(fd, "c", "1");
	EXPECT_EQ(KVCACHE_NO_DEADLINE,
		  RUN(fd, INCR, KEY("c"), .flags = F(TTL), .time_ms = HOUR_MS).ttl_ms);
	EXPECT_EQ(-ERANGE, RUN(fd, INCR, KEY("d"), .flags = F(TTL), .time_ms = INT64_MAX).status);
	EXPECT_FALSE(exists(fd, "d"));
}

TEST(append_grows_a_value_through_every_size)
{
	static char whole[300 * KB];
	int fd = fresh_cache("");
	size_t len = 0;

	stamp(whole, sizeof(whole), "k", 1);
	EXPECT_EQ(APPLIED, RUN(fd, APPEND, KEY("k")).flags);
	EXPECT_STREQ("", value_of(fd, "k"));
	for (size_t more = 1; len + more <= sizeof(whole); more += 1 + more / 4) {
		ASSERT_EQ(len + more,
			  RUN(fd, APPEND, KEY("k"), BYTES(whole + len, more)).value_len);
		len += more;
		ASSERT_EQ(len, RUN(fd, GET, KEY("k")).data_len);
		ASSERT_EQ(0, memcmp(whole, returned(), len));
	}
}

TEST(getrange_clamps_as_redis_does)
{
	static const struct {
		int64_t start, end;
		const char *bytes;
	} ranges[] = {
		{ 0, -1, "0123456789" }, { 0, 0, "0" }, { 2, 4, "234" }, { -3, -1, "789" },
		{ 9, 9, "9" }, { 10, 20, "" }, { 5, 4, "" }, { -1, -5, "" }, { 7, 100, "789" },
		{ -100, 1, "01" }, { 0, -100, "0" }, { -100, -200, "" }, { 3, -100, "" },
		{ INT64_MIN, INT64_MAX, "0123456789" }, { INT64_MAX, INT64_MIN, "" },
		{ INT64_C(1) << 32, (INT64_C(1) << 32) + 1, "" },
	};
	int fd = fresh_cache("");

	EXPECT_EQ(0, RUN(fd, GETRANGE, KEY("k"), .end = -1).flags);
	put(fd, "k", "0123456789");
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		EXPECT_EQ(10, RUN(fd, GETRANGE, KEY("k"), .number = ranges[i].start,
				  .end = ranges[i].end).value_len);
		EXPECT_STREQ(ranges[i].bytes, returned())
			TH_LOG("range %zu", i);
	}
	put(fd, "k", "");
	EXPECT_EQ(0, RUN(fd, GETRANGE, KEY("k"), .end = -1).data_len);
}

TEST(setrange_pads_with_zeroes)
{
	int fd = fresh_cache("");

	EXPECT_EQ(0, RUN(fd, SETRANGE, KEY("k"), .number = 5).flags);
	EXPECT_FALSE(exists(fd, "k"));
	EXPECT_EQ(4, RUN(fd, SETRANGE, KEY("k"), VALUE("ab"), .number = 2).value_len);
	EXPECT_EQ(7, RUN(fd, SETRANGE, KEY("k"), VALUE("c"), .number = 6).value_len);
	EXPECT_EQ(7, RUN(fd, SETRANGE, KEY("k"), VALUE("XY"), .number = 1).value_len);
	EXPECT_EQ(7, RUN(fd, SETRANGE, KEY("k"), .number = 100).value_len);
	EXPECT_EQ(-EINVAL, RUN(fd, SETRANGE, KEY("k"), VALUE("x"), .number = -1).status);
	EXPECT_EQ(-EFBIG, RUN(fd, SETRANGE, KEY("k"), VALUE("x"), .number = INT64_MAX).status);
	EXPECT_EQ(-EFBIG,
		  RUN(fd, SETRANGE, KEY("k"), VALUE("x"), .number = INT64_C(1) << 32).status);
	EXPECT_EQ(0, memcmp("\0XYb\0\0c", value_of(fd, "k"), 8));
}

TEST(ranges_cross_the_pieces_of_a_long_value)
{
	static char model[128 * KB], patch[10000];
	int fd = fresh_cache("");
	size_t len = 0;

	for (unsigned int i = 0; i < 150; i++) {
		size_t at = random_below(len < 100 * KB ? len + 5000 : 100 * KB);
		size_t count = 1 + random_below(sizeof(patch));

		stamp(patch, count, "k", i);
		memcpy(model + at, patch, count);
		len = len > at + count ? len : at + count;
		ASSERT_EQ(len,
			  RUN(fd, SETRANGE, KEY("k"), BYTES(patch, count), .number = at).value_len);
		at = random_below(len);
		count = 1 + random_below(len - at);
		ASSERT_EQ(count, RUN(fd, GETRANGE, KEY("k"), .number = at,
				     .end = at + count - 1).data_len);
		ASSERT_EQ(0, memcmp(model + at, returned(), count));
	}
}
