// SPDX-License-Identifier: GPL-2.0-only
/* Waiting for leases without sleeping. */
#include <sys/epoll.h>

#include "lib/harness.h"
#include "lib/slow.h"

#define LONG_MS	HOUR_MS
#define NO_ID	UINT64_MAX

enum answer { HIT, LEASED };

static char value[64];

static long ask(int fd, int queue, const char *key, uint64_t id)
{
	struct kvcache_lease_async lease = {
		KEY(key), .buf = address(value), .buf_len = sizeof(value) - 1,
		.lease_ms = LONG_MS, .queue = queue, .id = id,
	};
	long result = call(fd, KVCACHE_IOC_LEASE_ASYNC, &lease);

	if (result < 0)
		return result;
	return lease.token ? LEASED : HIT;
}

static void start_wait(int fd, int queue, const char *key, uint64_t id)
{
	require(ask(fd, queue, key, id) == -EINPROGRESS);
}

static uint64_t next_id(int queue)
{
	uint64_t id;

	if (!is_readable(queue, PATIENCE_MS))
		return NO_ID;
	require(read(queue, &id, sizeof(id)) == sizeof(id));
	return id;
}

static bool stays_quiet(int queue)
{
	uint64_t id;

	return !is_readable(queue, 50) && read(queue, &id, sizeof(id)) < 0 && errno == EAGAIN;
}

/* Gives a child that has run @statement, and now does nothing. */
#define child_that_has_run(fd, statement) ({			\
	pid_t pid_ = in_child({					\
		statement;					\
		put(fd, "done", "");				\
		pause();					\
	});							\
								\
	require(eventually(exists(fd, "done")));		\
	RUN(fd, DEL, KEY("done"));				\
	pid_;							\
})

TEST(a_hit_and_a_free_lease_queue_nothing)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd);

	put(fd, "k", "value");
	EXPECT_EQ(HIT, ask(fd, queue, "k", 1));
	EXPECT_STREQ("value", value);
	EXPECT_EQ(LEASED, ask(fd, queue, "other", 2));
	EXPECT_EQ(-ENOENT, cancel_wait(fd, queue, 1));
	EXPECT_EQ(-ENOENT, cancel_wait(fd, queue, 2));
	EXPECT_EQ(FD_CLOEXEC, fcntl(queue, F_GETFD));
	EXPECT_TRUE(stays_quiet(queue));
}

TEST(the_queue_tells_which_wait_can_go_on)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd);
	uint64_t a = take_lease(fd, "a", LONG_MS), b = take_lease(fd, "b", LONG_MS);

	take_lease(fd, "c", LONG_MS);
	start_wait(fd, queue, "a", 0);
	start_wait(fd, queue, "b", NO_ID - 1);
	start_wait(fd, queue, "c", 3);
	EXPECT_TRUE(stays_quiet(queue));

	EXPECT_EQ(0, unlease(fd, "b", b));
	EXPECT_EQ(NO_ID - 1, next_id(queue));
	EXPECT_EQ(LEASED, ask(fd, queue, "b", NO_ID - 1));
	EXPECT_TRUE(fills(fd, "a", a));
	EXPECT_EQ(0, next_id(queue));
	EXPECT_EQ(HIT, ask(fd, queue, "a", 0));
	EXPECT_STREQ("filled", value);
	EXPECT_TRUE(stays_quiet(queue));
	RUN(fd, FLUSH);
	EXPECT_EQ(3, next_id(queue));
	EXPECT_TRUE(stays_quiet(queue));
}

TEST(a_wait_is_over_at_the_holders_time_limit)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd);
	unsigned int lease_ms = 50;
	int64_t start_ms;

	/* On a busy host, the lease can lapse before the wait begins. */
	do {
		RUN(fd, DEL, KEY("k"));
		start_ms = now_ms();
		take_lease(fd, "k", lease_ms *= 2);
	} while (ask(fd, queue, "k", 1) != -EINPROGRESS && lease_ms < PATIENCE_MS / 2);
	EXPECT_EQ(1, next_id(queue));
	EXPECT_GE(now_ms() - start_ms, lease_ms - 1);
	EXPECT_EQ(LEASED, ask(fd, queue, "k", 1));
}

