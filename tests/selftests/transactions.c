// SPDX-License-Identifier: GPL-2.0-only
/* Open transactions: what they see, what ends them, and their limits. */
#include <poll.h>
#include <sys/mman.h>

#include "lib/harness.h"
#include "lib/txn.h"
#include "lib/writes.h"

#define MOST_KEYS KVCACHE_TXN_KEYS_MAX

TEST(a_transaction_sees_its_writes_and_others_see_them_after_the_commit)
{
	int fd = fresh_cache(""), txn = begin(fd);
	struct pollfd events = { watch(fd, "", KVCACHE_EVENT_SET, 0), POLLIN };
	char value[8] = {};

	put(txn, "a", "1");
	EXPECT_EQ(3, RUN(txn, INCR, KEY("a"), .number = 2).number);
	EXPECT_EQ(FOUND | APPLIED, run(txn, MOVE(RENAME, "a", "b")).flags);
	EXPECT_EQ(1, get(txn, "b", value, sizeof(value)));
	EXPECT_STREQ("3", value);
	EXPECT_EQ(-ENOENT, get(txn, "a", value, sizeof(value)));
	EXPECT_EQ(1, RUN(txn, COUNT).number);
	EXPECT_EQ(0, validate(txn));
	EXPECT_FALSE(exists(fd, "b"));
	EXPECT_EQ(0, poll(&events, 1, 0));

	EXPECT_EQ(0, commit(txn));
	EXPECT_STREQ("3", value_of(fd, "b"));
	EXPECT_EQ(1, stats(fd).keys);
	EXPECT_EQ(1, poll(&events, 1, 0));

	/* The next request begins another transaction. */
	put(fd, "b", "4");
	EXPECT_STREQ("4", value_of(txn, "b"));
	EXPECT_EQ(0, commit(txn));
	EXPECT_EQ(0, commit(txn));
}

TEST(aborting_and_closing_leave_nothing)
{
	int fd = fresh_cache(""), txn = begin(fd);

	fill(txn, "k", 100, 5000, HOUR_MS);
	EXPECT_EQ(0, abort_txn(txn));
	EXPECT_EQ(0, commit(txn));
	check_all_is_freed(fd);
	fill(txn, "k", 100, 5000, HOUR_MS);
	close(txn);
	check_all_is_freed(fd);
}

TEST(any_change_to_a_key_that_was_read_is_a_conflict)
{
	const struct kvcache_op changes[] = {
		OP(SET, KEY("k"), VALUE("v")), OP(DEL, KEY("k")), GIVE_TTL("k"), OP(FLUSH),
		MOVE(RENAME, "k", "j"), OP(SET, KEY("absent")),
	};
	int fd = fresh_cache(""), txn = begin(fd);

	for (size_t i = 0; i < 3 * ARRAY_SIZE(changes); i++) {
		const struct kvcache_op *change = &changes[i / 3];

		put(fd, "k", "v");
		exists(txn, change->key_len > 1 ? "absent" : "k");
		if (i % 3)
			put(txn, "done", "1");
		run(fd, *change);
		EXPECT_EQ(-EAGAIN, i % 3 == 2 ? validate(txn) : commit(txn));
		EXPECT_FALSE(exists(fd, "done"));
		EXPECT_EQ(0, abort_txn(txn));
		check_nothing_is_left(fd);
	}
}

TEST(a_change_to_a_key_that_is_only_overwritten_is_no_conflict)
{
	int fd = fresh_cache(""), txn = begin(fd);

	put(fd, "k", "old");
	put(txn, "k", "ours");
	EXPECT_STREQ("ours", value_of(txn, "k"));
	put(fd, "k", "theirs");
	put(fd, "other", "theirs");
	EXPECT_EQ(0, commit(txn));
	EXPECT_STREQ("ours", value_of(fd, "k"));

	/* Once it has been read, overwriting it does not lift the check. */
	value_of(txn, "k");
	put(txn, "k", "ours again");
	put(fd, "k", "theirs");
	EXPECT_EQ(-EAGAIN, commit(txn));
}

