// SPDX-License-Identifier: GPL-2.0-only
/* Get-or-lease, for callers that sleep while they wait. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ptrace.h>

#include "lib/harness.h"

#define LONG_MS	HOUR_MS
#define CALLERS	50

enum answer { HIT, LEASED };

static char value[64];

static long ask(int fd, unsigned int wait_ms, uint64_t *token)
{
	struct kvcache_lease lease = {
		KEY("k"), .buf = address(value), .buf_len = sizeof(value) - 1,
		.wait_ms = wait_ms, .lease_ms = LONG_MS,
	};
	long result = call(fd, KVCACHE_IOC_LEASE, &lease);

	if (token)
		*token = lease.token;
	if (result < 0)
		return result;
	return lease.token ? LEASED : HIT;
}

static bool another_caller_gets(int fd, unsigned int wait_ms, long answer)
{
	return child_succeeds(in_child(require(ask(fd, wait_ms, NULL) == answer)));
}

static pid_t asleep(pid_t waiter)
{
	require(eventually(sleeps_in_ioctl(waiter)));
	return waiter;
}

static pid_t start_waiter(int fd, long answer)
{
	return asleep(in_child(require(ask(fd, LONG_MS, NULL) == answer)));
}

TEST(a_hit_is_a_get)
{
	struct kvcache_lease lease = { KEY("k"), .buf = address(value), .buf_len = 4 };
	int fd = fresh_cache("");

	put(fd, "k", "value");
	EXPECT_EQ(5, call(fd, KVCACHE_IOC_LEASE, &lease));
	EXPECT_STREQ("", value);
	lease.buf_len = 5;
	EXPECT_EQ(5, call(fd, KVCACHE_IOC_LEASE, &lease));
	EXPECT_STREQ("value", value);
	EXPECT_EQ(0, lease.token);
	EXPECT_EQ(1, stats(fd).keyspace_hits);
	put(fd, "k", "");
	EXPECT_EQ(HIT, ask(fd, 0, NULL));
}

TEST(the_holder_fills_once_and_the_waiters_get_the_value)
{
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", LONG_MS);
	pid_t waiter = asleep(in_child({
		require(ask(fd, LONG_MS, NULL) == HIT && !strcmp(value, "filled"));
	}));

	EXPECT_FALSE(exists(fd, "k"));
	EXPECT_FALSE(fills(fd, "k", token + 1));
	EXPECT_FALSE(fills(fd, "k", take_lease(fd, "other", LONG_MS)));
	EXPECT_TRUE(fills(fd, "k", token));
	EXPECT_TRUE(child_succeeds(waiter));
	EXPECT_FALSE(fills(fd, "k", token));
	EXPECT_EQ(-ESTALE, unlease(fd, "k", token));
}

TEST(a_wait_ends_at_its_timeout)
{
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", LONG_MS);
	int64_t start_ms = now_ms();

	EXPECT_TRUE(another_caller_gets(fd, 100, -ETIMEDOUT));
	EXPECT_GE(now_ms() - start_ms, 99);
	EXPECT_TRUE(another_caller_gets(fd, 0, -ETIMEDOUT));
	EXPECT_TRUE(fills(fd, "k", token));
}

static void ignore_signal(int number)
{
}

TEST(a_signal_ends_a_wait_and_nothing_restarts_it)
{
	struct sigaction action = { .sa_handler = ignore_signal, .sa_flags = SA_RESTART };
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", LONG_MS);
	pid_t waiter;

	ASSERT_EQ(0, sigaction(SIGUSR1, &action, NULL));
	waiter = start_waiter(fd, -EINTR);
	ASSERT_EQ(0, kill(waiter, SIGUSR1));
	EXPECT_TRUE(child_succeeds(waiter));
	kill_child(start_waiter(fd, HIT));
	EXPECT_TRUE(fills(fd, "k", token));
}

/* Returns false if the child has ended instead, with the status 0. */
static bool stop_and_continue(pid_t child)
{
	int status;

	require(!kill(child, SIGSTOP) && waitpid(child, &status, WUNTRACED) == child);
	require(WIFSTOPPED(status) ? !kill(child, SIGCONT) : !status);
	return WIFSTOPPED(status);
}

