// SPDX-License-Identifier: GPL-2.0-only
/* A call that is refused evicts nothing, and one that eviction can make room for is taken. */
#include "lib/harness.h"
#include "lib/writes.h"

/* A result that is neither success nor an error number. */
#define EVICTED_IN_VAIN	1

/* As ATOMICALLY(), but a batch that evicts and then fails gives EVICTED_IN_VAIN. */
#define ATTEMPT(fd, ...) ({						\
	const struct kvcache_op ops_[] = { __VA_ARGS__ };		\
									\
	attempt(fd, ops_, ARRAY_SIZE(ops_));				\
})

static long judge(int fd, struct kvcache_stats before, long result)
{
	struct kvcache_stats after = stats(fd);

	require(!result || result == -ENOSPC);
	require(after.used_memory_peak <= after.maxmemory);
	if (!result || after.evicted_keys == before.evicted_keys)
		return result;
	fprintf(stderr, "# a refused call evicted %llu of %llu keys\n",
		after.evicted_keys - before.evicted_keys, before.keys);
	return EVICTED_IN_VAIN;
}

static long attempt(int fd, const struct kvcache_op *ops, unsigned int count)
{
	struct kvcache_stats before = stats(fd);

	return judge(fd, before, run_atomically(fd, ops, count));
}

static long attempt_set(int fd, size_t len)
{
	struct kvcache_stats before = stats(fd);

	return judge(fd, before, set(fd, "new", zeroes(), len, 0));
}

/* A full cache of 1mb. Its newest key is "old", of @len bytes. */
static int full_cache(size_t len)
{
	int fd = scaled_cache("maxmemory=1mb policy=allkeys-lru");

	fill_to_cap(fd, "k", scaled(3000), 0);
	require(!set_stamped(fd, "old", len, 0));
	return fd;
}

TEST(an_atomic_batch_whose_new_values_cannot_fit_evicts_nothing)
{
	const size_t len = scaled(600 * KB);

	EXPECT_EQ(-ENOSPC, ATTEMPT(full_cache(1), SET_OF("a", len), OP(STAT, KEY("a")),
				   SET_OF("b", len)));
	EXPECT_EQ(-ENOSPC, ATTEMPT(full_cache(1), SET_OF("a", len, .flags = F(NX)),
				   SET_OF("b", len, .flags = F(NX))));
	EXPECT_EQ(-ENOSPC, ATTEMPT(full_cache(1), APPEND_OF("a", len), APPEND_OF("a", len)));
	EXPECT_EQ(-ENOSPC, ATTEMPT(full_cache(1), PATCH_OF("a", 0, len), APPEND_OF("b", len)));
	EXPECT_EQ(-ENOSPC, ATTEMPT(full_cache(1), SET_OF("a", len), MOVE(RENAME, "a", "b"),
				   SET_OF("a", len)));
	EXPECT_EQ(-ENOSPC, ATTEMPT(full_cache(1), SET_OF("a", len), MOVE(COPY, "a", "b"),
				   PATCH_OF("b", 0, len)));
	EXPECT_EQ(-ENOSPC, ATTEMPT(full_cache(1), SET_OF("a", len), GIVE_TTL("a"),
				   PATCH_OF("b", 1, len)));
}

/* Each of these batches may also be taken, at the price of the key "old". */
TEST(an_atomic_batch_that_holds_a_stored_value_evicts_nothing_in_vain)
{
	const struct kvcache_op holders[] = {
		MOVE(RENAME, "old", "moved"), MOVE(COPY, "old", "copy"), GIVE_TTL("old"),
		APPEND_OF("old", 1), PATCH_OF("old", 5000, 1), SET_OF("old", 1, .flags = F(XX)),
		OP(GETRANGE, KEY("old")),
	};
	const size_t len = scaled(600 * KB);

	for (size_t i = 0; i < ARRAY_SIZE(holders); i++) {
		EXPECT_NE(EVICTED_IN_VAIN, ATTEMPT(full_cache(len), holders[i], SET_OF("a", len)))
			TH_LOG("with holder %zu first", i);
		EXPECT_NE(EVICTED_IN_VAIN, ATTEMPT(full_cache(len), SET_OF("a", len), holders[i]))
			TH_LOG("with holder %zu last", i);
	}
}

TEST(a_rename_and_a_gap_that_do_not_fit_together_evict_nothing_in_vain)
{
	const size_t len = scaled(2500000);
	int fd = scaled_cache("maxmemory=4mb policy=allkeys-lru");

	fill(fd, "k", 1000, scaled(1000), 0);
	ASSERT_EQ(0, set(fd, "big", zeroes(), len, 0));
	EXPECT_NE(EVICTED_IN_VAIN, ATTEMPT(fd, MOVE(RENAME, "big", "b2"),
					   OP(SETRANGE, KEY("n"), VALUE("x"), .number = len)));
}