TEST(a_lost_transaction_refuses_all_until_it_is_ended)
{
	int fd = fresh_cache("maxmemory=1mb"), txn = begin(fd);

	put(fd, "k", "first");
	EXPECT_STREQ("first", value_of(txn, "k"));
	put(fd, "k", "second");
	EXPECT_EQ(-EAGAIN, get(txn, "k", returned(), 100));
	EXPECT_EQ(-EAGAIN, set(txn, "done", "1", 1, 0));
	EXPECT_EQ(-EAGAIN, IN_TXN(txn, COMMIT, OP(SET, KEY("done"))));
	EXPECT_EQ(-EAGAIN, delete_prefix(txn, "k"));
	EXPECT_EQ(-EAGAIN, commit(txn));

	put(txn, "done", "1");
	EXPECT_EQ(-ENOSPC, set(txn, "large", zeroes(), 2 * MB, 0));
	EXPECT_EQ(-ENOSPC, set(txn, "small", "1", 1, 0));
	EXPECT_EQ(-ENOSPC, commit(txn));

	put(txn, "done", "1");
	EXPECT_EQ(-EFAULT, set(txn, "bad", NULL, 1, 0));
	EXPECT_EQ(-EFAULT, validate(txn));
	EXPECT_EQ(0, commit(txn));
	EXPECT_EQ(1, stats(fd).keys);
}

TEST(bad_arguments_leave_the_transaction_as_it_was)
{
	const char *too_long = text("%*s", 100, "");
	int fd = fresh_cache(""), txn = begin(fd);
	struct kvcache_get long_get = { address(too_long), .key_len = KVCACHE_KEY_MAX + 1 };
	struct kvcache_set long_set = { address(too_long), .key_len = KVCACHE_KEY_MAX + 1 };

	put(txn, "k", "text");
	EXPECT_EQ(-ENAMETOOLONG, call(txn, KVCACHE_IOC_GET, &long_get));
	EXPECT_EQ(-ENAMETOOLONG, call(txn, KVCACHE_IOC_SET, &long_set));
	EXPECT_EQ(-ERANGE, set(txn, "j", "v", 1, -1));
	EXPECT_EQ(-EINVAL, IN_TXN(txn, 0, OP(DEL, KEY("k")), OP(GET, .flags = F(NX))));
	EXPECT_EQ(-EINVAL, IN_TXN(txn, ATOMIC, OP(DEL, KEY("k"))));
	EXPECT_EQ(-EINVAL, IN_TXN(fd, COMMIT, OP(DEL, KEY("k"))));
	EXPECT_EQ(-EDOM, RUN(txn, INCR, KEY("k")).status);
	EXPECT_EQ(0, commit(txn));
	EXPECT_STREQ("text", value_of(fd, "k"));
	EXPECT_EQ(1, stats(fd).keys);
}

TEST(a_batch_stops_short_of_a_full_buffer_and_commits_when_all_has_run)
{
	const struct kvcache_op ops[] = {
		OP(INCR, KEY("n"), .number = 1), OP(GETRANGE, KEY("k"), .end = -1),
		OP(SET, KEY("k"), VALUE("new"), .flags = F(GET)),
	};
	int fd = fresh_cache(""), txn = begin(fd);
	struct kvcache_result results[3];
	struct kvcache_batch batch = batch_of(ops, results, 3, COMMIT);

	put(fd, "k", "12345");
	/* As the whole transaction, it is an atomic batch. */
	batch.buf_len = 4;
	EXPECT_EQ(-ENOBUFS, call(txn, KVCACHE_IOC_BATCH, &batch));
	EXPECT_EQ(10, batch.buf_needed);

	put(txn, "first", "1");
	EXPECT_EQ(1, call(txn, KVCACHE_IOC_BATCH, &batch));
	batch = batch_of(ops + 1, results, 2, COMMIT);
	batch.buf_len = 4;
	EXPECT_EQ(-ENOBUFS, call(txn, KVCACHE_IOC_BATCH, &batch));
	EXPECT_EQ(5, batch.buf_needed);
	EXPECT_EQ(5, get(txn, "k", returned(), 4));
	EXPECT_FALSE(exists(fd, "n"));

	batch.buf_len = 10;
	EXPECT_EQ(2, call(txn, KVCACHE_IOC_BATCH, &batch));
	EXPECT_EQ(0, memcmp(returned(), "1234512345", 10));
	EXPECT_EQ(2, stats(fd).keyspace_hits);
	EXPECT_STREQ("1", value_of(fd, "n"));
	EXPECT_STREQ("new", value_of(fd, "k"));
}

