// SPDX-License-Identifier: GPL-2.0-only
/* kvcache_get_or_compute(), and its two halves. */
#include "local.h"
#include "kselftest_harness.h"

#define CALLERS	6

FIXTURE(cache) {
	struct kvcache *c;
	int fd;
	char *buf;
	size_t size;
};

FIXTURE_SETUP(cache)
{
	self->fd = fresh_cache("");
	ASSERT_EQ(0, kvcache_open(&self->c, NULL, O_RDWR));
}

FIXTURE_TEARDOWN(cache)
{
	kvcache_close(self->c);
	free(self->buf);
}

/* What a computation does. It fills its buffer with 'x'. */
struct job {
	size_t size;
	ssize_t result;
	int runs;
	bool is_held;	/* it does not end while this is set */
};

static ssize_t compute(char **buf, size_t *size, void *arg)
{
	struct job *job = arg;

	job->runs++;
	require(eventually(!job->is_held));
	free(*buf);
	*size = job->size;
	*buf = malloc(job->size);
	require(*buf);
	memset(*buf, 'x', job->size);
	return job->result;
}

static ssize_t ask(struct kvcache *c, struct job *job, int64_t ttl_ms)
{
	char *buf = NULL;
	size_t size = 0;
	ssize_t len = kvcache_get_or_compute(c, "k", 1, &buf, &size, ttl_ms, HOUR_MS, compute, job);

	require(len < 0 || (strspn(buf, "x") == (size_t)len && !buf[len]));
	free(buf);
	return len;
}

/* Where the kernel has no poll(), the C library uses ppoll(). */
#ifndef SYS_poll
#define SYS_poll SYS_ppoll
#endif

static bool sleeps_in_poll(pid_t process)
{
	return strtol(read_file(text("/proc/%d/syscall", process)), NULL, 10) == SYS_poll;
}

static bool lease_is_free(int fd)
{
	return !unlease(fd, "k", take_lease(fd, "k", 0));
}

TEST_F(cache, one_caller_computes_and_another_takes_over_if_it_dies)
{
	struct job *job = map_shared(sizeof(*job));
	pid_t callers[CALLERS];

	*job = (struct job){ .size = 50 * KB, .result = 50 * KB, .is_held = true };
	for (int i = 0; i < CALLERS; i++) {
		callers[i] = in_child(require(ask(self->c, job, HOUR_MS) == 50 * KB));
		ASSERT_TRUE(eventually(i ? sleeps_in_poll(callers[i]) : job->runs));
	}
	EXPECT_EQ(1, job->runs);
	kill_child(callers[0]);
	job->is_held = false;
	for (int i = 1; i < CALLERS; i++)
		EXPECT_TRUE(child_succeeds(callers[i]));
	EXPECT_EQ(2, job->runs);
	EXPECT_LT(MINUTE_MS, ttl_of(self->fd, "k"));
}

TEST_F(cache, a_failure_stores_nothing_and_frees_the_lease)
{
	EXPECT_EQ(-EIO, ask(self->c, &(struct job){ .size = 8, .result = -EIO }, 0));
	EXPECT_TRUE(lease_is_free(self->fd));
	EXPECT_EQ(-ENOBUFS, ask(self->c, &(struct job){ .size = 8, .result = 9 }, 0));
	EXPECT_TRUE(lease_is_free(self->fd));
	EXPECT_EQ(-ERANGE, ask(self->c, &(struct job){ .size = 8, .result = 8 }, -1));
	EXPECT_EQ(-ERANGE, ask(self->c, &(struct job){ .size = 8, .result = 8 }, INT64_MAX));
	EXPECT_TRUE(lease_is_free(self->fd));
}

TEST_F(cache, an_empty_value_is_cached)
{
	struct job job = { .size = 1 };

	EXPECT_EQ(0, ask(self->c, &job, 0));
	EXPECT_EQ(0, ask(self->c, &job, 0));
	EXPECT_EQ(1, job.runs);
}

TEST_F(cache, a_value_that_cannot_be_stored_is_still_returned)
{
	struct job job = { .size = 2 * MB, .result = 2 * MB };

	ASSERT_EQ(0, configure(self->fd, "maxmemory=1mb"));
	EXPECT_EQ(2 * MB, ask(self->c, &job, 0));
	EXPECT_TRUE(lease_is_free(self->fd));
}

TEST_F(cache, waiters_do_not_take_turns_in_a_full_cache)
{
	uint64_t token = take_lease(self->fd, "k", HOUR_MS), newcomer;
	struct job *job = map_shared(sizeof(*job));
	pid_t callers[CALLERS];

	*job = (struct job){ .size = 8, .result = 8 };
	ASSERT_EQ(0, configure(self->fd, "maxmemory=1mb"));
	for (int i = 0; i < CALLERS; i++) {
		callers[i] = in_child(require(ask(self->c, job, 0) == 8));
		ASSERT_TRUE(eventually(sleeps_in_poll(callers[i])));
		kill(callers[i], SIGSTOP);
		ASSERT_EQ(callers[i], waitpid(callers[i], NULL, WUNTRACED));
	}
	/* Another caller takes the lease before any waiter can, and keeps it. */
	EXPECT_EQ(-ENOSPC, kvcache_settle(self->c, "k", 1, map_private(2 * MB), 2 * MB, 0, token));
	newcomer = take_lease(self->fd, "k", HOUR_MS);
	for (int i = 0; i < CALLERS; i++) {
		kill(callers[i], SIGCONT);
		EXPECT_TRUE(child_succeeds(callers[i]));
	}
	EXPECT_EQ(CALLERS, job->runs);
	EXPECT_EQ(0, unlease(self->fd, "k", newcomer));
}

