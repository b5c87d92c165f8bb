// SPDX-License-Identifier: GPL-2.0-only
/* At the cap, an atomic batch that fits is taken, and one that cannot fit stops early. */
#include "lib/harness.h"
#include "lib/writes.h"

static int full_cache(void)
{
	int fd = scaled_cache("maxmemory=1mb policy=allkeys-lru");

	fill_to_cap(fd, "k", scaled(1000), 0);
	return fd;
}

TEST(an_atomic_batch_is_judged_by_what_it_would_really_hold)
{
	const struct kvcache_op guarded[] = {
		OP(SET, KEY("small"), BYTES(zeroes(), scaled(KB))),
		OP(CHECK, KEY("small"), .number = 1),
		OP(SET, KEY("huge"), BYTES(zeroes(), scaled(2 * MB))),
	};
	int fd = full_cache();
	uint64_t evicted = stats(fd).evicted_keys;
	struct kvcache_result results[20];
	struct kvcache_op ops[20];

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		ops[i] = SET_OF(&"abcdefghijklmnopqrst"[i], scaled(100 * KB));
	EXPECT_EQ(-ENOSPC, run_batch(fd, ops, results, ARRAY_SIZE(ops), ATOMIC));
	EXPECT_EQ(evicted, stats(fd).evicted_keys);
	EXPECT_EQ(3, run_batch(fd, guarded, results, 3, ATOMIC));
	for (size_t i = 1; i < ARRAY_SIZE(ops); i++)
		ops[i] = ops[0];
	EXPECT_EQ(ARRAY_SIZE(ops), run_batch(fd, ops, results, ARRAY_SIZE(ops), ATOMIC));
}

TEST(an_atomic_batch_is_not_charged_for_what_it_replaces_or_cannot_store)
{
	const struct kvcache_op ops[] = {
		OP(SET, KEY("a"), BYTES(returned(), 600 * KB)),
		OP(STAT, KEY("a")),
		OP(SET, KEY("a"), VALUE("small")),
		OP(SET, KEY("b"), BYTES(returned(), 600 * KB)),
		OP(SET, KEY("c"), BYTES(returned(), 600 * KB), .flags = F(TTL), .time_ms = -1),
		OP(SET, KEY("d"), VALUE("small")),
		OP(SET, KEY("e"), BYTES(returned(), 600 * KB), .flags = F(TTL),
		   .time_ms = INT64_MAX),
	};
	struct kvcache_result results[ARRAY_SIZE(ops)];
	int fd = fresh_cache("maxmemory=1mb");

	ASSERT_EQ(ARRAY_SIZE(ops), run_batch(fd, ops, results, ARRAY_SIZE(ops), ATOMIC));
	EXPECT_EQ(-ERANGE, results[4].status);
	EXPECT_EQ(-ERANGE, results[6].status);
	EXPECT_EQ(3, stats(fd).keys);
}

TEST(an_atomic_batch_may_flush_a_full_cache_and_write)
{
	const struct kvcache_op ops[] = { OP(FLUSH), OP(SET, KEY("k"), BYTES(returned(), 1000)) };
	int fd = fresh_cache("maxmemory=1mb");
	struct kvcache_result results[2];

	fill_to_cap(fd, "k", 1000, 0);
	EXPECT_EQ(2, run_batch(fd, ops, results, 2, ATOMIC));
	EXPECT_EQ(1, stats(fd).keys);
}

TEST(a_new_value_still_counts_after_it_gets_a_ttl_or_another_name)
{
	const struct kvcache_op changes[] = {
		GIVE_TTL("a"), MOVE(RENAME, "a", "moved"), MOVE(COPY, "a", "copy"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		int fd = full_cache();

		EXPECT_EQ(-ENOSPC, ATOMICALLY(fd, SET_OF("a", scaled(600 * KB)), changes[i],
					      OP(DEL, KEY(i ? "a" : "none")),
					      SET_OF("b", scaled(600 * KB))));
		EXPECT_GT(stats(fd).keys, 150);
	}
}

TEST(a_new_value_counts_once_while_it_is_read)
{
	EXPECT_EQ(0, ATOMICALLY(full_cache(), SET_OF("a", scaled(400 * KB)),
				OP(APPEND, KEY("a"), VALUE("more"))));
	EXPECT_EQ(0, ATOMICALLY(full_cache(), SET_OF("a", scaled(600 * KB) + 2000),
				MOVE(COPY, "a", "b"), MOVE(COPY, "a", "c"), MOVE(COPY, "c", "d")));
}

TEST(a_renamed_value_stops_counting_when_it_is_replaced)
{
	for (size_t i = 0; i < 2; i++)
		EXPECT_EQ(0, ATOMICALLY(i ? full_cache() : scaled_cache("maxmemory=1mb"),
					SET_OF("a", scaled(600 * KB)), MOVE(RENAME, "a", "b"),
					SET_OF("b", 1), SET_OF("c", scaled(600 * KB))));
}

TEST(a_run_of_sets_is_judged_with_what_the_batch_holds_already)
{
	int fd = full_cache();

	EXPECT_EQ(-ENOSPC, ATOMICALLY(fd, SET_OF("a", scaled(300 * KB)), OP(STAT, KEY("a")),
				      SET_OF("a", 1), SET_OF("a", 1), SET_OF("b", scaled(850 * KB)),
				      SET_OF("c", scaled(300 * KB))));
	EXPECT_GT(stats(fd).keys, 400);
	EXPECT_EQ(-ENOSPC, ATOMICALLY(fd, SET_OF("a", scaled(300 * KB)), OP(STAT, KEY("a")),
				      SET_OF("b", scaled(500 * KB)),
				      SET_OF("c", scaled(300 * KB))));
	EXPECT_GT(stats(fd).keys, 400);
}

TEST(replacing_copies_of_a_value_frees_it_once_at_most)
{
	int fd = full_cache();

	EXPECT_EQ(-ENOSPC, ATOMICALLY(fd, SET_OF("a", scaled(300 * KB)), MOVE(COPY, "a", "b"),
				      MOVE(COPY, "a", "c"), SET_OF("b", 1), SET_OF("c", 1),
				      SET_OF("d", scaled(550 * KB)),
				      SET_OF("e", scaled(550 * KB))));
	EXPECT_GT(stats(fd).keys, 400);
}
