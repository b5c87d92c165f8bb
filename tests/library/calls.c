// SPDX-License-Identifier: GPL-2.0-only
/* The functions of libkvcache that make one request each, against the module. */
#include <errno.h>
#include <kvcache.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>

#include "../selftests/lib/guest.h"
#include "kselftest_harness.h"

#define SETTINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static int64_t ttl_of(struct kvcache *c, const char *key)
{
	int64_t ttl_ms = 0;

	return kvcache_ttl(c, key, strlen(key), &ttl_ms) ? KVCACHE_NO_KEY : ttl_ms;
}

static bool has_a_minute(struct kvcache *c, const char *key)
{
	int64_t ttl_ms = ttl_of(c, key);

	return ttl_ms > MINUTE_MS / 2 && ttl_ms <= MINUTE_MS;
}

static const char *value_of(struct kvcache *c, const char *key)
{
	static char value[64];
	ssize_t len = kvcache_get(c, key, strlen(key), value, sizeof(value) - 1);

	if (len < 0 || len >= (ssize_t)sizeof(value))
		return "(none)";
	value[len] = '\0';
	return value;
}

static int open_error(const char *path, int flags)
{
	struct kvcache *c = (struct kvcache *)&c;
	int err = kvcache_open(&c, path, flags);

	return c ? 0 : err;
}

static int lowest_free_fd(void)
{
	int fd = dup(STDERR_FILENO);

	close(fd);
	return fd;
}

TEST(open_names_what_is_wrong)
{
	int fd = lowest_free_fd();

	ASSERT_EQ(0, mkfifo("/tmp/fifo", 0600));
	EXPECT_EQ(-ENOTTY, open_error("/tmp/fifo", O_RDONLY));
	EXPECT_EQ(-ENOTTY, open_error("/dev/null", O_RDWR));
	EXPECT_EQ(-ENOTTY, open_error("/etc/passwd", O_RDONLY));
	EXPECT_EQ(-EINVAL, open_error(NULL, O_RDWR | O_CREAT));
	EXPECT_EQ(-EINVAL, open_error(NULL, O_ACCMODE));
	EXPECT_EQ(fd, lowest_free_fd());
	unlink("/tmp/fifo");
	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(-EACCES, open_error(NULL, O_RDONLY));
}

TEST(a_handle_is_one_descriptor)
{
	uint64_t features = 0;
	struct kvcache *c;
	int fd;

	ASSERT_EQ(0, kvcache_open(&c, KVCACHE_DEVICE, O_RDONLY | O_CLOEXEC));
	fd = kvcache_fd(c);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_EQ(0, kvcache_features(c, &features));
	EXPECT_TRUE(features & KVCACHE_FEATURE_LEASES);
	EXPECT_TRUE(features & KVCACHE_FEATURE_WAIT_QUEUES);
	EXPECT_EQ(-EBADF, kvcache_set(c, "k", 1, "v", 1, 0));
	EXPECT_EQ(-EBADF, kvcache_del(c, "k", 1));
	EXPECT_EQ(-EBADF, kvcache_flush(c, 0));
	kvcache_close(c);
	EXPECT_EQ(-1, fcntl(fd, F_GETFD));
	kvcache_close(NULL);
}

TEST(errors_have_words)
{
	EXPECT_TRUE(strstr(kvcache_strerror(-ENOSPC), "raise maxmemory"));
	EXPECT_STREQ(kvcache_strerror(-ENOSPC), kvcache_strerror(ENOSPC));
	EXPECT_TRUE(strstr(kvcache_strerror(-EBUSY), "contention: other writers"));
	EXPECT_STREQ(strerror(EPIPE), kvcache_strerror(-EPIPE));
	EXPECT_STREQ(strerror(EMFILE), kvcache_open_strerror(-EMFILE));
	EXPECT_TRUE(*kvcache_strerror(INT_MIN) && *kvcache_open_strerror(INT_MIN));
	EXPECT_TRUE(*kvcache_strerror(INT_MAX) && *kvcache_open_strerror(INT_MAX));
}

