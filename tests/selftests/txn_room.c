// SPDX-License-Identifier: GPL-2.0-only
/* The memory of open transactions: their room under the cap, and their slots. */
#include <sys/mman.h>

#include "lib/cpus.h"
#include "lib/harness.h"
#include "lib/slow.h"
#include "lib/txn.h"
#include "lib/writes.h"

static int full_cache(const char *policy)
{
	int fd = scaled_cache(text("maxmemory=2mb policy=%s", policy));

	fill_to_cap(fd, "k", scaled(1000), HOUR_MS);
	return fd;
}

TEST(a_transaction_evicts_for_its_writes_with_no_conflict)
{
	static const char *const evicting[] = { "allkeys-lru", "allkeys-random", "volatile-ttl" };
	const struct kvcache_op store = OP(SET, BYTES(zeroes(), scaled(1000)), .flags = F(TTL),
					   .time_ms = HOUR_MS);

	for (size_t i = 0; i < ARRAY_SIZE(evicting); i++) {
		int fd = full_cache(evicting[i]), txn = begin(fd);
		uint64_t keys = stats(fd).keys;

		for (int batch = 0; batch < 10; batch++) {
			ASSERT_EQ(40, run_on_keys(txn, store, text("new%d", batch), 40, 0, 0));
			ASSERT_EQ(0, set(txn, key_of("alone", batch), zeroes(), scaled(1000), 0));
		}
		EXPECT_EQ(0, commit(txn));
		EXPECT_EQ(40, count_keys(fd, "new0", 40));
		EXPECT_GT(stats(fd).keys, keys * 9 / 10);
		EXPECT_LE(stats(fd).used_memory_peak, scaled(2 * MB));
		close(txn);
	}
}

TEST(an_operation_that_waits_for_room_runs_once)
{
	const struct kvcache_op ops[] = {
		OP(INCR, KEY("n"), .number = 1), SET_OF("small", scaled(300 * KB), .flags = F(GET)),
		APPEND_OF("small", 100), OP(GET, KEY("n")),
	};
	int fd = full_cache("allkeys-lru"), txn = begin(fd);
	struct kvcache_result results[ARRAY_SIZE(ops)];

	put(fd, "small", "old");
	ASSERT_EQ(ARRAY_SIZE(ops), run_batch(txn, ops, results, ARRAY_SIZE(ops), 0));
	EXPECT_EQ(0, memcmp(returned(), "old1", 4));
	EXPECT_EQ(scaled(300 * KB) + 100, results[2].value_len);
	EXPECT_EQ(0, commit(txn));
	EXPECT_EQ(2, stats(fd).keyspace_hits);
}

struct slow_batch {
	int txn;
	struct kvcache_op ops[2];
	struct kvcache_result results[2];
};

static long run_slow_batch(void *context)
{
	struct slow_batch *batch = context;

	return run_batch(batch->txn, batch->ops, batch->results, 2, 0);
}

/*
 * Runs @op in a full cache, and changes @name to "b" between its two tries. The batch is rehearsed
 * then, which faults on the key of its second operation.
 */
static void rename_between_tries(int txn, struct kvcache_op op, char *name)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct slow_batch batch = { txn, { op, OP(STAT, .key = address(page), .key_len = 1) } };
	struct slow_thread slow;

	prepare_slow_thread(&slow);
	make_slow(&slow, page);
	start_slow_thread(&slow, run_slow_batch, &batch);
	require(await_fault(&slow) == page && !(batch.results[0].flags & APPLIED));
	*name = 'b';
	require(finish_slow_thread(&slow) == 2 && batch.results[0].flags & APPLIED);
}

TEST(an_operation_that_waits_for_room_keeps_its_key)
{
	int fd = full_cache("allkeys-lru"), txn = begin(fd);
	char name[] = "a";

	ASSERT_EQ(0, set(fd, "a", "old", 3, HOUR_MS));
	rename_between_tries(txn, SET_OF(name, scaled(100 * KB)), name);
	ASSERT_EQ(1, IN_TXN(txn, 0, OP(EXPIRE, KEY("a"), .flags = F(TTL), .time_ms = 2 * HOUR_MS)));
	/* This entry has no room for a deadline. */
	put(fd, "a", "from another writer");
	EXPECT_EQ(0, commit(txn));
	EXPECT_EQ(scaled(100 * KB), RUN(fd, STAT, KEY("a")).value_len);
	EXPECT_FALSE(exists(fd, "b"));
}