TEST(a_wait_is_over_when_the_holder_dies_or_closes)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd), other;
	pid_t holder = child_that_has_run(fd, take_lease(fd, "k", LONG_MS));

	start_wait(fd, queue, "k", 1);
	ASSERT_EQ(0, kill(holder, SIGSTOP));
	EXPECT_TRUE(stays_quiet(queue));
	/* It stays a zombie until the wait is over. */
	ASSERT_EQ(0, kill(holder, SIGKILL));
	EXPECT_EQ(1, next_id(queue));
	EXPECT_TRUE(child_is_killed(holder));

	other = open_cache(DEVICE, O_RDWR);
	EXPECT_EQ(LEASED, ask(other, queue, "k", 1));
	start_wait(fd, queue, "k", 2);
	close(other);
	EXPECT_EQ(2, next_id(queue));
}

TEST(one_waiter_takes_over_and_the_rest_wait_again)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd);
	uint64_t token = take_lease(fd, "k", LONG_MS), seen = 0;

	for (int id = 0; id < 60; id++)
		start_wait(fd, queue, "k", id);
	EXPECT_EQ(0, unlease(fd, "k", token));
	for (int i = 0; i < 60; i++) {
		uint64_t id = next_id(queue);

		ASSERT_LT(id, 60);
		seen |= UINT64_C(1) << id;
		EXPECT_EQ(i ? -EINPROGRESS : LEASED, ask(fd, queue, "k", id));
	}
	EXPECT_EQ((UINT64_C(1) << 60) - 1, seen);
	EXPECT_TRUE(stays_quiet(queue));
	put(fd, "k", "v");
	for (int i = 1; i < 60; i++)
		EXPECT_EQ(HIT, ask(fd, queue, "k", next_id(queue)));
	EXPECT_EQ(2, stats(fd).keyspace_misses);
	EXPECT_EQ(59, stats(fd).keyspace_hits);
}

TEST(a_cancelled_or_replaced_wait_is_never_read)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd);

	take_lease(fd, "a", LONG_MS);
	take_lease(fd, "b", LONG_MS);
	start_wait(fd, queue, "a", 1);
	start_wait(fd, queue, "a", 2);
	start_wait(fd, queue, "b", 2);
	EXPECT_EQ(0, cancel_wait(fd, queue, 1));
	EXPECT_EQ(-ENOENT, cancel_wait(fd, queue, 1));
	put(fd, "a", "v");
	EXPECT_TRUE(stays_quiet(queue));

	put(fd, "b", "v");
	EXPECT_TRUE(is_readable(queue, PATIENCE_MS));
	EXPECT_EQ(0, cancel_wait(fd, queue, 2));
	EXPECT_TRUE(stays_quiet(queue));
}

TEST(a_bad_read_loses_no_id)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd);
	uint64_t *last = map_before_hole(sizeof(*last));
	volatile size_t two_ids = 2 * sizeof(*last);

	take_lease(fd, "k", LONG_MS);
	start_wait(fd, queue, "k", 1);
	start_wait(fd, queue, "k", 2);
	put(fd, "k", "v");
	ASSERT_TRUE(is_readable(queue, PATIENCE_MS));
	EXPECT_TRUE(read(queue, last, sizeof(*last) - 1) < 0 && errno == EINVAL);
	EXPECT_TRUE(read(queue, map_read_only(PAGE), PAGE) < 0 && errno == EFAULT);
	EXPECT_EQ(sizeof(*last), read(queue, last, two_ids));
	EXPECT_EQ(1, *last);
	EXPECT_EQ(2, next_id(queue));
}

TEST(edge_triggered_polling_and_blocking_reads_work)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd), poller = epoll_create1(0);
	struct epoll_event event = { EPOLLIN | EPOLLET };
	pid_t writer;
	uint64_t id;

	ASSERT_EQ(0, epoll_ctl(poller, EPOLL_CTL_ADD, queue, &event));
	for (int i = 0; i < 3; i++) {
		take_lease(fd, "k", LONG_MS);
		start_wait(fd, queue, "k", i);
		RUN(fd, DEL, KEY("k"));
		EXPECT_EQ(1, epoll_wait(poller, &event, 1, PATIENCE_MS));
		EXPECT_EQ(i, next_id(queue));
	}
	ASSERT_EQ(0, fcntl(queue, F_SETFL, 0));
	take_lease(fd, "k", LONG_MS);
	start_wait(fd, queue, "k", 7);
	writer = in_child({
		sleep_ms(50);
		put(fd, "k", "v");
	});
	EXPECT_EQ(sizeof(id), read(queue, &id, sizeof(id)));
	EXPECT_EQ(7, id);
	EXPECT_TRUE(child_succeeds(writer));
}