FIXTURE(cache) {
	struct kvcache *c;
};

FIXTURE_SETUP(cache)
{
	ASSERT_EQ(0, kvcache_open(&self->c, NULL, O_RDWR));
	ASSERT_EQ(0, kvcache_config_set(self->c, SETTINGS("maxmemory", "128mb", "hz", "10"), NULL));
	ASSERT_EQ(0, kvcache_flush(self->c, 0));
	ASSERT_EQ(0, kvcache_reset_stats(self->c));
}

FIXTURE_TEARDOWN(cache)
{
	kvcache_close(self->c);
}

TEST_F(cache, get_and_set_take_any_bytes)
{
	char buf[8] = "-------";

	EXPECT_EQ(-ENOENT, kvcache_get(self->c, "a\0b", 3, buf, sizeof(buf)));
	EXPECT_EQ(0, kvcache_set(self->c, "a\0b", 3, "x\0\xff", 3, 0));
	EXPECT_EQ(-ENOENT, kvcache_get(self->c, "a", 1, buf, sizeof(buf)));
	EXPECT_EQ(3, kvcache_get(self->c, "a\0b", 3, NULL, 0));
	EXPECT_EQ(3, kvcache_get(self->c, "a\0b", 3, buf, 2));
	EXPECT_STREQ("-------", buf);
	EXPECT_EQ(3, kvcache_get(self->c, "a\0b", 3, buf, 3));
	EXPECT_EQ(0, memcmp(buf, "x\0\xff----", 7));
	EXPECT_EQ(0, kvcache_set(self->c, NULL, 0, NULL, 0, 0));
	EXPECT_EQ(0, kvcache_get(self->c, "", 0, buf, sizeof(buf)));
}

/* 2^32 + 1 would pass for 1 if it were cut to the ioctl's 32 bits. */
TEST_F(cache, lengths_never_wrap)
{
	static const char key[KVCACHE_KEY_MAX + 1];
	const size_t huge = (size_t)UINT32_MAX + 2;
	char buf[8];

	EXPECT_EQ(0, kvcache_set(self->c, key, KVCACHE_KEY_MAX, "v", 1, 0));
	EXPECT_EQ(-ENAMETOOLONG, kvcache_set(self->c, key, sizeof(key), "v", 1, 0));
	EXPECT_EQ(0, kvcache_set(self->c, "k", 1, "old", 3, 0));
	EXPECT_EQ(-ENAMETOOLONG, kvcache_get(self->c, "k", huge, buf, sizeof(buf)));
	EXPECT_EQ(-ENAMETOOLONG, kvcache_del(self->c, "k", huge));
	EXPECT_EQ(-ENAMETOOLONG, kvcache_delprefix(self->c, "k", huge, NULL));
	EXPECT_EQ(-EFBIG, kvcache_set(self->c, "k", 1, "v", huge, 0));
	EXPECT_EQ(-EFBIG, kvcache_add(self->c, "new", 3, "v", huge, 0));
	EXPECT_STREQ("old", value_of(self->c, "k"));
}

TEST_F(cache, add_exists_and_del)
{
	EXPECT_EQ(0, kvcache_exists(self->c, "k", 1));
	EXPECT_EQ(0, kvcache_add(self->c, "k", 1, "first", 5, MINUTE_MS));
	EXPECT_EQ(-EEXIST, kvcache_add(self->c, "k", 1, "second", 6, 0));
	EXPECT_STREQ("first", value_of(self->c, "k"));
	EXPECT_TRUE(has_a_minute(self->c, "k"));
	EXPECT_EQ(1, kvcache_exists(self->c, "k", 1));
	EXPECT_EQ(1, kvcache_del(self->c, "k", 1));
	EXPECT_EQ(0, kvcache_del(self->c, "k", 1));
}