TEST_F(cache, a_queued_waiter_stops_waiting_once_a_write_is_refused)
{
	int queue = kvcache_wait_queue(self->c);
	uint64_t mark = 0, token;

	ASSERT_EQ(0, configure(self->fd, "maxmemory=1mb"));
	take_lease(self->fd, "k", HOUR_MS);
	for (int i = 0; i < 3; i++) {
		if (i == 2)
			ASSERT_EQ(-ENOSPC, set(self->fd, "large", map_private(2 * MB), 2 * MB, 0));
		EXPECT_EQ(i == 2 ? -ENOENT : -EINPROGRESS,
			  kvcache_claim_async(self->c, "k", 1, &self->buf, &self->size, queue, 7, 0,
					      &mark, &token));
	}
	EXPECT_EQ(0, token);
	EXPECT_EQ(-ENOENT, cancel_wait(self->fd, queue, 7));
}

static int *signals;

static void count_signal(int number)
{
	*signals += number == SIGUSR1;
}

TEST_F(cache, a_signal_does_not_end_the_wait)
{
	uint64_t token = take_lease(self->fd, "k", HOUR_MS);
	pid_t caller;

	signals = map_shared(sizeof(*signals));
	signal(SIGUSR1, count_signal);
	caller = in_child(require(ask(self->c, &(struct job){ .size = 1 }, 0) == 3));
	ASSERT_TRUE(eventually(sleeps_in_poll(caller)));
	kill(caller, SIGUSR1);
	ASSERT_TRUE(eventually(*signals));
	EXPECT_EQ(0, kvcache_settle(self->c, "k", 1, "xxx", 3, 0, token));
	EXPECT_TRUE(child_succeeds(caller));
}

TEST_F(cache, a_caller_that_gets_no_lease_computes_for_itself)
{
	struct job job = { .size = 8, .result = 8 };
	struct kvcache *reader;

	ASSERT_EQ(0, kvcache_open(&reader, NULL, O_RDONLY));
	EXPECT_EQ(8, ask(reader, &job, 0));
	for (int i = 0; i < KVCACHE_LEASES_MAX; i++)
		take_lease(self->fd, text("other:%d", i), HOUR_MS);
	EXPECT_EQ(8, ask(self->c, &job, 0));
	EXPECT_FALSE(exists(self->fd, "k"));

	put(self->fd, "k", "xxx");
	EXPECT_EQ(3, ask(reader, &job, 0));
	EXPECT_EQ(2, job.runs);
	kvcache_close(reader);
}

TEST_F(cache, a_hot_value_comes_from_a_local_copy)
{
	struct job job = { .size = 8, .result = 8 };
	unsigned long before = ioctls;

	ASSERT_EQ(0, kvcache_keep_copies(self->c, KVCACHE_COPIES_MIN));
	for (int i = 0; i < 1000; i++)
		ASSERT_EQ(8, ask(self->c, &job, 0));
	EXPECT_GT(500, ioctls - before);
	EXPECT_EQ(1, job.runs);
}

TEST_F(cache, a_write_during_the_computation_wins)
{
	uint64_t token, other;

	ASSERT_EQ(-ENOENT, kvcache_claim(self->c, "k", 1, &self->buf, &self->size, 0, &token));
	EXPECT_EQ(-ETIMEDOUT,
		  kvcache_claim(self->c, "k", 1, &self->buf, &self->size, 0, &other));
	put(self->fd, "k", "newer");
	EXPECT_EQ(-ESTALE, kvcache_settle(self->c, "k", 1, "older", 5, 0, token));
	EXPECT_STREQ("newer", value_of(self->fd, "k"));
}

TEST_F(cache, an_event_loop_waits_in_a_queue)
{
	uint64_t token = take_lease(self->fd, "k", HOUR_MS), id = 0, mark = 0, own;
	int queue = kvcache_wait_queue(self->c);

	EXPECT_EQ(-EINPROGRESS,
		  kvcache_claim_async(self->c, "k", 1, &self->buf, &self->size, queue, 7, 0, &mark,
				      &own));
	EXPECT_EQ(0, kvcache_settle(self->c, "k", 1, map_private(MB), MB, 0, token));
	ASSERT_TRUE(is_readable(queue, PATIENCE_MS));
	EXPECT_EQ(sizeof(id), read(queue, &id, sizeof(id)));
	EXPECT_EQ(7, id);
	EXPECT_EQ(MB,
		  kvcache_claim_async(self->c, "k", 1, &self->buf, &self->size, queue, 7, 0, &mark,
				      &own));
	EXPECT_EQ(0, own);
}

TEST_HARNESS_MAIN