TEST(a_wait_goes_on_after_a_stop_and_counts_once)
{
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", LONG_MS);
	pid_t waiter = start_waiter(fd, HIT);

	for (int i = 0; i < 3; i++) {
		ASSERT_TRUE(stop_and_continue(waiter));
		asleep(waiter);
	}
	EXPECT_TRUE(fills(fd, "k", token));
	EXPECT_TRUE(child_succeeds(waiter));
	EXPECT_EQ(1, stats(fd).keyspace_misses);
	EXPECT_EQ(1, stats(fd).keyspace_hits);
}

/* The stops come so often that a wait which started again from zero would never end. */
TEST(stops_neither_lengthen_a_wait_without_end_nor_shorten_it)
{
	int fd = fresh_cache("");
	int64_t start_ms = now_ms();
	pid_t waiter;

	take_lease(fd, "k", LONG_MS);
	waiter = in_child({
		require(ask(fd, 2000, NULL) == -ETIMEDOUT);
		require(now_ms() - start_ms >= 1999);
	});
	EXPECT_TRUE(eventually((sleep_ms(50), !stop_and_continue(waiter))));
	EXPECT_EQ(2, stats(fd).keyspace_misses);
}

TEST(a_holder_that_asks_again_waits_like_any_other)
{
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", LONG_MS);

	EXPECT_EQ(-ETIMEDOUT, ask(fd, 0, NULL));
	EXPECT_EQ(-ETIMEDOUT, ask(fd, 10, NULL));
	EXPECT_EQ(-ETIMEDOUT, ask(open_cache(DEVICE, O_RDWR), 10, NULL));
	EXPECT_TRUE(fills(fd, "k", token));
}

static bool stands(int fd, const char *key, uint64_t token)
{
	struct kvcache_op op = OP(CHECK, KEY(key), .flags = F(IF_LEASE), .version = token);
	struct kvcache_result result;

	require(run_batch(fd, &op, &result, 1, ATOMIC) == 1 && !result.status);
	return result.flags & APPLIED;
}

TEST(a_check_tells_whether_a_lease_stands_and_leaves_it)
{
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", LONG_MS);

	EXPECT_FALSE(stands(fd, "k", 0));
	EXPECT_FALSE(stands(fd, "k", token + 1));
	EXPECT_FALSE(stands(fd, "other", token));
	EXPECT_TRUE(stands(fd, "k", token));
	EXPECT_TRUE(fills(fd, "k", token));
	EXPECT_FALSE(stands(fd, "k", token));
}

TEST(a_key_that_has_expired_counts_one_miss)
{
	int fd = fresh_cache("expiry=lazy");

	ASSERT_EQ(0, set(fd, "k", "v", 1, 1));
	sleep_ms(5);
	EXPECT_EQ(LEASED, ask(fd, 0, NULL));
	EXPECT_EQ(1, stats(fd).keyspace_misses);
}

TEST(a_waiter_takes_over_from_a_holder_that_gives_up)
{
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", LONG_MS);
	pid_t waiter = start_waiter(fd, LEASED);

	EXPECT_EQ(-ESTALE, unlease(fd, "k", token + 1));
	EXPECT_EQ(-ESTALE, unlease(fd, "other", token));
	EXPECT_EQ(0, unlease(fd, "k", token));
	EXPECT_TRUE(child_succeeds(waiter));
	EXPECT_FALSE(fills(fd, "k", token));
}