TEST(an_atomic_batch_that_fits_after_eviction_is_taken)
{
	const size_t len = scaled(200 * KB);
	int fd = full_cache(1);

	EXPECT_EQ(0, ATTEMPT(fd, SET_OF("a", len), GIVE_TTL("a"), MOVE(COPY, "a", "copy"),
			     SET_OF("b", len, .flags = F(NX)), MOVE(RENAME, "b", "moved"),
			     APPEND_OF("c", len), PATCH_OF("d", 1, len)));
	EXPECT_EQ(len, RUN(fd, STAT, KEY("moved")).value_len);
	EXPECT_EQ(len, RUN(fd, STAT, KEY("copy")).value_len);
}

static struct kvcache_op random_write(void)
{
	static const char *const keys[] = { "a", "b", "c", "d" };
	const char *key = pick(keys), *other = pick(keys);
	size_t len = 1 + random_below(one_in(4) ? 2 * PAGE : scaled(600 * KB));
	const struct kvcache_op writes[] = {
		SET_OF(key, len), SET_OF(key, len, .flags = one_in(2) ? F(NX) : F(XX)),
		APPEND_OF(key, len), PATCH_OF(key, random_below(scaled(300 * KB)), len),
		MOVE(RENAME, key, other), MOVE(COPY, key, other), GIVE_TTL(key),
	};

	return pick(writes);
}

TEST(no_random_atomic_batch_evicts_in_vain)
{
	static const char *const evicting[] = { "allkeys-lru", "allkeys-adaptive", "volatile-lru" };

	seed_random(1);
	for (size_t p = 0; p < ARRAY_SIZE(evicting); p++) {
		int fd = scaled_cache(text("maxmemory=1mb policy=%s", evicting[p]));
		unsigned int taken = 0, refused = 0;

		for (unsigned int round = 0; round < 60; round++) {
			unsigned int count = 1 + random_below(6);
			struct kvcache_op ops[6];
			long result;

			/* Keys to lose, as far as there is room for them. */
			for (unsigned int i = 0; i < 20; i++)
				set(fd, key_of("k", i), zeroes(), scaled(10000), HOUR_MS);
			for (unsigned int i = 0; i < count; i++)
				ops[i] = random_write();
			result = attempt(fd, ops, count);
			ASSERT_NE(EVICTED_IN_VAIN, result)
				TH_LOG("in round %u under %s", round, evicting[p]);
			taken += !result;
			refused += !!result;
		}
		EXPECT_TRUE(taken && refused);
		check_nothing_is_left(fd);
	}
}

/* The small values land in the holes that their victims leave, one or two in every page. */
TEST(a_batch_of_many_small_values_and_a_large_one_is_taken)
{
	static struct kvcache_op ops[1501];
	static char keys[ARRAY_SIZE(ops)][8];
	int fd = scaled_cache("maxmemory=2mb policy=allkeys-random");

	fill_to_cap(fd, "k", scaled(100), 0);
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		sprintf(keys[i], "n:%04zu", i);
		ops[i] = SET_OF(keys[i], i + 1 < ARRAY_SIZE(ops) ? scaled(100) : scaled(MB));
	}
	EXPECT_EQ(0, attempt(fd, ops, ARRAY_SIZE(ops)));
	EXPECT_GT(stats(fd).used_memory_payload, scaled(2 * MB) * 7 / 8);
}

/* Each size of value has pages of its own, and the last of them is partly empty. */
TEST(values_of_many_sizes_evict_nothing_in_vain_in_a_small_cache)
{
	static struct kvcache_op ops[64];
	static char keys[ARRAY_SIZE(ops)][8];
	int fd;

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		sprintf(keys[i], "n:%zu", i);
		ops[i] = SET_OF(keys[i], i < 32 ? i * 8 : 250 + (i - 32) * (i - 32) * 3);
	}
	for (int len = scaled(700 * KB); len < scaled(MB); len += scaled(32 * KB)) {
		ops[0] = SET_OF("large", len);
		EXPECT_NE(EVICTED_IN_VAIN, attempt(full_cache(1), ops, ARRAY_SIZE(ops)));

		fd = scaled_cache("maxmemory=1mb policy=volatile-lru");
		ASSERT_EQ(0, attempt(fd, ops + 1, ARRAY_SIZE(ops) - 1));
		fill(fd, "k", 300, scaled(2000), HOUR_MS);
		EXPECT_NE(EVICTED_IN_VAIN, attempt_set(fd, len));
	}
}

