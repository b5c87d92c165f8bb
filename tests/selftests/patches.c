// SPDX-License-Identifier: GPL-2.0-only
/* APPEND and SETRANGE need room for what they change, not for the whole value. */
#include "lib/harness.h"
#include "lib/writes.h"

#define BIG_LEN		(3000 * KB)
#define SMALL_LEN	1000
#define LAST_STEP	1000
/* How much less than the largest SET a value may reach by APPEND. */
#define SHORTFALL_MAX	(2 * PAGE + LAST_STEP)

static char expected[BIG_LEN], fetched[BIG_LEN];

static bool holds_expected(int fd, const char *key, size_t len)
{
	return get(fd, key, fetched, sizeof(fetched)) == (long)len &&
	       !memcmp(fetched, expected, len);
}

/* Changes single bytes of "big", from its first to its last. Gives the first error. */
static int patch_bytes(int fd)
{
	for (size_t i = 0; i <= 10; i++) {
		size_t at = (BIG_LEN - 1) * i / 10;
		int status;

		expected[at]++;
		status = RUN(fd, SETRANGE, KEY("big"), BYTES(expected + at, 1),
			     .number = at).status;
		if (status)
			return status;
	}
	return 0;
}

static int full_cache_with_big_value(void)
{
	int fd = fresh_cache("maxmemory=8mb");

	stamp(expected, BIG_LEN, "big", 1);
	require(!set(fd, "big", expected, BIG_LEN, 0));
	fill_to_cap(fd, "k", SMALL_LEN, 0);
	return fd;
}

TEST(a_patch_of_one_byte_evicts_next_to_nothing)
{
	int fd = full_cache_with_big_value();

	ASSERT_EQ(0, configure(fd, "policy=allkeys-lru"));
	ASSERT_TRUE(holds_expected(fd, "big", BIG_LEN));
	EXPECT_EQ(0, patch_bytes(fd));
	EXPECT_LE(stats(fd).evicted_keys, 8 * PAGE / SMALL_LEN);
	EXPECT_TRUE(holds_expected(fd, "big", BIG_LEN));
	EXPECT_LE(stats(fd).used_memory_peak, 8 * MB);
}

TEST(a_patch_of_one_byte_works_in_a_full_cache_that_cannot_evict)
{
	int fd = full_cache_with_big_value();

	ASSERT_EQ(0, patch_bytes(fd));
	EXPECT_TRUE(holds_expected(fd, "big", BIG_LEN));
	EXPECT_LE(stats(fd).used_memory_peak, 8 * MB);
}

/* Appends to "grown", which has @len bytes, until the cache refuses. Gives its new length. */
static size_t grow(int fd, size_t len, size_t step)
{
	for (;; len += step) {
		struct kvcache_result result = RUN(fd, APPEND, KEY("grown"),
						   BYTES(expected + len, step));

		if (result.status == -ENOSPC)
			return len;
		require(!result.status);
		if (result.value_len != len + step)
			die("the value was evicted at %zu bytes, for its own APPEND", len);
	}
}

FIXTURE(under) {};
FIXTURE_SETUP(under) {}
FIXTURE_TEARDOWN(under) {}

FIXTURE_VARIANT(under) {
	const char *policy;
};

FIXTURE_VARIANT_ADD(under, noeviction) { "noeviction" };
FIXTURE_VARIANT_ADD(under, allkeys_lru) { "allkeys-lru" };
FIXTURE_VARIANT_ADD(under, allkeys_lfu) { "allkeys-lfu" };
FIXTURE_VARIANT_ADD(under, allkeys_random) { "allkeys-random" };
FIXTURE_VARIANT_ADD(under, allkeys_adaptive) { "allkeys-adaptive" };

TEST_F(under, append_grows_a_value_as_large_as_set_may_store)
{
	int fd = fresh_cache(text("maxmemory=2mb policy=%s", variant->policy));
	size_t len;

	if (strstr(variant->policy, "allkeys"))
		fill_to_cap(fd, "k", SMALL_LEN, 0);
	stamp(expected, sizeof(expected), "grown", 1);
	len = grow(fd, grow(fd, 0, 30000), LAST_STEP);
	EXPECT_GT(len, 7 * MB / 4);
	EXPECT_TRUE(holds_expected(fd, "grown", len));
	ASSERT_EQ(0, RUN(fd, DEL, KEY("grown")).status);
	EXPECT_EQ(-ENOSPC, set(fd, "grown", zeroes(), len + SHORTFALL_MAX, 0));
	EXPECT_LE(stats(fd).used_memory_peak, 2 * MB);
	check_nothing_is_left(fd);
}

/* Patches and extends @patched, which shares its @len bytes with @other, and then deletes it. */
static void check_other_stays(int fd, const char *patched, const char *other, size_t len)
{
	const size_t offsets[] = { 0, len / 2, len - 1, len + PAGE };

	require(!RUN(fd, APPEND, KEY(patched), VALUE("more")).status);
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		require(!RUN(fd, SETRANGE, KEY(patched), VALUE("patch"),
			     .number = offsets[i]).status);
	require(holds_expected(fd, other, len));

	/* What one key wrote past their common end must not show in the other's gap. */
	require(!RUN(fd, SETRANGE, KEY(other), VALUE("x"), .number = len + 10).status);
	memset(expected + len, 0, 10);
	expected[len + 10] = 'x';
	RUN(fd, GETRANGE, KEY(patched), .number = len - 1, .end = len + 3);
	require(!strcmp(returned(), "patch"));
	require(!RUN(fd, DEL, KEY(patched)).status);
	require(holds_expected(fd, other, len + 11));
}

TEST(a_patch_of_a_copy_leaves_the_source_unchanged_and_the_reverse)
{
	static const size_t lengths[] = { 100, PAGE, PAGE + 100, 64 * KB, 2 * MB + PAGE + 100 };
	static const char *const keys[] = { "source", "copy" };
	int fd = fresh_cache("");

	for (size_t l = 0; l < ARRAY_SIZE(lengths); l++) {
		for (size_t k = 0; k < ARRAY_SIZE(keys); k++) {
			stamp(expected, lengths[l], "source", k);
			ASSERT_EQ(0, set(fd, "source", expected, lengths[l], 0));
			ASSERT_EQ(0, run(fd, MOVE(COPY, "source", "copy")).status);
			check_other_stays(fd, keys[k], keys[!k], lengths[l]);
		}
	}
	check_nothing_is_left(fd);
}