TEST(the_last_close_voids_a_lease)
{
	int fd = fresh_cache("");
	pid_t waiter = in_child({
		require(eventually(exists(fd, "go")));
		require(ask(fd, LONG_MS, NULL) == LEASED);
	});
	int holder = open_cache(DEVICE, O_RDWR), copy = dup(holder);
	uint64_t token = take_lease(holder, "k", LONG_MS);

	close(holder);
	EXPECT_TRUE(another_caller_gets(fd, 0, -ETIMEDOUT));
	put(fd, "go", "");
	asleep(waiter);
	close(copy);
	EXPECT_TRUE(child_succeeds(waiter));
	EXPECT_FALSE(fills(fd, "k", token));
}

static void *take_lease_and_end(void *fd)
{
	static uint64_t token;

	token = take_lease(*(int *)fd, "k", LONG_MS);
	return &token;
}

TEST(a_lease_outlives_its_thread_and_goes_with_its_token)
{
	int fd = fresh_cache("");
	pthread_t holder;
	uint64_t *token;

	ASSERT_EQ(0, pthread_create(&holder, NULL, take_lease_and_end, &fd));
	ASSERT_EQ(0, pthread_join(holder, (void **)&token));
	EXPECT_EQ(-ETIMEDOUT, ask(fd, 50, NULL));
	EXPECT_TRUE(child_succeeds(in_child({
		require(fills(open_cache(DEVICE, O_RDWR), "k", *token));
	})));
}

TEST(the_death_of_a_child_leaves_its_parents_lease)
{
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", LONG_MS);
	pid_t waiter = start_waiter(fd, HIT);

	EXPECT_TRUE(child_succeeds(in_child(take_lease(fd, "other", LONG_MS))));
	kill_child(in_child(pause()));
	EXPECT_TRUE(fills(fd, "k", token));
	EXPECT_TRUE(child_succeeds(waiter));
}

/* The file stays open here, so the module sees no close as the holder dies. */
TEST(a_dead_holders_token_is_void_though_it_had_closed_its_descriptor)
{
	uint64_t *token = map_shared(PAGE);
	int fd = fresh_cache("");
	pid_t holder = in_child({
		*token = take_lease(fd, "k", LONG_MS);
		close(fd);
	});

	ASSERT_TRUE(child_succeeds(holder));
	EXPECT_FALSE(fills(fd, "k", *token));
	EXPECT_EQ(LEASED, ask(fd, 0, NULL));
}

TEST(a_waiter_succeeds_a_killed_holder_that_had_closed_its_descriptor)
{
	int fd = fresh_cache("");
	pid_t waiter, holder = in_child({
		take_lease(fd, "k", LONG_MS);
		close(fd);
		raise(SIGSTOP);
	});

	ASSERT_EQ(holder, waitpid(holder, NULL, WUNTRACED));
	waiter = start_waiter(fd, LEASED);
	ASSERT_EQ(0, kill(holder, SIGKILL));
	EXPECT_TRUE(child_succeeds(waiter));
	EXPECT_TRUE(child_is_killed(holder));
}

static void *stay(void *unused)
{
	pause();
	return NULL;
}

static void take_lease_and_end_main_thread(int fd)
{
	pthread_t other;

	require(!pthread_create(&other, NULL, stay, NULL));
	take_lease(fd, "k", LONG_MS);
	pthread_exit(NULL);
}

TEST(a_lease_outlives_the_main_thread_but_not_the_last)
{
	int fd = fresh_cache("");
	pid_t holder = in_child(take_lease_and_end_main_thread(fd)), waiter;

	ASSERT_TRUE(eventually(strstr(read_file(text("/proc/%d/stat", holder)), ") Z ")));
	EXPECT_EQ(-ETIMEDOUT, ask(fd, 50, NULL));
	waiter = start_waiter(fd, LEASED);
	ASSERT_EQ(0, kill(holder, SIGKILL));
	EXPECT_TRUE(child_succeeds(waiter));
	ASSERT_EQ(holder, waitpid(holder, NULL, 0));
}

static void *publish_id_and_stay(void *id)
{
	*(atomic_int *)id = gettid();
	return stay(NULL);
}