TEST(malformed_requests_are_refused)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd), tenant = new_tenant(fd, "t", "");
	const int others[] = {
		-1, INT32_MAX, fd, watch(fd, "", KVCACHE_EVENT_SET, 0), open_wait_queue(tenant),
	};
	struct kvcache_lease_async requests[] = {
		{ .flags = 2 }, { .flags = 1U << 31 }, { .reserved = 1 },
		{ .flags = KVCACHE_LEASE_CANCEL, .key = 1 },
		{ .flags = KVCACHE_LEASE_CANCEL, .key_len = 1 },
		{ .flags = KVCACHE_LEASE_CANCEL, .buf = 1 },
		{ .flags = KVCACHE_LEASE_CANCEL, .buf_len = 1 },
		{ .flags = KVCACHE_LEASE_CANCEL, .lease_ms = 1 },
	};
	struct kvcache_lease_async too_long = { .key_len = -1, .queue = queue };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		EXPECT_EQ(-EINVAL, ask(fd, others[i], "k", 1));
		EXPECT_EQ(-EINVAL, cancel_wait(fd, others[i], 1));
	}
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		requests[i].queue = queue;
		EXPECT_EQ(-EINVAL, call(fd, KVCACHE_IOC_LEASE_ASYNC, &requests[i]));
	}
	EXPECT_EQ(-ENAMETOOLONG, call(fd, KVCACHE_IOC_LEASE_ASYNC, &too_long));
	for (int bit = 0; bit < 64; bit++)
		EXPECT_EQ(-EINVAL, call(fd, KVCACHE_IOC_WAIT_QUEUE,
					&(struct kvcache_wait_queue){ UINT64_C(1) << bit }));
	EXPECT_EQ(LEASED, ask(fd, queue, "k", 1));
}

TEST(a_token_that_cannot_be_returned_leaves_no_lease)
{
	struct kvcache_lease_async *lease = map_private(PAGE);
	int fd = fresh_cache(""), queue = open_wait_queue(fd);

	*lease = (struct kvcache_lease_async){ KEY("k"), .queue = queue };
	ASSERT_EQ(0, mprotect(lease, PAGE, PROT_READ));
	EXPECT_EQ(-EFAULT, call(fd, KVCACHE_IOC_LEASE_ASYNC, lease));
	EXPECT_EQ(LEASED, ask(fd, queue, "k", 1));
}

TEST(a_queue_keeps_its_cache_open_and_holds_no_lease)
{
	int fd = fresh_cache(""), tenant = new_tenant(fd, "t", "");
	int first = open_wait_queue(tenant), second = open_wait_queue(tenant);

	EXPECT_EQ(LEASED, ask(tenant, first, "k", 1));
	start_wait(tenant, first, "k", 1);
	start_wait(tenant, second, "k", 1);
	close(first);
	EXPECT_TRUE(stays_quiet(second));
	close(tenant);
	EXPECT_TRUE(is_readable(second, PATIENCE_MS));
	EXPECT_EQ(-EBUSY, destroy_cache(fd, "t"));
	close(second);
	EXPECT_EQ(0, destroy_cache(fd, "t"));
}

static void fill_a_queue(int fd)
{
	int queue = open_wait_queue(fd);

	for (int id = 0; id < KVCACHE_QUEUE_WAITS_MAX; id++)
		start_wait(fd, queue, "k", id);
	require(ask(fd, queue, "k", NO_ID) == -EUSERS);
	start_wait(fd, queue, "k", 0);
}

TEST(waits_are_limited_and_a_killed_client_gives_its_back)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd);
	struct kvcache_lease sleeper = { KEY("k"), .wait_ms = 1 };
	pid_t hog;

	take_lease(fd, "k", LONG_MS);
	for (int i = 1; i < KVCACHE_WAITS_MAX / KVCACHE_QUEUE_WAITS_MAX; i++)
		fill_a_queue(fd);
	hog = child_that_has_run(fd, fill_a_queue(fd));
	EXPECT_EQ(-EUSERS, ask(fd, queue, "k", 1));
	EXPECT_EQ(LEASED, ask(fd, queue, "other", 1));
	EXPECT_EQ(-ETIMEDOUT, call(fd, KVCACHE_IOC_LEASE, &sleeper));
	kill_child(hog);
	fill_a_queue(fd);
	put(fd, "k", "v");
}