TEST_F(cache, del_if_equal_spares_another_value)
{
	EXPECT_EQ(0, kvcache_del_if_equal(self->c, "k", 1, "", 0));
	EXPECT_EQ(0, kvcache_set(self->c, "k", 1, "mine", 4, 0));
	EXPECT_EQ(0, kvcache_del_if_equal(self->c, "k", 1, "mine", 3));
	EXPECT_EQ(0, kvcache_del_if_equal(self->c, "k", 1, "your", 4));
	EXPECT_STREQ("mine", value_of(self->c, "k"));
	EXPECT_EQ(1, kvcache_del_if_equal(self->c, "k", 1, "mine", 4));
	EXPECT_EQ(0, kvcache_exists(self->c, "k", 1));
}

TEST_F(cache, deadlines)
{
	int64_t ttl_ms;

	EXPECT_EQ(-ENOENT, kvcache_ttl(self->c, "k", 1, &ttl_ms));
	EXPECT_EQ(0, kvcache_expire(self->c, "k", 1, MINUTE_MS));
	EXPECT_EQ(0, kvcache_persist(self->c, "k", 1));
	EXPECT_EQ(0, kvcache_set(self->c, "k", 1, "v", 1, MINUTE_MS));
	EXPECT_TRUE(has_a_minute(self->c, "k"));
	EXPECT_EQ(1, kvcache_persist(self->c, "k", 1));
	EXPECT_EQ(KVCACHE_NO_DEADLINE, ttl_of(self->c, "k"));
	EXPECT_EQ(1, kvcache_expire(self->c, "k", 1, MINUTE_MS));
	EXPECT_TRUE(has_a_minute(self->c, "k"));
	EXPECT_EQ(1, kvcache_expire(self->c, "k", 1, 0));
	EXPECT_EQ(0, kvcache_exists(self->c, "k", 1));
	EXPECT_EQ(0, kvcache_set(self->c, "k", 1, "v", 1, 5));
	sleep_ms(30);
	EXPECT_EQ(0, kvcache_exists(self->c, "k", 1));
}

TEST_F(cache, a_bad_ttl_changes_nothing)
{
	EXPECT_EQ(0, kvcache_set(self->c, "k", 1, "1", 1, 0));
	EXPECT_EQ(-ERANGE, kvcache_set(self->c, "k", 1, "2", 1, -1));
	EXPECT_EQ(-ERANGE, kvcache_set(self->c, "k", 1, "2", 1, INT64_MAX));
	EXPECT_EQ(-ERANGE, kvcache_add(self->c, "new", 3, "2", 1, -1));
	EXPECT_EQ(-ERANGE, kvcache_incr(self->c, "k", 1, 1, -1, NULL));
	EXPECT_EQ(-ERANGE, kvcache_expire(self->c, "k", 1, INT64_MAX));
	EXPECT_STREQ("1", value_of(self->c, "k"));
	EXPECT_EQ(KVCACHE_NO_DEADLINE, ttl_of(self->c, "k"));
}

TEST_F(cache, counters)
{
	int64_t sum = 0;

	EXPECT_EQ(0, kvcache_incr(self->c, "n", 1, 5, MINUTE_MS, &sum));
	EXPECT_EQ(5, sum);
	EXPECT_EQ(0, kvcache_incr(self->c, "n", 1, -2, 10 * MINUTE_MS, NULL));
	EXPECT_STREQ("3", value_of(self->c, "n"));
	EXPECT_TRUE(has_a_minute(self->c, "n"));
	EXPECT_EQ(-EOVERFLOW, kvcache_incr(self->c, "n", 1, INT64_MAX, 0, &sum));
	EXPECT_EQ(0, kvcache_set(self->c, "n", 1, "five", 4, 0));
	EXPECT_EQ(-EDOM, kvcache_incr(self->c, "n", 1, 1, 0, &sum));
	EXPECT_EQ(5, sum);
}

static void *count_to_500(void *c)
{
	for (int i = 0; i < 500; i++)
		kvcache_incr(c, "n", 1, 1, 0, NULL);
	return NULL;
}