/* A pidfd tells of a death only once the tracer has reaped every thread, which it need never do. */
TEST(a_killed_holder_passes_its_lease_on_though_a_tracer_keeps_its_thread)
{
	atomic_int *thread_id = map_shared(PAGE);
	int fd = fresh_cache("");
	pid_t waiter, holder = in_child({
		pthread_t thread;

		take_lease(fd, "k", LONG_MS);
		require(!pthread_create(&thread, NULL, publish_id_and_stay, thread_id));
		pause();
	});

	ASSERT_TRUE(eventually(*thread_id));
	ASSERT_EQ(0, ptrace(PTRACE_SEIZE, (pid_t)*thread_id, NULL, NULL));
	waiter = asleep(in_child({
		require(ask(fd, LONG_MS, NULL) == LEASED);
		put(fd, "succeeded", "");
	}));
	ASSERT_EQ(0, kill(holder, SIGKILL));
	EXPECT_TRUE(eventually(exists(fd, "succeeded")));
	ASSERT_LT(0, waitpid(*thread_id, NULL, __WALL));
	EXPECT_TRUE(child_is_killed(holder));
	EXPECT_TRUE(child_succeeds(waiter));
}

TEST(an_overrun_lease_stands_until_the_next_caller)
{
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", 1);
	int64_t start_ms;

	sleep_ms(20);
	EXPECT_TRUE(fills(fd, "k", token));
	RUN(fd, DEL, KEY("k"));
	start_ms = now_ms();
	token = take_lease(fd, "k", 200);
	EXPECT_TRUE(another_caller_gets(fd, LONG_MS, LEASED));
	EXPECT_GE(now_ms() - start_ms, 199);
	EXPECT_FALSE(fills(fd, "k", token));
}

TEST(a_fill_that_was_overtaken_is_refused)
{
	const struct {
		struct kvcache_op op;
		const char *value;
	} writes[] = {
		{ OP(SET, KEY("k"), VALUE("1")), "1" }, { OP(DEL, KEY("k")), NIL },
		{ OP(INCR, KEY("k"), .number = 2), "2" }, { OP(APPEND, KEY("k"), VALUE("3")), "3" },
		{ OP(SETRANGE, KEY("k"), VALUE("4")), "4" },
		{ OP(COPY, KEY("o"), OPERAND("k")), "5" },
		{ OP(RENAME, KEY("o"), OPERAND("k")), "5" },
		{ OP(SET, KEY("k"), .flags = F(XX)), NIL },
		{ OP(DEL, KEY("k"), OPERAND("6"), .flags = F(IF_EQUAL)), NIL },
		{ OP(DEL, KEY("k"), .flags = F(IF_VERSION), .version = 7), NIL },
		{ OP(EXPIRE, KEY("k"), .flags = F(TTL), .time_ms = -1), NIL },
		{ OP(FLUSH), NIL }, { OP(FLUSH, .flags = F(ASYNC)), NIL },
	};
	struct kvcache_result result;
	int fd = fresh_cache("");

	for (unsigned int i = 0; i < 2 * ARRAY_SIZE(writes); i++) {
		uint64_t token = take_lease(fd, "k", LONG_MS);
		pid_t waiter = start_waiter(fd, strcmp(writes[i / 2].value, NIL) ? HIT : LEASED);

		put(fd, "o", "5");
		ASSERT_EQ(1, run_batch(fd, &writes[i / 2].op, &result, 1, i % 2 * ATOMIC));
		EXPECT_FALSE(fills(fd, "k", token))
			TH_LOG("write %u", i);
		EXPECT_STREQ(writes[i / 2].value, value_of(fd, "k"));
		EXPECT_TRUE(child_succeeds(waiter));
		RUN(fd, DEL, KEY("k"));
	}
}