TEST(the_clock_stands_still)
{
	int fd = fresh_cache("expiry=lazy"), txn = begin(fd);

	ASSERT_EQ(0, set(txn, "brief", "v", 1, 20));
	ASSERT_EQ(0, set(fd, "stored", "v", 1, 20));
	sleep_ms(50);
	EXPECT_EQ(20, ttl_of(txn, "brief"));
	EXPECT_STREQ("v", value_of(txn, "stored"));
	EXPECT_EQ(0, commit(txn));
	EXPECT_FALSE(exists(txn, "brief"));
	EXPECT_FALSE(exists(txn, "stored"));
}

TEST(a_key_that_another_saw_expire_does_not_come_back)
{
	int fd = fresh_cache("expiry=lazy"), txn = begin(fd);

	ASSERT_EQ(0, set(txn, "clock", "v", 1, HOUR_MS));
	ASSERT_EQ(0, set(fd, "k", "v", 1, 20));
	EXPECT_EQ(FOUND | APPLIED, RUN(txn, EXPIRE, KEY("k"), .flags = F(PERSIST)).flags);
	EXPECT_TRUE(eventually(!exists(fd, "k")));
	EXPECT_EQ(-EAGAIN, commit(txn));
}

TEST(keys_with_one_deadline_are_seen_together)
{
	int fd = fresh_cache("expiry=lazy"), txn = begin(fd);

	ASSERT_EQ(0, set(txn, "clock", "v", 1, HOUR_MS));
	ASSERT_EQ(0, ATOMICALLY(fd, SET_OF("a", 1, .flags = F(TTL), .time_ms = 20),
				SET_OF("b", 1, .flags = F(TTL), .time_ms = 20)));
	EXPECT_TRUE(exists(txn, "a"));
	EXPECT_TRUE(eventually(!exists(fd, "b")));
	EXPECT_FALSE(exists(txn, "b"));
	EXPECT_EQ(-EAGAIN, commit(txn));
}

TEST(a_request_whose_reply_is_lost_loses_the_transaction)
{
	struct kvcache_delprefix *request = map_private(PAGE);
	int fd = fresh_cache(""), txn = begin(fd);

	put(fd, "k:1", "v");
	*request = (struct kvcache_delprefix){ .prefix = address("k:"), .prefix_len = 2 };
	ASSERT_EQ(0, mprotect(request, PAGE, PROT_READ));
	EXPECT_EQ(-EFAULT, call(txn, KVCACHE_IOC_DELPREFIX, request));
	EXPECT_EQ(-EFAULT, commit(txn));
	EXPECT_TRUE(exists(fd, "k:1"));
}

TEST(a_reader_cannot_validate_many_keys_without_a_pause)
{
	int txn = begin(open_cache(DEVICE, O_RDONLY));
	int64_t start_ms;

	ASSERT_EQ(5000, run_on_keys(txn, OP(STAT), "k", 5000, 0, 0));
	start_ms = now_ms();
	for (int i = 0; i < 11; i++)
		ASSERT_EQ(0, validate(txn));
	EXPECT_GE(now_ms() - start_ms, 100);
}

TEST(a_transaction_loses_what_it_holds_at_its_time_limit)
{
	int fd = fresh_cache(""), txn = begin_for(fd, 200);

	for (int round = 0; round < 2; round++) {
		int64_t start_ms = now_ms();

		ASSERT_EQ(0, set(txn, "k", zeroes(), MB, 0));
		EXPECT_TRUE(eventually(!stats(fd).used_memory_payload));
		EXPECT_GE(now_ms() - start_ms, 190);
		EXPECT_EQ(-ETIME, set(txn, "j", "v", 1, 0));
		EXPECT_EQ(-ETIME, commit(txn));
		check_all_is_freed(fd);
	}
	EXPECT_EQ(-ERANGE, call(fd, KVCACHE_IOC_BEGIN,
				&(struct kvcache_begin){ KVCACHE_TXN_LIMIT_MAX_MS + 1 }));
	EXPECT_EQ(-EINVAL, call(fd, KVCACHE_IOC_BEGIN, &(struct kvcache_begin){ .flags = 1 }));
}

/* The rounds start at different moments within a tick of the kernel's timer. */
TEST(a_transaction_gets_all_of_a_short_time_limit)
{
	int txn = begin_for(fresh_cache(""), 4);

	for (int round = 0; round < 20; round++) {
		int64_t start_ms;

		usleep(round * 200);
		start_ms = now_ms();
		while (get(txn, "k", NULL, 0) == -ENOENT)
			continue;
		EXPECT_GE(now_ms() - start_ms, 4);
		EXPECT_EQ(-ETIME, commit(txn));
	}
}

