// SPDX-License-Identifier: GPL-2.0-only
/* SCAN: its guarantee, its buffer and its patterns. */
#include "lib/harness.h"

#define STABLE_KEYS 1000

struct tally {
	unsigned int total, distinct_stable;
	bool seen[STABLE_KEYS];
};

static void tally_key(const char *key, void *context)
{
	struct tally *tally = context;
	unsigned long number;

	tally->total++;
	if (strncmp(key, "stable:", 7) != 0)
		return;
	number = strtoul(key + 7, NULL, 10);
	require(number < STABLE_KEYS);
	tally->distinct_stable += !tally->seen[number];
	tally->seen[number] = true;
}

static struct tally scan_all(int fd, struct kvcache_scan scan)
{
	struct tally tally = {};

	scan_to_end(fd, scan, tally_key, &tally);
	return tally;
}

static struct kvcache_scan matching(const char *pattern)
{
	return (struct kvcache_scan){
		.pattern = address(pattern),
		.pattern_len = strlen(pattern),
		.count = 1000,
		.flags = KVCACHE_SCAN_MATCH,
	};
}

TEST(a_quiet_cache_lists_each_live_key_once)
{
	static const uint32_t counts[] = { 1, 10, 1000, UINT32_MAX };
	int fd = fresh_cache("expiry=lazy");

	EXPECT_EQ(0, scan_all(fd, (struct kvcache_scan){ .count = 10 }).total);
	fill(fd, "stable", STABLE_KEYS, 8, 0);
	fill(fd, "dead", 100, 8, 1);
	sleep_ms(3);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct tally tally = scan_all(fd, (struct kvcache_scan){ .count = counts[i] });

		EXPECT_EQ(STABLE_KEYS, tally.distinct_stable);
		EXPECT_EQ(STABLE_KEYS, tally.total);
	}
	EXPECT_EQ(111, scan_all(fd, matching("stable:1*")).total);
	EXPECT_EQ(0, stats(fd).keyspace_hits);
}

TEST(count_bounds_a_step)
{
	struct kvcache_scan scan = { .count = 10 };
	int fd = fresh_cache("");
	struct tally tally = {};

	fill(fd, "stable", STABLE_KEYS, 8, 0);
	do {
		ASSERT_LT(scan_step(fd, &scan, tally_key, &tally), 100);
	} while (scan.cursor);
}

TEST(no_key_is_missed_while_the_index_grows_and_shrinks)
{
	struct kvcache_scan scan = { .count = 40 };
	int fd = fresh_cache("");
	struct tally tally = {};
	unsigned int step = 0;

	fill(fd, "stable", STABLE_KEYS, 8, 0);
	do {
		ASSERT_GE(scan_step(fd, &scan, tally_key, &tally), 0);
		if (step % 20 == 3 && step < 50)
			fill(fd, "passing", 4000, 8, 0);
		if (step % 20 == 13 && step < 60)
			ASSERT_EQ(4000, delete_prefix(fd, "passing"));
		ASSERT_EQ(0, set_stamped(fd, key_of("stable", random_below(STABLE_KEYS)), 500, 0));
		step++;
	} while (scan.cursor);
	EXPECT_GT(step, 14);
	EXPECT_EQ(STABLE_KEYS, tally.distinct_stable);
}

TEST(a_small_buffer_is_told_what_would_make_progress)
{
	struct kvcache_scan scan = { .count = 100, .buf_len = 1 };
	unsigned int refusals = 0;
	int fd = fresh_cache("");
	struct tally tally = {};
	long count;

	fill(fd, "stable", STABLE_KEYS, 8, 0);
	do {
		count = scan_step(fd, &scan, tally_key, &tally);
		if (count == -ENOBUFS) {
			ASSERT_GT(scan.buf_used, scan.buf_len);
			scan.buf_len = scan.buf_used;
			count = scan_step(fd, &scan, tally_key, &tally);
			refusals++;
		}
		ASSERT_GE(count, 0);
	} while (scan.cursor);
	EXPECT_GT(refusals, 0);
	EXPECT_EQ(STABLE_KEYS, tally.distinct_stable);
}

TEST(any_cursor_leads_to_the_end)
{
	int fd = fresh_cache("");

	fill(fd, "stable", 100, 8, 0);
	for (int i = 0; i < 64; i++) {
		struct kvcache_scan scan = { .cursor = random_bits() >> i, .count = 50 };

		EXPECT_LE(scan_all(fd, scan).total, 100);
	}
}