TEST(delprefix_voids_the_leases_that_match)
{
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", LONG_MS), other = take_lease(fd, "other", LONG_MS);

	EXPECT_EQ(0, delete_prefix(fd, "k"));
	EXPECT_FALSE(fills(fd, "k", token));
	EXPECT_EQ(0, unlease(fd, "other", other));
}

TEST(a_fill_that_fails_leaves_the_lease)
{
	int fd = fresh_cache("maxmemory=1mb");
	uint64_t token = take_lease(fd, "k", LONG_MS);
	struct kvcache_result results[2];
	const struct kvcache_op ops[] = {
		OP(SET, KEY("k"), .flags = F(IF_LEASE), .version = token),
		OP(SET, KEY("k"), BYTES(returned(), MB)),
	};

	EXPECT_EQ(-ENOSPC, RUN(fd, SET, KEY("k"), BYTES(returned(), MB), .flags = F(IF_LEASE),
			       .version = token).status);
	EXPECT_EQ(-ENOSPC, run_batch(fd, ops, results, 2, ATOMIC));
	EXPECT_EQ(1, run_batch(fd, ops, results, 1, ATOMIC));
	EXPECT_EQ(APPLIED, results[0].flags);
}

TEST(a_token_that_cannot_be_returned_leaves_no_lease)
{
	struct kvcache_lease *lease = map_private(PAGE);
	int fd = fresh_cache("");

	*lease = (struct kvcache_lease){ KEY("k") };
	ASSERT_EQ(0, mprotect(lease, PAGE, PROT_READ));
	EXPECT_EQ(-EFAULT, call(fd, KVCACHE_IOC_LEASE, lease));
	EXPECT_TRUE(another_caller_gets(fd, 0, LEASED));
}

/* Gives the last one's token. */
static uint64_t take_every_lease(int fd, const char *prefix)
{
	uint64_t token = 0;

	for (unsigned int i = 0; i < KVCACHE_LEASES_MAX; i++)
		token = take_lease(fd, key_of(prefix, i), LONG_MS);
	return token;
}

TEST(the_number_of_leases_is_limited)
{
	int fd = fresh_cache("");
	uint64_t token = take_every_lease(fd, "k");

	EXPECT_EQ(-ENOLCK, ask(fd, 0, NULL));
	EXPECT_EQ(0, unlease(fd, key_of("k", KVCACHE_LEASES_MAX - 1), token));
	EXPECT_EQ(LEASED, ask(fd, 0, NULL));
}

TEST(a_dead_holders_leases_do_not_count_toward_the_limit)
{
	int fd = fresh_cache("");

	ASSERT_TRUE(child_succeeds(in_child(take_every_lease(fd, "dead"))));
	take_every_lease(fd, "live");
}

static void call_for_value(atomic_int *successors)
{
	int fd = open_cache(DEVICE, O_RDWR);
	uint64_t token;

	if (ask(fd, LONG_MS, &token) == LEASED) {
		++*successors;
		sleep_ms(100);
		require(fills(fd, "k", token));
	} else {
		require(!strcmp(value, "filled"));
	}
}

/* The holder shares this process's file, so its death closes nothing. */
TEST(one_of_many_succeeds_a_killed_holder_whose_file_stays_open)
{
	atomic_int *successors = map_shared(PAGE);
	int fd = fresh_cache("");
	pid_t callers[CALLERS];
	pid_t holder = in_child({
		take_lease(fd, "k", LONG_MS);
		put(fd, "held", "");
		pause();
	});

	ASSERT_TRUE(eventually(exists(fd, "held")));
	for (int i = 0; i < CALLERS; i++)
		callers[i] = in_child(call_for_value(successors));
	for (int i = 0; i < CALLERS; i++)
		asleep(callers[i]);
	kill_child(holder);
	ASSERT_TRUE(eventually(exists(fd, "k")));
	for (int i = 0; i < CALLERS; i++)
		EXPECT_TRUE(child_succeeds(callers[i]));
	EXPECT_EQ(1, (int)*successors);
}