TEST_F(cache, threads_and_children_share_a_handle)
{
	pid_t child = fork();
	pthread_t thread;

	ASSERT_LE(0, child);
	ASSERT_EQ(0, pthread_create(&thread, NULL, count_to_500, self->c));
	count_to_500(self->c);
	pthread_join(thread, NULL);
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	EXPECT_STREQ("2000", value_of(self->c, "n"));
}

TEST_F(cache, compare_and_swap)
{
	uint64_t version = 1;
	char buf[8] = "";

	EXPECT_EQ(-ENOENT, kvcache_get_versioned(self->c, "k", 1, buf, 8, &version));
	EXPECT_EQ(0, version);
	EXPECT_EQ(0, kvcache_cas(self->c, "k", 1, "one", 3, 0, 0));
	EXPECT_EQ(-ESTALE, kvcache_cas(self->c, "k", 1, "two", 3, 0, 0));
	EXPECT_EQ(3, kvcache_get_versioned(self->c, "k", 1, buf, 2, &version));
	EXPECT_EQ(0, version);
	EXPECT_EQ(3, kvcache_get_versioned(self->c, "k", 1, buf, 8, &version));
	EXPECT_STREQ("one", buf);
	EXPECT_EQ(0, kvcache_cas(self->c, "k", 1, "two", 3, MINUTE_MS, version));
	EXPECT_EQ(-ESTALE, kvcache_cas(self->c, "k", 1, "three", 5, 0, version));
	EXPECT_STREQ("two", value_of(self->c, "k"));
	EXPECT_TRUE(has_a_minute(self->c, "k"));
}

TEST_F(cache, a_lease_ends_once)
{
	uint64_t token = 0;
	char buf[8] = "";

	EXPECT_EQ(0, kvcache_lease(self->c, "k", 1, buf, sizeof(buf), 0, 0, &token));
	ASSERT_NE(0, token);
	EXPECT_EQ(0, kvcache_unlease(self->c, "k", 1, token));
	EXPECT_EQ(-ESTALE, kvcache_unlease(self->c, "k", 1, token));
	EXPECT_EQ(-ESTALE, kvcache_fill(self->c, "k", 1, "late", 4, 0, token));

	EXPECT_EQ(0, kvcache_lease(self->c, "k", 1, buf, sizeof(buf), 0, 0, &token));
	EXPECT_EQ(0, kvcache_fill(self->c, "k", 1, "value", 5, MINUTE_MS, token));
	EXPECT_EQ(5, kvcache_lease(self->c, "k", 1, buf, sizeof(buf), 0, 0, &token));
	EXPECT_EQ(0, token);
	EXPECT_STREQ("value", buf);
	EXPECT_TRUE(has_a_minute(self->c, "k"));
}

static void *wait_for_value(void *c)
{
	static char buf[8];
	uint64_t token = 1;

	if (kvcache_lease(c, "k", 1, buf, sizeof(buf), 10, 0, &token) != -ETIMEDOUT || token)
		return "(no timeout)";
	kvcache_set(c, "waiting", 7, "", 0, 0);
	kvcache_lease(c, "k", 1, buf, sizeof(buf), MINUTE_MS, 0, &token);
	return buf;
}

TEST_F(cache, a_waiter_gets_the_fill)
{
	pthread_t thread;
	uint64_t token;
	void *seen;

	ASSERT_EQ(0, kvcache_lease(self->c, "k", 1, NULL, 0, 0, 0, &token));
	ASSERT_EQ(0, pthread_create(&thread, NULL, wait_for_value, self->c));
	while (!kvcache_exists(self->c, "waiting", 7))
		sleep_ms(10);
	sleep_ms(50);
	EXPECT_EQ(0, kvcache_fill(self->c, "k", 1, "value", 5, 0, token));
	pthread_join(thread, &seen);
	EXPECT_STREQ("value", seen);
}