TEST(a_second_lease_on_a_key_does_not_stand_in_for_the_first)
{
	struct kvcache_op check = OP(CHECK, KEY("k"), .flags = F(IF_LEASE), .number = 1);
	int fd = fresh_cache(""), txn = begin(fd);

	check.version = take_lease(fd, "k", HOUR_MS);
	ASSERT_EQ(2, IN_TXN(txn, 0, check, OP(SET, KEY("guarded"))));
	ASSERT_EQ(0, unlease(fd, "k", check.version));
	check.version = take_lease(fd, "k", HOUR_MS);
	ASSERT_EQ(1, IN_TXN(txn, 0, check));
	EXPECT_EQ(-EAGAIN, commit(txn));
	EXPECT_FALSE(exists(fd, "guarded"));
}

TEST(a_transaction_takes_20000_keys_and_no_more)
{
	const struct kvcache_op store = OP(SET, VALUE("v"), .flags = F(TTL), .time_ms = HOUR_MS);
	int fd = fresh_cache(""), txn = begin(fd);

	EXPECT_EQ(-E2BIG, run_on_keys(txn, store, "k", MOST_KEYS + 1, 0, COMMIT));
	EXPECT_EQ(-E2BIG, commit(txn));
	EXPECT_EQ(MOST_KEYS, run_on_keys(txn, store, "k", MOST_KEYS, 0, 0));
	EXPECT_EQ(-E2BIG, get(txn, "one more", NULL, 0));
	EXPECT_EQ(-E2BIG, commit(txn));
	check_all_is_freed(fd);

	/* A commit that fails gives back the pages that it added to the tables. */
	EXPECT_EQ(MOST_KEYS, run_on_keys(txn, store, "k", MOST_KEYS, 0, 0));
	put(fd, "k:0", "theirs");
	EXPECT_EQ(-EAGAIN, commit(txn));
	EXPECT_EQ(0, stats(fd).used_memory_index);

	EXPECT_EQ(MOST_KEYS, run_on_keys(txn, store, "k", MOST_KEYS, 0, 0));
	EXPECT_EQ(-E2BIG, run_on_keys(txn, OP(DEL), "k", KVCACHE_TXN_BATCH_MAX + 1, 0, 0));
	EXPECT_EQ(0, commit(txn));
	EXPECT_EQ(MOST_KEYS, stats(fd).expires);
	/* Each key has a bucket and a place in a heap, but for those of a page that is not due. */
	EXPECT_GT(stats(fd).used_memory_index, 2 * 7 * MOST_KEYS);
	EXPECT_EQ(MOST_KEYS, run_on_keys(txn, OP(DEL), "k", MOST_KEYS, 0, COMMIT));
	check_all_is_freed(fd);
	EXPECT_EQ(0, stats(fd).used_memory_index);
}

/* Keys that a scan has listed, by the number in their names. */
static unsigned char listed[4000];

static void note_key(const char *key, void *context)
{
	listed[atoi(key + strlen("k:"))]++;
}

static void scan_all(int fd)
{
	memset(listed, 0, sizeof(listed));
	scan_to_end(fd, (struct kvcache_scan){ .count = 7 }, note_key, NULL);
}

TEST(a_scan_sees_the_transactions_writes)
{
	int fd = fresh_cache(""), txn = begin(fd);

	fill(fd, "k", 2000, 8, 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(listed); i++) {
		if (i % 4 == 1)
			put(txn, key_of("k", i), "v");
		else if (i % 4 == 2)
			RUN(txn, DEL, KEY(key_of("k", i)));
		else if (i % 4 == 3)
			exists(txn, key_of("k", i));
	}
	scan_all(txn);
	for (unsigned int i = 0; i < ARRAY_SIZE(listed); i++)
		ASSERT_EQ(i % 4 == 1 || (i % 4 != 2 && i < 2000), listed[i]);
	EXPECT_EQ(2000, RUN(txn, COUNT).number);

	RUN(txn, FLUSH);
	put(txn, "k:5", "v");
	scan_all(txn);
	for (unsigned int i = 0; i < ARRAY_SIZE(listed); i++)
		ASSERT_EQ(i == 5, listed[i]);
	EXPECT_EQ(1, RUN(txn, COUNT).number);
}