/* The key's eviction makes the write start again, and it then has nothing to replace. */
TEST(an_overwrite_that_evicts_its_own_key_is_not_then_refused)
{
	int fd = scaled_cache("maxmemory=2mb");

	ASSERT_EQ(0, set(fd, "old", zeroes(), scaled(50 * KB), HOUR_MS));
	fill_to_cap(fd, "k", scaled(3000), 0);
	ASSERT_EQ(0, configure(fd, "policy=volatile-lru"));
	EXPECT_NE(EVICTED_IN_VAIN, ATTEMPT(fd, SET_OF("old", scaled(75 * KB))));
	EXPECT_TRUE(exists(fd, "old"));
	for (int len = scaled(880 * KB); len < scaled(980 * KB); len += scaled(10 * KB))
		EXPECT_NE(EVICTED_IN_VAIN,
			  ATTEMPT(full_cache(scaled(50 * KB)), SET_OF("old", len)));
}

TEST(a_write_evicts_no_key_that_it_depends_on)
{
	const size_t len = scaled(600 * KB);
	int fd = full_cache(len);

	EXPECT_EQ(-ENOSPC, ATTEMPT(fd, SET_OF("old", len, .flags = F(XX))));
	EXPECT_TRUE(exists(fd, "old"));
	read_keys(fd, "k", 400);
	EXPECT_EQ(0, ATTEMPT(fd, SET_OF("a", scaled(250 * KB)), APPEND_OF("old", 1)));
	EXPECT_EQ(len + 1, RUN(fd, STAT, KEY("old")).value_len);
}

TEST(copies_that_a_batch_depends_on_count_once)
{
	int fd = full_cache(scaled(500 * KB));

	ASSERT_EQ(0, ATTEMPT(fd, MOVE(COPY, "old", "copy"), PATCH_OF("copy", 0, 1)));
	EXPECT_EQ(0, ATTEMPT(fd, APPEND_OF("old", 1), APPEND_OF("copy", 1),
			     SET_OF("a", scaled(200 * KB))));
	EXPECT_EQ(scaled(500 * KB) + 1, RUN(fd, STAT, KEY("copy")).value_len);
}

TEST(a_batch_allows_for_the_index_of_its_deadlines)
{
	static struct kvcache_op ops[1001];
	static char keys[ARRAY_SIZE(ops)][8];

	for (int len = scaled(820 * KB); len <= scaled(900 * KB); len += scaled(20 * KB)) {
		for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
			sprintf(keys[i], "n:%04zu", i);
			ops[i] = SET_OF(keys[i], i ? 1 : len, .flags = F(TTL), .time_ms = HOUR_MS);
		}
		EXPECT_NE(EVICTED_IN_VAIN, attempt(full_cache(1), ops, ARRAY_SIZE(ops)));
	}
}

FIXTURE(under) {};
FIXTURE_SETUP(under) {}
FIXTURE_TEARDOWN(under) {}

FIXTURE_VARIANT(under) {
	const char *policy;
};

FIXTURE_VARIANT_ADD(under, volatile_lru) { "volatile-lru" };
FIXTURE_VARIANT_ADD(under, volatile_lfu) { "volatile-lfu" };
FIXTURE_VARIANT_ADD(under, volatile_random) { "volatile-random" };
FIXTURE_VARIANT_ADD(under, volatile_ttl) { "volatile-ttl" };

#define SHARED_LEN	(scaled(256 * KB))
#define KEPT_LEN	(scaled(896 * KB))
/* In a cache of 2mb, this fits beside KEPT_LEN only if the shared value is freed. */
#define TIGHT_LEN	(scaled(928 * KB))

static void make_copies(int fd, unsigned int count, bool with_ttl)
{
	for (unsigned int i = 0; i < count; i++) {
		const char *copy = key_of("copy", i);

		require(!run(fd, MOVE(COPY, "source", copy)).status);
		require(!with_ttl || !run(fd, GIVE_TTL(copy)).status);
	}
}

/*
 * A cache of 2mb with a value of KEPT_LEN that has no TTL, and the key "source". A few
 * small keys and eight copies of the source have TTLs. If @patched is a key, one of its
 * bytes is then changed.
 */
static int cache_with_copies(const char *policy, int64_t source_ttl_ms, const char *patched)
{
	int fd = scaled_cache(text("maxmemory=2mb policy=%s", policy));

	require(!set(fd, "kept", zeroes(), KEPT_LEN, 0));
	require(!set(fd, "source", zeroes(), SHARED_LEN, source_ttl_ms));
	fill(fd, "k", 20, 100, HOUR_MS);
	make_copies(fd, 8, true);
	require(!patched || !RUN(fd, SETRANGE, KEY(patched), VALUE("x"), .number = 5000).status);
	require(!stats(fd).evicted_keys);
	return fd;
}