TEST_F(cache, one_thread_holds_a_lease_and_waits_for_it)
{
	struct pollfd queue = { .fd = kvcache_wait_queue(self->c), .events = POLLIN };
	uint64_t token, none = 1, ids[2];
	char buf[8] = "";

	ASSERT_LE(0, queue.fd);
	ASSERT_EQ(0, kvcache_lease_async(self->c, "k", 1, NULL, 0, queue.fd, 1, HOUR_MS, &token));
	ASSERT_NE(0, token);
	for (uint64_t id = 2; id <= 3; id++)
		EXPECT_EQ(-EINPROGRESS,
			  kvcache_lease_async(self->c, "k", 1, NULL, 0, queue.fd, id, 0, &none));
	EXPECT_EQ(0, none);
	EXPECT_EQ(0, kvcache_cancel_wait(self->c, queue.fd, 2));
	EXPECT_EQ(-ENOENT, kvcache_cancel_wait(self->c, queue.fd, 2));
	EXPECT_EQ(0, poll(&queue, 1, 0));

	EXPECT_EQ(0, kvcache_fill(self->c, "k", 1, "value", 5, 0, token));
	ASSERT_EQ(1, poll(&queue, 1, PATIENCE_MS));
	ASSERT_EQ(sizeof(*ids), read(queue.fd, ids, sizeof(ids)));
	EXPECT_EQ(3, ids[0]);
	EXPECT_EQ(5, kvcache_lease_async(self->c, "k", 1, buf, 8, queue.fd, 3, 0, &token));
	EXPECT_EQ(0, token);
	EXPECT_STREQ("value", buf);
	close(queue.fd);
}

TEST_F(cache, batches)
{
	const struct kvcache_op ops[] = {
		{ .opcode = KVCACHE_OP_APPEND, .key = kvcache_ptr("k"), .key_len = 1,
		  .value = kvcache_ptr("abc"), .value_len = 3 },
		{ .opcode = KVCACHE_OP_GET, .key = kvcache_ptr("k"), .key_len = 1 },
	};
	struct kvcache_result results[2] = {};
	char buf[8] = "";
	size_t needed = 0;

	EXPECT_EQ(-ENOBUFS, kvcache_batch(self->c, ops, results, 2, KVCACHE_BATCH_ATOMIC,
					  buf, 2, &needed));
	EXPECT_EQ(3, needed);
	EXPECT_EQ(0, kvcache_exists(self->c, "k", 1));
	EXPECT_EQ(1, kvcache_batch(self->c, ops, results, 2, 0, buf, 2, NULL));
	EXPECT_EQ(2, kvcache_batch(self->c, ops, results, 2, KVCACHE_BATCH_ATOMIC, buf, 7, NULL));
	EXPECT_EQ(6, results[1].data_len);
	EXPECT_STREQ("abcabc", buf + results[1].data_offset);
	EXPECT_EQ(-E2BIG, kvcache_batch(self->c, ops, results, KVCACHE_BATCH_MAX + 1, 0,
					NULL, 0, NULL));
}

/* Returns a bit for each key "k:X" that is listed, where X is '0' and up; 0 on error. */
static uint64_t scan_all(struct kvcache *c, const char *pattern)
{
	uint64_t cursor = 0, seen = 0;

	do {
		char buf[1024];
		const void *pos = buf;
		size_t used, len;
		int count = kvcache_scan(c, &cursor, pattern, pattern ? strlen(pattern) : 0, 5,
					 buf, sizeof(buf), &used);

		for (int i = 0; i < count; i++)
			seen |= 1ULL << (((const char *)kvcache_scan_key(&pos, &len))[2] - '0');
		if (count < 0 || pos != buf + used)
			return 0;
	} while (cursor);
	return seen;
}

