// SPDX-License-Identifier: GPL-2.0-only
/* APPEND and SETRANGE need room for what they change, not for the whole value. */
#include "lib/harness.h"
#include "lib/txn.h"
#include "lib/writes.h"

#define BIG_LEN		(scaled(3000 * KB))
#define SMALL_LEN	scaled(1000)
#define LAST_STEP	scaled(1000)
/* How much less than the largest SET a value may reach by APPEND. */
#define SHORTFALL_MAX	(2 * PAGE + LAST_STEP)

/* BIG_LEN, with the largest pages. */
static char expected[48000 * KB], fetched[sizeof(expected)];

static bool holds_expected(int fd, const char *key, size_t len)
{
	return get(fd, key, fetched, BIG_LEN) == (long)len &&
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
	int fd = scaled_cache("maxmemory=8mb");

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
	EXPECT_LE(stats(fd).used_memory_peak, scaled(8 * MB));
}

TEST(a_patch_of_one_byte_works_in_a_full_cache_that_cannot_evict)
{
	int fd = full_cache_with_big_value();

	ASSERT_EQ(0, patch_bytes(fd));
	EXPECT_TRUE(holds_expected(fd, "big", BIG_LEN));
	EXPECT_LE(stats(fd).used_memory_peak, scaled(8 * MB));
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
	int fd = scaled_cache(text("maxmemory=2mb policy=%s", variant->policy));
	size_t len;

	if (strstr(variant->policy, "allkeys"))
		fill_to_cap(fd, "k", SMALL_LEN, 0);
	stamp(expected, BIG_LEN, "grown", 1);
	len = grow(fd, grow(fd, 0, scaled(30000)), LAST_STEP);
	EXPECT_GT(len, scaled(7 * MB) / 4);
	EXPECT_TRUE(holds_expected(fd, "grown", len));
	ASSERT_EQ(0, RUN(fd, DEL, KEY("grown")).status);
	EXPECT_EQ(-ENOSPC, set(fd, "grown", zeroes(), len + SHORTFALL_MAX, 0));
	EXPECT_LE(stats(fd).used_memory_peak, scaled(2 * MB));
	check_nothing_is_left(fd);
}

/* Rewrites @count pages of "big", from the one before @end down, as a collection is saved. */
static long save_pages(int fd, size_t end, unsigned int count, size_t stride, unsigned int flags)
{
	struct kvcache_result results[32];
	struct kvcache_op ops[32];

	require(count <= ARRAY_SIZE(ops));
	for (unsigned int i = 0; i < count; i++) {
		size_t at = end - PAGE - i * stride;

		expected[at]++;
		ops[i] = OP(SETRANGE, KEY("big"), BYTES(expected + at, PAGE), .number = at,
			    .flags = F(PEEK) | (i ? 0 : F(TRUNCATE)));
	}
	return run_batch(fd, ops, results, count, flags);
}

/* Leaves no room at all under the limit, and then lets the policy evict. */
static int brimful_cache(const char *policy)
{
	int fd = full_cache_with_big_value();

	fill_to_cap(fd, "tiny", 1, 0);
	require(!configure(fd, text("policy=%s", policy)));
	return fd;
}

TEST_F(under, a_batch_of_patches_that_adds_nothing_needs_no_room)
{
	int fd = brimful_cache(variant->policy), txn = begin(fd);

	EXPECT_EQ(20, save_pages(fd, BIG_LEN, 20, 17 * PAGE, ATOMIC));
	EXPECT_EQ(20, save_pages(txn, BIG_LEN, 20, 31 * PAGE, 0));
	EXPECT_EQ(0, commit(txn));
	EXPECT_TRUE(holds_expected(fd, "big", BIG_LEN));
	EXPECT_EQ(0, stats(fd).evicted_keys);
	EXPECT_LE(stats(fd).used_memory_peak, scaled(8 * MB));
}

/* A page that the transaction has built needs no more room when it is rewritten again. */
TEST_F(under, a_transaction_may_rewrite_the_same_pages_without_end)
{
	int fd = brimful_cache(variant->policy), txn = begin(fd);

	for (int i = 0; i < 200; i++) {
		ASSERT_EQ(7, save_pages(txn, BIG_LEN, 7, 50 * PAGE, 0));
		ASSERT_EQ(1, IN_TXN(txn, 0, OP(SETRANGE, KEY("k:0"), BYTES(zeroes(), SMALL_LEN - i),
					       .flags = F(TRUNCATE))));
	}
	EXPECT_EQ(0, commit(txn));
	EXPECT_TRUE(holds_expected(fd, "big", BIG_LEN));
	EXPECT_EQ(0, stats(fd).evicted_keys);
}