TEST(a_stopped_or_killed_waiter_holds_up_nobody)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd);
	uint64_t token = take_lease(fd, "k", LONG_MS);
	pid_t stopped = child_that_has_run(fd, start_wait(fd, open_wait_queue(fd), "k", 1));
	pid_t killed = child_that_has_run(fd, start_wait(fd, open_wait_queue(fd), "k", 1));

	start_wait(fd, queue, "k", 1);
	ASSERT_EQ(0, kill(stopped, SIGSTOP));
	kill_child(killed);
	EXPECT_TRUE(stays_quiet(queue));
	EXPECT_EQ(0, unlease(fd, "k", token));
	EXPECT_EQ(1, next_id(queue));
	EXPECT_EQ(LEASED, ask(fd, queue, "k", 1));
	kill_child(stopped);
}

struct slow_read {
	int queue;
	void *page;
};

static long read_slowly(void *context)
{
	const struct slow_read *reader = context;

	return read(reader->queue, reader->page, sizeof(uint64_t));
}

TEST(a_reader_that_is_stuck_in_a_fault_holds_up_no_other_queue)
{
	int fd = fresh_cache(""), queue = open_wait_queue(fd);
	struct slow_read reader = { open_wait_queue(fd), map_private(PAGE) };
	struct slow_thread slow;

	take_lease(fd, "a", LONG_MS);
	take_lease(fd, "b", LONG_MS);
	start_wait(fd, reader.queue, "a", 1);
	start_wait(fd, reader.queue, "b", 2);
	start_wait(fd, queue, "b", 3);
	put(fd, "a", "v");
	ASSERT_TRUE(is_readable(reader.queue, PATIENCE_MS));
	prepare_slow_thread(&slow);
	make_slow(&slow, reader.page);
	start_slow_thread(&slow, read_slowly, &reader);
	ASSERT_EQ(reader.page, await_fault(&slow));
	put(fd, "b", "v");
	EXPECT_EQ(3, next_id(queue));
	EXPECT_EQ(sizeof(uint64_t), finish_slow_thread(&slow));
	EXPECT_EQ(2, next_id(reader.queue));
}

/* Takes the lease on "k" and passes it on. No wait ends by a timeout, so a lost wake-up shows. */
static void take_turns(int fd, bool sleeps, unsigned int turns)
{
	struct kvcache_lease_async async = {
		KEY("k"), .lease_ms = LONG_MS, .queue = open_wait_queue(fd),
	};
	struct kvcache_lease lease = { KEY("k"), .wait_ms = LONG_MS, .lease_ms = LONG_MS };

	while (turns--) {
		if (sleeps)
			require(!call(fd, KVCACHE_IOC_LEASE, &lease));
		while (!sleeps && call(fd, KVCACHE_IOC_LEASE_ASYNC, &async) == -EINPROGRESS)
			require(next_id(async.queue) == async.id);
		sched_yield();
		require(!unlease(fd, "k", sleeps ? lease.token : async.token));
	}
}

TEST(no_wake_up_is_lost_while_clients_are_stopped_and_killed)
{
	int fd = fresh_cache(""), tenant = new_tenant(fd, "t", "");
	pid_t steady[4];

	for (size_t i = 0; i < ARRAY_SIZE(steady); i++)
		steady[i] = in_child(take_turns(tenant, i % 2, 1000));
	for (int i = 0; i < 60; i++) {
		pid_t victim = in_child(take_turns(tenant, i % 2, UINT32_MAX));

		sleep_ms(random_below(20));
		ASSERT_EQ(0, kill(victim, SIGSTOP));
		sleep_ms(random_below(3));
		if (one_in(2))
			ASSERT_EQ(0, kill(victim, SIGCONT));
		kill_child(victim);
	}
	for (size_t i = 0; i < ARRAY_SIZE(steady); i++)
		EXPECT_TRUE(child_succeeds(steady[i]));
	take_lease(tenant, "k", LONG_MS);
	close(tenant);
	EXPECT_EQ(0, destroy_cache(fd, "t"));
}
