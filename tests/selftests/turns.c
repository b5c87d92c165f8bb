// SPDX-License-Identifier: GPL-2.0-only
/* A transaction that keeps losing gets a turn, and nobody waits long for one that has stopped. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "lib/cpus.h"
#include "lib/harness.h"
#include "lib/txn.h"
#include "lib/writes.h"

#define TURN_MS 100
#define CONFLICTS_BEFORE_TURN 4
#define BUSY_WRITERS 32

/* Gives the commit's result, after the key has changed under the transaction. */
static long lose_once(int fd, int txn)
{
	exists(txn, "k");
	put(fd, "k", "v");
	return commit(txn);
}

static int64_t ms_to_write(int fd)
{
	int64_t start_ms = now_ms();

	put(fd, "other", "v");
	return now_ms() - start_ms;
}

/*
 * Leaves @txn open, with the turn. Gives a time from before the turn began. A busy host may have
 * given it an earlier turn, and then it gets no other for a second.
 */
static int64_t earn_turn(int fd, int txn)
{
	int64_t start_ms;

	do {
		require(!abort_txn(txn));
		start_ms = now_ms();
		for (int i = 0; i < CONFLICTS_BEFORE_TURN; i++)
			require(lose_once(fd, txn) == -EAGAIN);
	} while (now_ms() - start_ms > TURN_MS / 2);
	start_ms = now_ms();
	put(txn, "ours", "v");
	return start_ms;
}

TEST(a_turn_spans_calls_and_ends_by_itself)
{
	int fd = fresh_cache(""), txn = begin(fd);
	int64_t start_ms = earn_turn(fd, txn);

	put(fd, "other", "v");
	EXPECT_GE(now_ms() - start_ms, TURN_MS - 10);
	EXPECT_TRUE(eventually(ms_to_write(fd) < TURN_MS / 2));
	EXPECT_EQ(0, commit(txn));
}

TEST(a_turn_ends_with_its_transaction)
{
	int fd = fresh_cache("");

	for (int how = 0; how < 3; how++)
		EXPECT_TRUE(eventually(({
			int txn = begin(fd);
			int64_t start_ms = earn_turn(fd, txn);

			require(!(how == 0 ? commit(txn) : how == 1 ? abort_txn(txn) : close(txn)));
			put(fd, "other", "v");
			now_ms() - start_ms < TURN_MS / 2;
		})));
}

TEST(a_transaction_that_outlasts_its_turns_gets_few_and_then_gives_up)
{
	int fd = fresh_cache(""), txn = begin(fd);
	int64_t start_ms = now_ms();
	unsigned int attempts = 0;
	long err;

	while ((err = lose_once(fd, txn)) == -EAGAIN)
		attempts++;
	EXPECT_EQ(-EBUSY, err);
	EXPECT_GE(now_ms() - start_ms, 5000);
	/* With a turn for each, it would have made about 50. */
	EXPECT_GT(attempts, 200);
	EXPECT_EQ(-EAGAIN, lose_once(fd, txn));
}

static _Noreturn void raise_counter(atomic_uint *started)
{
	int fd = open_cache(DEVICE, O_RDWR);

	++*started;
	for (;;)
		RUN(fd, INCR, KEY("k:0"), .number = 1);
}

static int64_t ms_to_read(int fd, unsigned int count)
{
	int64_t start_ms = now_ms();

	require(run_on_keys(fd, OP(GET), "k", count, 0, ATOMIC) == count);
	return now_ms() - start_ms;
}

/* It reads as many keys as this guest can read well within a turn, when nothing else runs. */
TEST(a_long_read_gets_its_turn_among_busy_writers_on_its_cpu)
{
	unsigned int count = KVCACHE_BATCH_MAX;
	atomic_uint *started = map_shared(PAGE);
	int fd = fresh_cache(""), txn = begin(fd);
	pid_t writers[BUSY_WRITERS];
	long err;

	stay_on_cpu(0);
	ASSERT_EQ(count, run_on_keys(fd, OP(SET, VALUE("0")), "k", count, 0, 0));
	while (count > 4 && ms_to_read(fd, count) > TURN_MS / 3)
		count /= 2;
	for (int i = 0; i < BUSY_WRITERS; i++)
		writers[i] = in_child(raise_counter(started));
	ASSERT_TRUE(eventually(*started == BUSY_WRITERS));

	EXPECT_EQ(count, run_on_keys(fd, OP(GET), "k", count, 0, ATOMIC));
	do
		run_on_keys(txn, OP(GET), "k", count / 4, 0, 0);
	while ((err = commit(txn)) == -EAGAIN);
	EXPECT_EQ(0, err);
	for (int i = 0; i < BUSY_WRITERS; i++)
		kill_child(writers[i]);
}

/* Writes and reads in long transactions, and signals itself after @calls of its calls. */
static _Noreturn void work_until_signal(unsigned int calls, int signal)
{
	int fd = open_cache(DEVICE, O_RDWR), txn = begin_for(fd, 500);

	for (unsigned int i = 0; i < calls; i++) {
		if (i % 4 == 3)
			commit(txn);
		else if (i % 4 == 2)
			put(fd, "k", "v");
		else if (i % 4 == 1)
			set(txn, "large", zeroes(), MB, HOUR_MS);
		else
			get(txn, "k", returned(), 1);
	}
	raise(signal);
	_exit(1);
}

TEST(a_client_that_is_killed_or_stopped_between_calls_leaves_nothing)
{
	int fd = fresh_cache("maxmemory=4mb");

	for (unsigned int calls = 1; calls < 4 * (CONFLICTS_BEFORE_TURN + 1); calls++) {
		pid_t child = in_child(work_until_signal(calls, SIGKILL));

		ASSERT_TRUE(child_is_killed(child));
		check_nothing_is_left(fd);

		child = in_child(work_until_signal(calls, SIGSTOP));
		ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
		EXPECT_EQ(0, set(fd, "ours", zeroes(), 2 * MB, 0));
		EXPECT_FALSE(exists(fd, "large"));
		ASSERT_EQ(0, RUN(fd, FLUSH).status);
		EXPECT_TRUE(eventually(!stats(fd).used_memory_payload));
		kill_child(child);
	}
}