TEST_F(cache, scan_and_delete_in_bulk)
{
	uint64_t deleted = 0, cursor = 0;
	size_t needed = 0;

	for (char key[] = "k:0"; key[2] < '0' + 40; key[2]++)
		ASSERT_EQ(0, kvcache_set(self->c, key, 3, "v", 1, 0));
	EXPECT_EQ((1ULL << 40) - 1, scan_all(self->c, NULL));
	EXPECT_EQ(0xe, scan_all(self->c, "k:[1-3]"));
	EXPECT_EQ(-EINVAL, kvcache_delprefix(self->c, "", 0, &deleted));
	EXPECT_EQ(0, deleted);
	EXPECT_EQ(-EINVAL, kvcache_delprefix(self->c, NULL, 0, NULL));
	EXPECT_EQ((1ULL << 40) - 1, scan_all(self->c, NULL));
	EXPECT_EQ(0, kvcache_delprefix(self->c, "k:2", 3, &deleted));
	EXPECT_EQ(1, deleted);
	EXPECT_EQ(0xa, scan_all(self->c, "k:[1-3]"));

	while (!kvcache_scan(self->c, &cursor, NULL, 0, 100, NULL, 0, &needed))
		ASSERT_NE(0, cursor);
	EXPECT_LE(sizeof(uint32_t) + 3, needed);

	EXPECT_EQ(-EINVAL, kvcache_flush(self->c, KVCACHE_F_NX));
	EXPECT_EQ(1, kvcache_exists(self->c, "k:1", 3));
	EXPECT_EQ(0, kvcache_flush(self->c, KVCACHE_F_ASYNC));
	EXPECT_EQ(0, kvcache_exists(self->c, "k:1", 3));
}

TEST_F(cache, a_transaction_takes_the_functions_on_keys)
{
	struct kvcache *txn = self->c;
	int64_t sum;

	EXPECT_EQ(-ERANGE, kvcache_begin(self->c, &txn, UINT32_MAX));
	EXPECT_EQ(NULL, txn);
	ASSERT_EQ(0, kvcache_begin(self->c, &txn, KVCACHE_TXN_LIMIT_MAX_MS));
	EXPECT_EQ(0, kvcache_set(txn, "k", 1, "1", 1, MINUTE_MS));
	EXPECT_EQ(0, kvcache_incr(txn, "k", 1, 1, 0, &sum));
	EXPECT_EQ(-EEXIST, kvcache_add(txn, "k", 1, "", 0, 0));
	EXPECT_STREQ("2", value_of(txn, "k"));
	EXPECT_EQ(0, kvcache_validate(txn));
	EXPECT_EQ(0, kvcache_exists(self->c, "k", 1));
	EXPECT_EQ(0, kvcache_commit(txn));
	EXPECT_TRUE(has_a_minute(self->c, "k"));

	EXPECT_EQ(0, kvcache_flush(txn, 0));
	EXPECT_EQ(0, kvcache_abort(txn));
	EXPECT_EQ(1, kvcache_del(txn, "k", 1));
	EXPECT_EQ(0, kvcache_incr(self->c, "k", 1, 1, 0, &sum));
	EXPECT_EQ(-EAGAIN, kvcache_commit(txn));
	EXPECT_STREQ("3", value_of(self->c, "k"));
	EXPECT_EQ(-ENOTTY, kvcache_commit(self->c));
	kvcache_close(txn);
}

struct rival {
	struct kvcache *c;
	int attempts;
	int result;
};

/* Copies "from" to "to". In each of the first two attempts, a rival then changes "from". */
static int copy_with_rival(struct kvcache *txn, void *arg)
{
	const char *value = value_of(txn, "from");
	struct rival *rival = arg;

	kvcache_set(txn, "to", 2, value, strlen(value), 0);
	if (++rival->attempts <= 2)
		kvcache_incr(rival->c, "from", 4, 1, 0, NULL);
	return rival->result;
}

static int write_too_much(struct kvcache *txn, void *arg)
{
	kvcache_set(txn, "to", 2, "lost", 4, 0);
	kvcache_set(txn, "large", 5, arg, 2 * MB, 0);
	return 0;
}