/* Some lengths cost a little more than a longer one, because their tail is cut in two. */
TEST_F(under, a_value_may_shrink_through_every_length)
{
	int fd = scaled_cache("maxmemory=2mb");

	ASSERT_EQ(0, set(fd, "v", zeroes(), PAGE, 0));
	fill_to_cap(fd, "k", SMALL_LEN, 0);
	for (int len = PAGE; len; len -= scaled(8)) {
		ASSERT_EQ(0, configure(fd, "policy=noeviction"));
		fill_to_cap(fd, text("tiny%d", len), 1, 0);
		ASSERT_EQ(0, configure(fd, text("policy=%s", variant->policy)));
		ASSERT_EQ(0, RUN(fd, SETRANGE, KEY("v"), .number = len - scaled(8),
				 .flags = F(TRUNCATE)).status);
	}
	EXPECT_EQ(0, stats(fd).evicted_keys);
}

TEST_F(under, what_a_later_patch_cuts_off_makes_room_for_other_writes)
{
	int fd = brimful_cache(variant->policy);

	EXPECT_EQ(0, ATOMICALLY(fd, PATCH_OF("big", 0, PAGE),
				OP(SETRANGE, KEY("big"), .number = scaled(MB),
				   .flags = F(TRUNCATE)),
				SET_OF("new", scaled(80 * KB))));
	EXPECT_EQ(0, stats(fd).evicted_keys);
}

TEST(patches_earn_no_room_for_other_writes)
{
	const struct kvcache_op between[] = {
		PATCH_OF("big", 0, PAGE), GIVE_TTL("big"), MOVE(RENAME, "big", "new"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(between); i++) {
		int fd = brimful_cache("noeviction"), txn = begin(fd);

		for (int round = 0; round < 20; round++)
			ASSERT_EQ(3, save_pages(txn, BIG_LEN, 3, 50 * PAGE, 0));
		ASSERT_EQ(1, IN_TXN(txn, 0, between[i]));
		EXPECT_EQ(-ENOSPC, IN_TXN(txn, 0, SET_OF("other", PAGE)));
		close(txn);
	}
}

TEST(patches_of_a_copy_leave_the_headroom_to_writes_that_add_nothing)
{
	int fd = full_cache_with_big_value(), nr_patched = 0;

	ASSERT_EQ(0, ATOMICALLY(fd, MOVE(COPY, "big", "new")));
	fill_to_cap(fd, "tiny", 1, 0);
	for (size_t page = 0; page < 40; page++)
		nr_patched += !ATOMICALLY(fd, PATCH_OF("new", page * PAGE, 1));
	EXPECT_LE(nr_patched, 2);
	EXPECT_EQ(0, ATOMICALLY(fd, GIVE_TTL("k:0")));
}

TEST(dropping_a_new_copy_earns_no_room)
{
	int fd = brimful_cache("noeviction");

	/* This leaves room for the copy's head. */
	ASSERT_EQ(0, ATOMICALLY(fd, OP(SETRANGE, KEY("big"), .number = BIG_LEN - 4 * PAGE,
				       .flags = F(TRUNCATE))));
	ASSERT_EQ(0, ATOMICALLY(fd, MOVE(COPY, "big", "new"), OP(DEL, KEY("new"))));
	EXPECT_EQ(-ENOSPC, ATOMICALLY(fd, MOVE(COPY, "big", "new"), OP(DEL, KEY("new")),
				      SET_OF("other", scaled(100 * KB))));
}

TEST(changing_a_new_copy_keeps_the_room_that_a_delete_has_earned)
{
	int fd = full_cache_with_big_value();

	ASSERT_EQ(0, ATOMICALLY(fd, OP(SETRANGE, KEY("big"), .number = BIG_LEN - 4 * PAGE,
				       .flags = F(TRUNCATE)), SET_OF("a", 2 * PAGE)));
	fill_to_cap(fd, "tiny", 1, 0);
	EXPECT_EQ(0, ATOMICALLY(fd, OP(DEL, KEY("big")), MOVE(COPY, "a", "b"), GIVE_TTL("b"),
				SET_OF("new", scaled(160 * KB))));
}

/* Like a string, it need not stay beside the old value, on which it does not depend. */
TEST(a_typed_set_in_a_transaction_may_evict_the_value_that_it_replaces)
{
	int fd = fresh_cache("maxmemory=8mb policy=allkeys-lru"), txn = begin(fd);
	struct kvcache_op set_hash = SET_OF("big", 5 * MB);

	set_hash.flags = KVCACHE_TYPE_HASH << KVCACHE_TYPE_SHIFT;
	ASSERT_EQ(0, ATOMICALLY(fd, set_hash));
	EXPECT_EQ(1, IN_TXN(txn, 0, set_hash));
}

TEST(patches_that_do_not_fit_under_the_cap_beside_the_old_pages_are_refused)
{
	int fd = brimful_cache("noeviction");

	EXPECT_EQ(-ENOSPC, ATOMICALLY(fd, PATCH_OF("big", 0, scaled(100 * KB)),
				      PATCH_OF("big", scaled(MB), scaled(100 * KB)),
				      PATCH_OF("big", scaled(2 * MB), scaled(100 * KB))));
	EXPECT_TRUE(holds_expected(fd, "big", BIG_LEN));
	EXPECT_LE(stats(fd).used_memory_peak, scaled(8 * MB));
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
	const size_t lengths[] = { 100, PAGE, PAGE + 100, 64 * KB, 2 * MB + PAGE + 100 };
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