TEST(a_scan_that_began_in_a_transaction_goes_on_outside_it)
{
	struct kvcache_scan scan = { .count = 500 };
	int fd = fresh_cache(""), txn = begin(fd);

	fill(txn, "k", ARRAY_SIZE(listed), 8, 0);
	ASSERT_LT(0, scan_step(txn, &scan, note_key, NULL));
	ASSERT_NE(0, scan.cursor);
	ASSERT_EQ(0, commit(txn));
	scan_to_end(fd, scan, note_key, NULL);
	EXPECT_TRUE(is_filled_with(listed, sizeof(listed), 1));
}

TEST(a_deletion_by_prefix_is_part_of_the_transaction)
{
	int fd = fresh_cache(""), txn = begin(fd);
	uint64_t token = take_lease(fd, "k:leased", 0);

	fill(fd, "k", 300, 8, 0);
	fill(fd, "other", 300, 8, 0);
	put(txn, "k:new", "v");
	RUN(txn, DEL, KEY("k:0"));
	EXPECT_EQ(300, delete_prefix(txn, "k:"));
	put(txn, "k:later", "v");
	EXPECT_EQ(600, stats(fd).keys);
	EXPECT_EQ(-ESTALE, unlease(fd, "k:leased", token));
	put(fd, "k:1", "changed");
	EXPECT_EQ(0, commit(txn));
	EXPECT_EQ(301, stats(fd).keys);
	EXPECT_TRUE(exists(fd, "k:later"));
}

TEST(a_transaction_has_the_access_of_its_cache_descriptor)
{
	int fd = fresh_cache("");
	int reader = begin(open_cache(DEVICE, O_RDONLY));
	int writer = begin(open_cache(DEVICE, O_WRONLY));

	put(fd, "k", "secret");
	EXPECT_STREQ("secret", value_of(reader, "k"));
	EXPECT_EQ(-EBADF, set(reader, "k", "v", 1, 0));
	EXPECT_EQ(-EBADF, IN_TXN(reader, COMMIT, OP(DEL, KEY("k"))));
	EXPECT_EQ(-EBADF, delete_prefix(reader, "k"));
	EXPECT_EQ(0, commit(reader));

	EXPECT_EQ(-EBADF, get(writer, "k", returned(), 100));
	EXPECT_EQ(-EBADF, IN_TXN(writer, 0, OP(GET, KEY("k"))));
	EXPECT_EQ(-EBADF, call(writer, KVCACHE_IOC_SCAN, &(struct kvcache_scan){ .count = 1 }));
	put(writer, "k", "v");
	EXPECT_EQ(0, commit(writer));
	EXPECT_STREQ("v", value_of(fd, "k"));
}

TEST(each_kind_of_descriptor_takes_only_its_own_ioctls)
{
	int fd = fresh_cache(""), tenant = new_tenant(fd, "t", ""), txn = begin(tenant);
	struct kvcache_features features;

	EXPECT_EQ(-ENOTTY, commit(fd));
	EXPECT_EQ(-ENOTTY, validate(fd));
	EXPECT_EQ(-ENOTTY, abort_txn(fd));
	EXPECT_EQ(-ENOTTY, call(txn, KVCACHE_IOC_BEGIN, &(struct kvcache_begin){}));
	EXPECT_EQ(-ENOTTY, call(txn, KVCACHE_IOC_LEASE, &(struct kvcache_lease){ KEY("k") }));
	EXPECT_EQ(-ENOTTY, watch(txn, "", KVCACHE_EVENT_SET, 0));
	EXPECT_EQ(-ENOTTY, call(txn, KVCACHE_IOC_CHANGES, &(struct kvcache_changes){}));
	EXPECT_EQ(-ENOTTY, call(txn, KVCACHE_IOC_GET_COPY, &(struct kvcache_get_copy){}));
	EXPECT_EQ(-ENOTTY, call(txn, KVCACHE_IOC_ADD_HITS, &(struct kvcache_hits){}));
	EXPECT_EQ(-ENOTTY, configure(txn, "maxmemory=1mb"));
	EXPECT_EQ(0, call(txn, KVCACHE_IOC_FEATURES, &features));
	EXPECT_TRUE(features.features & KVCACHE_FEATURE_TRANSACTIONS);
	EXPECT_EQ(FD_CLOEXEC, fcntl(txn, F_GETFD));

	/* It keeps its cache open. */
	close(tenant);
	put(txn, "k", "v");
	EXPECT_EQ(-EBUSY, destroy_cache(fd, "t"));
	close(txn);
	EXPECT_EQ(0, destroy_cache(fd, "t"));
}