TEST_F(cache, transact_runs_a_function_again_after_a_conflict)
{
	struct rival rival = { self->c, .result = 7 };
	int fd = lowest_free_fd();
	struct kvcache *txn;

	EXPECT_EQ(7, kvcache_transact(self->c, copy_with_rival, &rival));
	EXPECT_EQ(3, rival.attempts);
	EXPECT_STREQ("2", value_of(self->c, "to"));
	EXPECT_EQ(fd, lowest_free_fd());

	/* A failure counts only if its reads were of one moment. It writes nothing. */
	ASSERT_EQ(0, kvcache_begin(self->c, &txn, 0));
	rival = (struct rival){ self->c, .result = -EAGAIN };
	EXPECT_EQ(-EAGAIN, kvcache_transact(txn, copy_with_rival, &rival));
	EXPECT_EQ(3, rival.attempts);
	EXPECT_EQ(0, kvcache_commit(txn));

	ASSERT_EQ(0, kvcache_config_set(self->c, SETTINGS("maxmemory", "1mb"), NULL));
	EXPECT_EQ(-ENOSPC, kvcache_transact(txn, write_too_much, map_private(2 * MB)));
	EXPECT_STREQ("2", value_of(self->c, "to"));
	kvcache_close(txn);
}

TEST_F(cache, events)
{
	int fd = kvcache_watch(self->c, "in:", 3, KVCACHE_EVENT_SET | KVCACHE_EVENT_DELETED,
			       0, KVCACHE_WATCH_NONBLOCK);
	uint64_t buf[KVCACHE_WATCH_BUF_MIN / 8];
	const struct kvcache_event *event;
	ssize_t len;

	ASSERT_LE(0, fd);
	EXPECT_EQ(-1, read(fd, buf, sizeof(buf)));
	EXPECT_EQ(EAGAIN, errno);
	EXPECT_EQ(NULL, kvcache_event_next(buf, 0, NULL));
	kvcache_set(self->c, "out:a", 5, "v", 1, 0);
	kvcache_set(self->c, "in:a", 4, "v", 1, 0);
	kvcache_del(self->c, "in:a", 4);

	len = read(fd, buf, sizeof(buf));
	event = kvcache_event_next(buf, len, NULL);
	ASSERT_NE(NULL, event);
	EXPECT_EQ(KVCACHE_EVENT_SET, event->kind);
	EXPECT_EQ(4, event->key_len);
	EXPECT_EQ(0, memcmp(event->key, "in:a", 4));
	event = kvcache_event_next(buf, len, event);
	ASSERT_NE(NULL, event);
	EXPECT_EQ(KVCACHE_EVENT_DELETED, event->kind);
	EXPECT_EQ(NULL, kvcache_event_next(buf, len, event));
	EXPECT_EQ(-EINVAL, kvcache_watch(self->c, NULL, 0, 0, 0, 0));
}

TEST_F(cache, statistics)
{
	struct kvcache_stats stats;

	kvcache_set(self->c, "k", 1, "v", 1, MINUTE_MS);
	value_of(self->c, "k");
	value_of(self->c, "absent");
	value_of(self->c, "absent");
	ASSERT_EQ(0, kvcache_stats(self->c, &stats));
	EXPECT_EQ(1, stats.keys);
	EXPECT_EQ(1, stats.keyspace_hits);
	EXPECT_EQ(2, stats.keyspace_misses);
	EXPECT_EQ(128 << 20, stats.maxmemory);
	EXPECT_EQ(0, kvcache_reset_stats(self->c));
	ASSERT_EQ(0, kvcache_stats(self->c, &stats));
	EXPECT_EQ(1, stats.keys);
	EXPECT_EQ(0, stats.keyspace_misses);
}

TEST(each_statistic_has_its_name)
{
	const size_t count = sizeof(struct kvcache_stats) / sizeof(uint64_t);

	for (size_t i = 0; i < count; i++)
		EXPECT_TRUE(kvcache_stat_name(i));
	EXPECT_STREQ("keyspace_hits",
		     kvcache_stat_name(offsetof(struct kvcache_stats, keyspace_hits) / 8));
	EXPECT_FALSE(kvcache_stat_name(count));
}