static const char *const patched_keys[] = { NULL, "copy:0", "source" };

TEST_F(under, copies_are_not_evicted_for_memory_that_a_key_without_a_ttl_keeps)
{
	for (size_t i = 0; i < ARRAY_SIZE(patched_keys); i++) {
		int fd = cache_with_copies(variant->policy, 0, patched_keys[i]);

		EXPECT_EQ(-ENOSPC, attempt_set(fd, TIGHT_LEN));
		fd = cache_with_copies(variant->policy, HOUR_MS, patched_keys[i]);
		ASSERT_EQ(0, RUN(fd, EXPIRE, KEY("copy:1"), .flags = F(PERSIST)).status);
		EXPECT_EQ(-ENOSPC, attempt_set(fd, TIGHT_LEN));
	}
}

TEST_F(under, a_value_whose_keys_all_have_a_ttl_makes_room_once)
{
	for (size_t i = 0; i < ARRAY_SIZE(patched_keys); i++) {
		int fd = cache_with_copies(variant->policy, HOUR_MS, patched_keys[i]);

		EXPECT_EQ(-ENOSPC, attempt_set(fd, TIGHT_LEN + SHARED_LEN));
		EXPECT_EQ(0, attempt_set(fd, TIGHT_LEN));
	}
}

TEST_F(under, copies_make_room_once_their_source_is_gone)
{
	for (size_t i = 0; i < ARRAY_SIZE(patched_keys); i++) {
		int fd = cache_with_copies(variant->policy, 0, patched_keys[i]);

		ASSERT_EQ(0, RUN(fd, DEL, KEY("source")).status);
		EXPECT_EQ(0, attempt_set(fd, TIGHT_LEN));
	}
}

TEST_F(under, a_value_that_many_keys_without_a_ttl_share_counts_once)
{
	int fd = scaled_cache(text("maxmemory=2mb policy=%s", variant->policy));

	ASSERT_EQ(0, set(fd, "source", zeroes(), SHARED_LEN, 0));
	make_copies(fd, 40, false);
	fill(fd, "k", 120, scaled(10000), HOUR_MS);
	EXPECT_EQ(0, attempt_set(fd, scaled(3 * MB) / 2));
	EXPECT_EQ(40, count_keys(fd, "copy", 40));
}

TEST_F(under, a_small_write_that_needs_more_than_the_keys_with_a_ttl_hold_evicts_none)
{
	int fd = scaled_cache("maxmemory=256kb");

	fill(fd, "volatile", 3, 8, HOUR_MS);
	fill_to_cap(fd, "k", scaled(1000), 0);
	fill_to_cap(fd, "crumb", 8, 0);
	ASSERT_EQ(0, configure(fd, text("policy=%s", variant->policy)));
	EXPECT_EQ(-ENOSPC, attempt_set(fd, scaled(3000)));
}

TEST(a_write_is_taken_if_it_fits_once_every_key_of_a_shared_value_is_evicted)
{
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		int fd;

		if (!strstr(policies[i], "allkeys"))
			continue;
		fd = scaled_cache(text("maxmemory=1mb policy=%s", policies[i]));
		ASSERT_EQ(0, set(fd, "source", zeroes(), scaled(600 * KB), 0));
		make_copies(fd, 40, false);
		EXPECT_EQ(0, attempt_set(fd, scaled(600 * KB))) TH_LOG("under %s", policies[i]);
	}
}

TEST(a_cap_below_an_empty_cache_is_accepted_and_refuses_every_write)
{
	const struct kvcache_op writes[] = {
		SET_OF("k", 0), SET_OF("k", MB), APPEND_OF("k", 1), PATCH_OF("k", 0, 1),
		OP(INCR, KEY("k"), .number = 1),
	};

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		int fd = fresh_cache(text("maxmemory=1kb policy=%s", policies[i]));
		struct kvcache_stats empty = stats(fd);

		ASSERT_EQ(KB, empty.maxmemory);
		ASSERT_GT(empty.used_memory, KB);
		EXPECT_EQ(-ENOSPC, set(fd, "k", "v", 1, 0));
		for (size_t w = 0; w < ARRAY_SIZE(writes); w++) {
			EXPECT_EQ(-ENOSPC, run(fd, writes[w]).status);
			EXPECT_EQ(-ENOSPC, ATOMICALLY(fd, writes[w]));
		}
		EXPECT_EQ(1 + 2 * ARRAY_SIZE(writes), stats(fd).rejected_writes);
		EXPECT_LE(stats(fd).used_memory_peak, empty.used_memory);
		ASSERT_EQ(0, configure(fd, "maxmemory=1mb"));
		EXPECT_EQ(0, set(fd, "k", "v", 1, 0));
	}
}