TEST(a_copy_that_waits_for_room_keeps_its_target)
{
	int fd = full_cache("allkeys-lru"), txn = begin(fd);
	char name[] = "a";

	ASSERT_EQ(0, set(fd, "source", zeroes(), PAGE - 1, 0));
	rename_between_tries(txn, MOVE(COPY, "source", name), name);
	EXPECT_EQ(0, commit(txn));
	EXPECT_EQ(PAGE - 1, RUN(fd, STAT, KEY("a")).value_len);
	EXPECT_FALSE(exists(fd, "b"));
}

TEST(a_batch_that_cannot_fit_beside_what_is_held_evicts_nothing)
{
	const struct kvcache_op store = OP(SET, BYTES(zeroes(), scaled(100 * KB)));
	int fd = full_cache("allkeys-lru"), txn = begin(fd);
	uint64_t evicted;

	ASSERT_EQ(0, set(txn, "held", zeroes(), scaled(800 * KB), 0));
	evicted = stats(fd).evicted_keys;
	EXPECT_EQ(-ENOSPC, run_on_keys(txn, store, "new", 13, 0, 0));
	EXPECT_EQ(evicted, stats(fd).evicted_keys);
	EXPECT_EQ(1, stats(fd).rejected_writes);
	EXPECT_EQ(-ENOSPC, commit(txn));

	ASSERT_EQ(0, set(txn, "held", zeroes(), scaled(800 * KB), 0));
	EXPECT_EQ(7, run_on_keys(txn, store, "new", 7, 0, COMMIT));
	EXPECT_GT(stats(fd).keys, 200);
}

TEST(a_batch_is_judged_by_the_values_that_earlier_ones_left)
{
	int fd = full_cache("allkeys-lru"), txn = begin(fd);
	uint64_t evicted;

	ASSERT_EQ(0, set(txn, "held", "v", 1, 0));
	ASSERT_EQ(3, IN_TXN(txn, 0, SET_OF("a", scaled(300 * KB)),
			    SET_OF("held", scaled(3 * MB), .flags = F(NX)),
			    SET_OF("b", scaled(300 * KB))));
	evicted = stats(fd).evicted_keys;
	EXPECT_EQ(-ENOSPC, IN_TXN(txn, 0, SET_OF("c", scaled(300 * KB)),
				  SET_OF("held", scaled(3 * MB), .flags = F(XX))));
	EXPECT_EQ(evicted, stats(fd).evicted_keys);
}

TEST(a_transaction_evicts_no_key_that_it_has_read)
{
	for (unsigned int together = 0; together < 2; together++) {
		int fd = scaled_cache("maxmemory=2mb policy=allkeys-lru"), txn = begin(fd);

		fill(fd, "read", 20, scaled(1000), 0);
		fill(fd, "k", 1200, scaled(1000), 0);
		ASSERT_EQ(20, count_keys(txn, "read", 20));
		if (together)
			IN_TXN(txn, 0, SET_OF("a", scaled(900 * KB)),
			       SET_OF("b", scaled(800 * KB)));
		else
			set(txn, "a", zeroes(), scaled(1700 * KB), 0);
		EXPECT_EQ(0, commit(txn));
		EXPECT_EQ(20, count_keys(fd, "read", 20));
		EXPECT_LT(count_keys(fd, "k", 1200), 400);
		close(txn);
	}
}

TEST(a_transaction_evicts_no_counter_that_it_has_raised)
{
	int fd = scaled_cache("maxmemory=2mb policy=allkeys-lru"), txn = begin(fd);

	put(fd, "n", "100");
	fill(fd, "k", 1500, scaled(1000), 0);
	ASSERT_EQ(101, RUN(txn, INCR, KEY("n"), .number = 1).number);
	ASSERT_EQ(0, set(txn, "a", zeroes(), scaled(1700 * KB), 0));
	EXPECT_EQ(0, commit(txn));
	EXPECT_STREQ("101", value_of(fd, "n"));
}

TEST(a_batch_evicts_no_key_that_it_will_extend)
{
	int fd = scaled_cache("maxmemory=2mb policy=allkeys-lru"), txn = begin(fd);

	put(fd, "log", "old");
	fill(fd, "k", 1500, scaled(1000), 0);
	ASSERT_EQ(2, IN_TXN(txn, 0, SET_OF("a", scaled(1700 * KB)),
			    OP(APPEND, KEY("log"), VALUE("er"))));
	EXPECT_EQ(0, commit(txn));
	EXPECT_STREQ("older", value_of(fd, "log"));
}