TEST_F(cache, a_program_built_with_a_newer_header_works)
{
	struct {
		struct kvcache_stats known;
		uint64_t future;
	} stats = { .future = 1 };

	EXPECT_EQ(0, kvcache_stats_sized(self->c, &stats.known, sizeof(stats)));
	EXPECT_EQ(128 << 20, stats.known.maxmemory);
	EXPECT_EQ(0, stats.future);
	EXPECT_EQ(-EINVAL, kvcache_stats_sized(self->c, &stats.known, 1 << 20));
}

TEST_F(cache, reading_settings)
{
	char all[KVCACHE_SETTINGS_MAX], value[16] = "";
	ssize_t len = kvcache_config_list(self->c, all, sizeof(all));

	ASSERT_LT(0, len);
	EXPECT_NE(NULL, memmem(all, len, "maxmemory-policy\0noeviction\0", 28));
	EXPECT_EQ(len, kvcache_config_list(self->c, NULL, 0));
	EXPECT_EQ(-ENOBUFS, kvcache_config_get(self->c, "maxmemory", value, 9));
	EXPECT_EQ(9, kvcache_config_get(self->c, "MaxMemory", value, 10));
	EXPECT_STREQ("134217728", value);
	EXPECT_EQ(-ENOENT, kvcache_config_get(self->c, "noeviction", value, sizeof(value)));
}

TEST_F(cache, settings_change_together_or_not_at_all)
{
	static char value[KVCACHE_SETTINGS_MAX];
	struct kvcache_refusal why;

	EXPECT_EQ(-EINVAL, kvcache_config_set(self->c, SETTINGS("hz", "20", "maxmemory", "1.5gb"),
					      &why));
	EXPECT_EQ(1, why.index);
	EXPECT_STREQ("argument must be a memory value", why.cause);
	EXPECT_EQ(-ENOENT, kvcache_config_set(self->c, SETTINGS("hz", "20", "colour", "1"), &why));
	EXPECT_EQ(1, why.index);
	EXPECT_EQ(-EINVAL, kvcache_config_set(self->c, SETTINGS("hz"), NULL));
	memset(value, '1', sizeof(value) - 1);
	EXPECT_EQ(-E2BIG, kvcache_config_set(self->c, SETTINGS("hz", value), &why));
	EXPECT_STREQ("", why.cause);
	kvcache_config_get(self->c, "hz", value, sizeof(value));
	EXPECT_STREQ("10", value);
}

TEST_F(cache, named_caches)
{
	const char *too_long = "a-name-of-thirty-three-characters";
	struct kvcache *named;

	ASSERT_EQ(0, kvcache_create(self->c, "web", SETTINGS("maxmemory", "1"), NULL));
	EXPECT_EQ(-EEXIST, kvcache_create(self->c, "web", NULL, NULL));
	ASSERT_EQ(0, kvcache_open(&named, KVCACHE_DEVICE "-web", O_RDWR));
	EXPECT_EQ(-ENOSPC, kvcache_set(named, "k", 1, "v", 1, 0));
	EXPECT_EQ(0, kvcache_set(self->c, "k", 1, "v", 1, 0));
	EXPECT_EQ(-EBUSY, kvcache_destroy(self->c, "web"));
	kvcache_close(named);
	EXPECT_EQ(0, kvcache_destroy(self->c, "web"));
	EXPECT_EQ(-ENODEV, kvcache_destroy(self->c, "web"));
	EXPECT_EQ(-ENAMETOOLONG, kvcache_create(self->c, too_long, NULL, NULL));
	EXPECT_EQ(0, kvcache_create(self->c, too_long + 1, NULL, NULL));
	EXPECT_EQ(0, kvcache_destroy(self->c, too_long + 1));
}

int main(int argc, char **argv)
{
	refuse_outside_guest();
	return test_harness_run(argc, argv);
}