TEST(the_request_is_checked)
{
	struct {
		struct kvcache_scan scan;
		long error;
	} cases[] = {
		{ { .count = 0 }, -EINVAL },
		{ { .count = 1, .flags = 2 }, -EINVAL },
		{ { .count = 1, .reserved = 1 }, -EINVAL },
		{ { .count = 1, .pattern = address("*"), .pattern_len = 1 }, -EINVAL },
		{ { .count = 1, .flags = KVCACHE_SCAN_MATCH, .pattern_len = 1 }, -EFAULT },
		{ { .count = 1, .flags = KVCACHE_SCAN_MATCH, .pattern = address(returned()),
		    .pattern_len = KVCACHE_PATTERN_MAX + 1 }, -ENAMETOOLONG },
		{ { .count = 1000, .buf_len = PAGE }, -EFAULT },
	};
	int fd = fresh_cache("");

	fill(fd, "stable", 100, 8, 0);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(cases[i].error, call(fd, KVCACHE_IOC_SCAN, &cases[i].scan))
			TH_LOG("case %zu", i);
	}
}

/* Each answer is that of KEYS on a redis-server. */
static const struct {
	const char *pattern, *key;
	bool matches;
} globs[] = {
	{ "*", "", true }, { "*", "abc", true }, { "", "", true }, { "", "a", false },
	{ "abc", "abc", true }, { "abc", "ABC", false }, { "ab", "abc", false },
	{ "abcd", "abc", false }, { "a?c", "abc", true }, { "a?c", "ac", false },
	{ "?", "", false }, { "a*", "a", true }, { "*c", "abc", true }, { "*b", "abc", false },
	{ "a**c", "ac", true }, { "*ab*ab", "aabxabab", true }, { "*a?c*", "abxabcx", true },
	{ "a[bx]c", "abc", true }, { "a[xy]c", "abc", false }, { "a[^x]c", "abc", true },
	{ "a[^b]c", "abc", false }, { "[!a]", "!", true }, { "[!a]", "b", false },
	{ "[a-c]", "b", true }, { "[a-c]", "d", false }, { "[c-a]", "b", true },
	{ "[^a-c]", "d", true }, { "[-a]", "-", true }, { "[a-]", "^", true },
	{ "[]", "]", false }, { "[]a]", "a", false }, { "[^]", "a", true },
	{ "[\\]]", "]", true }, { "[\\^]", "^", true }, { "[a\\-c]", "b", false },
	{ "[*]", "a", false }, { "[ab", "a", true }, { "[", "[", false }, { "a[", "a", false },
	{ "\\*", "*", true }, { "\\*", "a", false }, { "\\a", "a", true }, { "a\\", "a\\", true },
	{ "\\\\", "\\", true }, { "?", "\xff", true }, { "??", "\xc3\xa9", true },
	{ "[\x80-\xff]", "\xc3", true }, { "*/*", "a/.b\n", true },
};

TEST(patterns_are_read_as_redis_reads_them)
{
	int fd = fresh_cache("");

	for (size_t i = 0; i < ARRAY_SIZE(globs); i++) {
		put(fd, globs[i].key, "v");
		EXPECT_EQ(globs[i].matches, scan_all(fd, matching(globs[i].pattern)).total)
			TH_LOG("'%s' against '%s'", globs[i].pattern, globs[i].key);
		RUN(fd, DEL, KEY(globs[i].key));
	}
}

TEST(a_nul_in_a_pattern_is_a_byte_like_any_other)
{
	struct kvcache_scan scan = matching("a\0*c");
	int fd = fresh_cache("");

	put(fd, "a", "v");
	RUN(fd, SET, .key = address("a\0bc"), .key_len = 4);
	RUN(fd, SET, .key = address("a\0bd"), .key_len = 4);
	RUN(fd, SET, .key = address("a\0\0c"), .key_len = 4);
	scan.pattern_len = 4;
	EXPECT_EQ(2, scan_all(fd, scan).total);
}

/* A matcher that backtracks over every star would never finish this. */
TEST(the_worst_pattern_ends)
{
	static char key[KVCACHE_KEY_MAX + 1], pattern[KVCACHE_PATTERN_MAX + 1];
	int fd = fresh_cache("");

	memset(key, 'a', KVCACHE_KEY_MAX);
	put(fd, key, "v");
	for (size_t i = 0; i < KVCACHE_PATTERN_MAX; i++)
		pattern[i] = i % 2 ? 'a' : '*';
	EXPECT_EQ(1, scan_all(fd, matching(pattern)).total);
	pattern[KVCACHE_PATTERN_MAX - 1] = 'b';
	EXPECT_EQ(0, scan_all(fd, matching(pattern)).total);
}