TEST(a_batch_that_draws_a_key_is_rehearsed_after_the_last_was_deleted)
{
	int fd = fresh_cache("maxmemory=2mb policy=allkeys-lru"), txn = begin(fd);

	ASSERT_EQ(0, set(fd, "k", zeroes(), 1200 * KB, 0));
	RUN(txn, DEL, KEY("k"));
	EXPECT_EQ(-ENOSPC, IN_TXN(txn, 0, SET_OF("t", 1200 * KB), OP(DEL, KEY("t")),
				  OP(STAT, KEY("k")), OP(RANDOMKEY)));
}

/* A rehearsal takes IF_EQUAL on the batch's own value to hold, so it does not read "big". */
TEST(a_batch_may_read_more_than_its_rehearsal_did)
{
	int fd = scaled_cache("maxmemory=2mb policy=allkeys-lru"), txn = begin(fd);

	fill(fd, "k", 700, scaled(1000), 0);
	put(fd, "s", "v");
	ASSERT_EQ(0, set(fd, "big", zeroes(), scaled(1000 * KB), 0));
	exists(txn, "s");
	EXPECT_EQ(-ENOSPC, IN_TXN(txn, 0, SET_OF("x", scaled(400 * KB)),
				  OP(SET, KEY("a"), VALUE("1")),
				  OP(DEL, KEY("a"), OPERAND("2"), .flags = F(IF_EQUAL)),
				  OP(CHECK, KEY("a"), .number = 1),
				  OP(CHECK, KEY("s"), .number = 1), OP(STAT, KEY("big")),
				  SET_OF("y", scaled(1000 * KB))));
	EXPECT_TRUE(exists(fd, "big"));
}

TEST(a_write_evicts_nothing_for_pages_that_an_open_append_shares)
{
	int fd = scaled_cache("maxmemory=4mb policy=allkeys-lru"), txn = begin(fd);

	ASSERT_EQ(0, set(fd, "log", zeroes(), scaled(2500 * KB), 0));
	fill(fd, "k", 1000, scaled(1000), 0);
	ASSERT_EQ(1, IN_TXN(txn, 0, APPEND_OF("log", 1)));
	EXPECT_EQ(-ENOSPC, set(fd, "new", zeroes(), scaled(2000 * KB), 0));
	EXPECT_EQ(0, stats(fd).evicted_keys);
	EXPECT_EQ(0, commit(txn));
}

/* A nearly full cache: 1100 KiB that the keys "copy:N" share, and 500 keys "k:N". */
static int cache_with_copies(unsigned int count)
{
	int fd = scaled_cache("maxmemory=2mb policy=allkeys-lru");

	require(!set(fd, "copy:0", zeroes(), scaled(1100 * KB), 0));
	for (unsigned int i = 1; i < count; i++)
		require(run(fd, MOVE(COPY, "copy:0", key_of("copy", i))).flags & APPLIED);
	fill(fd, "k", 500, scaled(1000), 0);
	require(!stats(fd).evicted_keys);
	return fd;
}

TEST(pages_that_keys_which_were_read_share_count_once)
{
	for (unsigned int parts = 1; parts <= 2; parts++) {
		const struct kvcache_op part = OP(SET, BYTES(zeroes(), scaled(500 * KB) / parts));
		int fd = cache_with_copies(2), txn = begin(fd);
		uint64_t evicted;

		ASSERT_EQ(2, count_keys(txn, "copy", 2));
		ASSERT_EQ(parts, run_on_keys(txn, part, "new", parts, 0, 0));
		EXPECT_GT(stats(fd).evicted_keys, 0);

		/* After one more copy they still count once: no more, and no less. */
		run(fd, MOVE(COPY, "copy:0", "copy:2"));
		ASSERT_EQ(3, count_keys(txn, "copy", 3));
		ASSERT_EQ(0, set(txn, "b", zeroes(), scaled(100 * KB), 0));
		evicted = stats(fd).evicted_keys;
		EXPECT_EQ(-ENOSPC, set(txn, "c", zeroes(), scaled(500 * KB), 0));
		EXPECT_EQ(evicted, stats(fd).evicted_keys);
		close(txn);
	}
}

TEST(a_write_is_not_refused_for_open_appends_to_copies)
{
	static const unsigned int counts[] = { 2, 3, 20, 21 };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		int fd = cache_with_copies(counts[i]), txn = begin(fd);

		for (unsigned int n = 0; n < counts[i]; n++)
			ASSERT_EQ(1, IN_TXN(txn, 0, APPEND_OF(key_of("copy", n), 1)));
		EXPECT_EQ(-ENOSPC, set(fd, "new", zeroes(), scaled(1000 * KB), 0));
		EXPECT_EQ(0, stats(fd).evicted_keys);
		EXPECT_EQ(0, set(fd, "new", zeroes(), scaled(500 * KB), 0));
		close(txn);
	}
}

TEST(a_write_evicts_nothing_for_a_large_copy_that_follows_small_ones)
{
	int fd = cache_with_copies(2), txn = begin(fd);

	ASSERT_EQ(0, set(fd, "small", zeroes(), PAGE, 0));
	for (unsigned int i = 0; i < 8; i++) {
		run(fd, MOVE(COPY, "small", key_of("small", i)));
		ASSERT_EQ(1, IN_TXN(txn, 0, APPEND_OF(key_of("small", i), 1)));
	}
	ASSERT_EQ(1, IN_TXN(txn, 0, APPEND_OF("copy:0", 1)));
	EXPECT_EQ(-ENOSPC, set(fd, "new", zeroes(), scaled(1000 * KB), 0));
	EXPECT_EQ(0, stats(fd).evicted_keys);
}

TEST(a_write_evicts_though_an_earlier_one_could_not)
{
	int fd = fresh_cache("maxmemory=16mb"), txn = begin(fd);

	ASSERT_EQ(0, set(fd, "large", zeroes(), 384 * KB, 0));
	ASSERT_EQ(0, set(fd, "volatile", zeroes(), 64 * KB, HOUR_MS));
	fill_to_cap(fd, "k", 4000, 0);
	ASSERT_EQ(0, configure(fd, "policy=volatile-lru"));
	/* One key is too little for this, so it takes the headroom. */
	ASSERT_EQ(0, set(txn, "large", zeroes(), 384 * KB, 0));
	ASSERT_EQ(0, stats(fd).evicted_keys);
	EXPECT_EQ(0, set(txn, "new", zeroes(), 16 * KB, 0));
	EXPECT_EQ(0, commit(txn));
	EXPECT_FALSE(exists(fd, "volatile"));
}

static void delete_at_once(unsigned int count)
{
	stay_on_cpu(1);
	require(run_on_keys(open_cache(DEVICE, O_RDWR), OP(DEL), "k", count, 0, ATOMIC) == count);
}

TEST(the_room_of_deleted_keys_is_there_once_they_are_gone)
{
	stay_on_cpu(0);
	for (int round = 0; round < 10; round++) {
		int fd = scaled_cache("maxmemory=4mb policy=allkeys-lru");
		pid_t child;

		fill(fd, "k", 3500, scaled(1000), 0);
		child = in_child(delete_at_once(3500));
		while (exists(fd, "k:0"))
			continue;
		EXPECT_EQ(0, set(fd, "new", zeroes(), scaled(2000 * KB), 0));
		ASSERT_TRUE(child_succeeds(child));
	}
}

TEST(the_keys_of_a_transaction_may_come_to_32_mib)
{
	const unsigned int most = KVCACHE_TXN_KEY_BYTES_MAX / KVCACHE_KEY_MAX;
	int fd = fresh_cache(""), txn = begin(fd);

	EXPECT_EQ(most, run_on_keys(txn, OP(STAT), "k", most, KVCACHE_KEY_MAX, 0));
	EXPECT_EQ(-E2BIG, get(txn, "k", NULL, 0));
}

TEST(open_transactions_keep_a_sixteenth_of_the_host_at_most)
{
	int64_t allowed_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * PAGE / 16, bytes = 0;
	int fd = fresh_cache(""), first = begin(fd), txn = first;
	long ran;

	while ((ran = run_on_keys(txn, OP(STAT), "k", 512, KVCACHE_KEY_MAX, 0)) == 512) {
		bytes += 512 * KVCACHE_KEY_MAX;
		ASSERT_LE(bytes, allowed_bytes);
		txn = begin(fd);
	}
	EXPECT_EQ(-ENOMEM, ran);
	EXPECT_GT(bytes, allowed_bytes * 3 / 4);
	EXPECT_EQ(-ENOMEM, commit(txn));

	/* A small one, and one of a single call, are not held to that. */
	fill(txn, "small", 100, 8, 0);
	EXPECT_EQ(0, commit(txn));
	EXPECT_EQ(512, run_on_keys(txn, OP(STAT), "k", 512, KVCACHE_KEY_MAX, COMMIT));
	close(first);
	EXPECT_EQ(512, run_on_keys(txn, OP(STAT), "k", 512, KVCACHE_KEY_MAX, 0));
}
