// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails each allocation and each user copy of each request in turn. The request
 * must then fail and change nothing or, if it could retry or do without, succeed
 * and leave exactly what it leaves when undisturbed.
 */
#include "lib/contract.h"
#include "lib/harness.h"
#include "lib/inject.h"
#include "lib/txn.h"

#define DEADLINE_MS	(INT64_MAX / 4)
#define LARGE_LEN	9000

static char large[LARGE_LEN], long_key[1000], output[64 * KB];
static struct kvcache_result results[8];

struct attempt {
	const char *name;
	unsigned long request;
	void *argument;
	/* The request is not atomic, so an error may come after its effect. */
	bool may_fail_late;
};

static void set_scene(int fd)
{
	require(!RUN(fd, FLUSH).status && !configure(fd, "policy=noeviction hz=10"));
	RUN(fd, SET, KEY("k"), VALUE("41"), .flags = F(EXPIRE_AT), .time_ms = DEADLINE_MS);
	RUN(fd, SET, KEY("large"), BYTES(large, LARGE_LEN));
	RUN(fd, SET, KEY(long_key), VALUE("v"));
}

static uint64_t state_of(int fd)
{
	const char *const keys[] = { "k", "o", "large", "new", long_key };
	uint64_t facts[2 * ARRAY_SIZE(keys) + 3];
	uint64_t *fact = facts;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		struct kvcache_result result = RUN(fd, GET, KEY(keys[i]));

		*fact++ = hash_bytes(returned(), result.data_len);
		*fact++ = result.expire_at_ms == DEADLINE_MS || result.expire_at_ms < 0 ?
			  result.expire_at_ms : 0;
	}
	*fact++ = stats(fd).keys << 32 | stats(fd).expires;
	*fact++ = strlen(setting(fd, "hz")) << 8 | strlen(setting(fd, "maxmemory-policy"));
	*fact = access(DEVICE "-t", F_OK);
	return hash_bytes(facts, sizeof(facts));
}

static long try_once(int fd, const struct attempt *attempt, unsigned int nth, bool *injected)
{
	static uint64_t argument[64];
	long result;

	memcpy(argument, attempt->argument, _IOC_SIZE(attempt->request));
	memset(output, 0, sizeof(output));
	memset(results, 0, sizeof(results));
	fail_nth(nth);
	result = call(fd, attempt->request, argument);
	*injected = !end_injection();
	if (attempt->request == KVCACHE_IOC_BATCH && result == 1 && results->status)
		return results->status;
	return result;
}

/* Undoes what a flush does not. */
static void clean_up(int fd, const struct attempt *attempt, long result)
{
	if ((attempt->request == KVCACHE_IOC_WATCH || attempt->request == KVCACHE_IOC_WAIT_QUEUE ||
	     attempt->request == KVCACHE_IOC_BEGIN) && result >= 0)
		require(!close(result));
	if (attempt->request == KVCACHE_IOC_CREATE && !result)
		require(!destroy_cache(fd, "t"));
}

static uint64_t outcome_of(int fd, long result)
{
	return state_of(fd) ^ hash_bytes(output, LARGE_LEN) ^ result;
}

static void fail_each_step(int fd, struct attempt attempt)
{
	unsigned int errors = 0, nth;
	uint64_t before, expected;
	bool injected;
	long result;

	set_scene(fd);
	before = state_of(fd);
	result = try_once(fd, &attempt, 0, &injected);
	if (result < 0)
		die("%s gave %ld undisturbed", attempt.name, result);
	expected = outcome_of(fd, result);
	for (nth = 1; injected; nth++) {
		clean_up(fd, &attempt, result);
		if (result >= 0 || attempt.may_fail_late || stats(fd).used_memory_pending)
			set_scene(fd);
		result = try_once(fd, &attempt, nth, &injected);
		if (result >= 0 ? outcome_of(fd, result) != expected :
		    !injected || (result != -ENOMEM && result != -EFAULT) ||
		    (state_of(fd) != before && !attempt.may_fail_late))
			die("%s went wrong at fault %u: it gave %ld", attempt.name, nth, result);
		errors += result < 0;
	}
	clean_up(fd, &attempt, result);
	ksft_print_msg("%s: %u faults, %u errors\n", attempt.name, nth - 2, errors);
	require(errors && !RUN(fd, FLUSH).status);
	require(!stats(fd).used_memory_payload && !stats(fd).used_memory_slack);
}

static void fail_batch(int fd, const struct kvcache_op *ops, unsigned int count, unsigned int flags)
{
	struct kvcache_batch batch = batch_of(ops, results, count, flags);
	char name[64];

	snprintf(name, sizeof(name), "%s%s", flags ? "atomic " : "",
		 count > 1 ? "batch" : contracts[ops->opcode].name);
	batch.buf = address(output);
	batch.buf_len = sizeof(output);
	fail_each_step(fd, (struct attempt){ name, KVCACHE_IOC_BATCH, &batch });
}

static int faulty_cache(void)
{
	stamp(large, sizeof(large), "large", 1);
	memset(long_key, 'k', sizeof(long_key) - 1);
	prepare_injection();
	return fresh_cache("");
}

#define ATTEMPT(name, ...) \
	((struct attempt){ #name, KVCACHE_IOC_##name, __VA_ARGS__ })

TEST(get_and_set)
{
	struct kvcache_get get_large = { KEY("large"), .buf = address(output), .buf_len = 64 * KB };
	struct kvcache_set set_large = { KEY("k"), BYTES(large, LARGE_LEN) };
	struct kvcache_set set_small = { KEY("large"), BYTES(large, 500), .ttl_ms = HOUR_MS };
	int fd = faulty_cache();
	struct kvcache_get get_long_key = { KEY(long_key), .buf = address(output), .buf_len = 1 };
	struct kvcache_set set_long_key = { KEY(long_key), BYTES(large, 2000) };

	fail_each_step(fd, ATTEMPT(GET, &get_large));
	fail_each_step(fd, ATTEMPT(GET, &get_long_key));
	fail_each_step(fd, ATTEMPT(SET, &set_large));
	fail_each_step(fd, ATTEMPT(SET, &set_small));
	fail_each_step(fd, ATTEMPT(SET, &set_long_key));
}

/* Each attempt gets a new cache, because only a cache's first call makes its counters. */
TEST(the_making_of_counters)
{
	int fd = faulty_cache();
	unsigned int errors = 0;
	bool injected = true;

	for (unsigned int nth = 1; injected; nth++) {
		int tenant = new_tenant(fd, "t", "maxmemory=2mb");
		uint64_t before = stats(tenant).used_memory;
		struct kvcache_changes changes = {};
		long result;

		fail_nth(nth);
		result = call(tenant, KVCACHE_IOC_CHANGES, &changes);
		injected = !end_injection();
		ASSERT_TRUE(!result || (injected && (result == -ENOMEM || result == -EFAULT)));
		if (result == -ENOMEM)
			ASSERT_EQ(before, stats(tenant).used_memory);
		errors += result == -ENOMEM;
		ASSERT_EQ(0, call(tenant, KVCACHE_IOC_CHANGES, &changes));
		ASSERT_EQ(stats(tenant).used_memory_fixed, stats(tenant).used_memory);
		ASSERT_TRUE(!close(tenant) && !destroy_cache(fd, "t"));
	}
	EXPECT_GT(errors, 0);
}

TEST(requests_for_copies)
{
	int fd = faulty_cache();
	struct kvcache_get_copy copy = { KEY(long_key), .buf = address(output), .buf_len = 1 };
	struct kvcache_get_copy none = { KEY("large"), .buf = address(output), .buf_len = 64 * KB };

	ASSERT_EQ(0, call(fd, KVCACHE_IOC_CHANGES, &(struct kvcache_changes){}));
	fail_each_step(fd, ATTEMPT(GET_COPY, &copy));
	fail_each_step(fd, ATTEMPT(GET_COPY, &none));
	fail_each_step(fd, ATTEMPT(ADD_HITS, &(struct kvcache_hits){ .hits = 1 }));
}

TEST(each_operation)
{
	int fd = faulty_cache();
	const struct kvcache_op ops[] = {
		OP(GET, KEY("large")), OP(GETRANGE, KEY("large"), .number = 4000, .end = 5000),
		OP(STAT, KEY(long_key)), OP(IDLETIME, KEY("k")), OP(USAGE, KEY("k")), OP(COUNT),
		OP(SET, KEY("k"), BYTES(large, 700), .flags = F(GET) | F(KEEP_TTL)),
		OP(SET, KEY("large"), .operand = address(large), .operand_len = LARGE_LEN,
		   .flags = F(IF_EQUAL)),
		OP(DEL, KEY("large"), .flags = F(GET)),
		OP(EXPIRE, KEY("large"), .flags = F(TTL) | F(GET), .time_ms = HOUR_MS),
		OP(INCR, KEY("k"), .number = 1),
		OP(INCR, KEY("new"), .flags = F(TTL), .time_ms = HOUR_MS),
		OP(APPEND, KEY("k"), BYTES(large, 5000)),
		OP(SETRANGE, KEY("large"), BYTES(large, 300), .number = 4000),
		OP(SETRANGE, KEY("large"), BYTES(large, 300), .number = 4000, .flags = F(TRUNCATE)),
		OP(SETRANGE, KEY("large"), .number = 20 * PAGE, .flags = F(TRUNCATE)),
		OP(RENAME, KEY("k"), OPERAND("o")), OP(COPY, KEY("large"), OPERAND(long_key)),
		OP(FLUSH), OP(FLUSH, .flags = F(ASYNC)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		fail_batch(fd, &ops[i], 1, 0);
}

TEST(an_atomic_batch)
{
	int fd = faulty_cache();
	const struct kvcache_op mixed[] = {
		OP(CHECK, KEY("new"), .number = 1),
		OP(SET, KEY("new"), BYTES(large, 5000), .flags = F(TTL), .time_ms = HOUR_MS),
		OP(INCR, KEY("k"), .number = 1), OP(RENAME, KEY("k"), OPERAND("o")),
		OP(APPEND, KEY(long_key), VALUE("x")), OP(DEL, KEY("large"), .flags = F(GET)),
	};
	const struct kvcache_op flushing[] = { OP(FLUSH), OP(SET, KEY("k")), OP(RANDOMKEY) };

	fail_batch(fd, mixed, ARRAY_SIZE(mixed), ATOMIC);
	fail_batch(fd, flushing, ARRAY_SIZE(flushing), ATOMIC);
}

/* Makes each kind of call. Only the commit's result counts, as it tells of any earlier error. */
static long run_open_transaction(int txn)
{
	struct kvcache_scan scan = {
		.pattern = address("l*"), .pattern_len = 2, .flags = KVCACHE_SCAN_MATCH,
		.buf = address(output), .buf_len = sizeof(output), .count = 100000,
	};

	get(txn, "large", output, sizeof(output));
	set(txn, "new", large, 5000, HOUR_MS);
	IN_TXN(txn, 0, OP(INCR, KEY("k"), .number = 1),
	       OP(SET, KEY("filler"), BYTES(output, sizeof(output))),
	       OP(RENAME, KEY("k"), OPERAND("o")), OP(APPEND, KEY("large"), VALUE("x")));
	call(txn, KVCACHE_IOC_SCAN, &scan);
	delete_prefix(txn, "kk");
	return validate(txn) ?: commit(txn);
}

/* The cache is full, so the batch is rehearsed, and evicts. */
static void set_full_scene(int fd)
{
	set_scene(fd);
	require(!configure(fd, "maxmemory=512kb policy=volatile-ttl"));
	fill_to_cap(fd, "old", 20000, MINUTE_MS * 10);
}

static uint64_t state_but_for_old_keys(int fd)
{
	require(delete_prefix(fd, "old") > 0);
	return state_of(fd);
}

TEST(an_open_transaction)
{
	int fd = faulty_cache(), txn = begin(fd);
	unsigned int errors = 0, nth;
	uint64_t before, after;
	bool injected = true;

	set_full_scene(fd);
	before = state_but_for_old_keys(fd);
	set_full_scene(fd);
	ASSERT_EQ(0, run_open_transaction(txn));
	after = state_but_for_old_keys(fd);
	for (nth = 1; injected; nth++) {
		long result;

		set_full_scene(fd);
		fail_nth(nth);
		result = run_open_transaction(txn);
		injected = !end_injection();
		ASSERT_TRUE(!result || (injected && (result == -ENOMEM || result == -EFAULT)));
		ASSERT_EQ(result ? before : after, state_but_for_old_keys(fd));
		errors += result < 0;
	}
	ksft_print_msg("open transaction: %u faults, %u errors\n", nth - 2, errors);
	EXPECT_GT(errors, 20);
	check_nothing_is_left(fd);
}

TEST(the_other_requests)
{
	struct kvcache_scan scan = {
		.pattern = address("l*"), .pattern_len = 2, .flags = KVCACHE_SCAN_MATCH,
		.buf = address(output), .buf_len = sizeof(output), .count = 100000,
	};
	struct kvcache_lease hit = { KEY("large"), .buf = address(output), .buf_len = 64 * KB };
	struct kvcache_watch events = { address("k"), 1, KVCACHE_EVENT_SET, KVCACHE_WATCH_BUF_MIN };
	struct kvcache_delprefix prefix = { .prefix = address("k"), .prefix_len = 1 };
	struct kvcache_config config = { address(output), sizeof(output) };
	struct kvcache_lease miss = { KEY("new") };
	struct kvcache_stats unused = {};
	int fd = faulty_cache();

	fail_each_step(fd, ATTEMPT(FEATURES, &unused));
	fail_each_step(fd, ATTEMPT(STATS, &unused));
	fail_each_step(fd, ATTEMPT(SCAN, &scan));
	fail_each_step(fd, ATTEMPT(DELPREFIX, &prefix, true));
	fail_each_step(fd, ATTEMPT(LEASE, &hit));
	fail_each_step(fd, ATTEMPT(LEASE, &miss));
	fail_each_step(fd, ATTEMPT(WATCH, &events));
	fail_each_step(fd, ATTEMPT(BEGIN, &(struct kvcache_begin){}));
	fail_each_step(fd, ATTEMPT(CONFIG_GET, &config));
}

TEST(requests_that_may_wait)
{
	int fd = faulty_cache(), queue = open_wait_queue(fd);
	struct kvcache_lease_async hit = {
		KEY("large"), .buf = address(output), .buf_len = 64 * KB, .queue = queue,
	};
	struct kvcache_lease_async miss = { KEY("new"), .queue = queue };
	struct kvcache_lease patient = { KEY("new"), .wait_ms = 1 };
	struct kvcache_wait_queue another = {};

	fail_each_step(fd, ATTEMPT(WAIT_QUEUE, &another));
	fail_each_step(fd, ATTEMPT(LEASE_ASYNC, &hit));
	fail_each_step(fd, ATTEMPT(LEASE_ASYNC, &miss));
	fail_each_step(fd, ATTEMPT(LEASE, &patient));
}

/* A wait that has failed must leave nothing in the queue, and one that has not must be woken. */
TEST(a_wait_and_the_read_that_ends_it)
{
	int fd = faulty_cache(), queue = open_wait_queue(fd);
	struct kvcache_lease_async async = { KEY(long_key), .queue = queue, .id = 7 };
	struct kvcache_lease sleeper = { KEY(long_key), .wait_ms = 1 };
	unsigned int errors = 0;
	bool injected = true;

	for (unsigned int nth = 1; injected; nth++) {
		uint64_t token = take_lease(fd, long_key, HOUR_MS), id = 0;
		long slept, queued, len = 0;

		fail_nth(nth);
		slept = call(fd, KVCACHE_IOC_LEASE, &sleeper);
		queued = call(fd, KVCACHE_IOC_LEASE_ASYNC, &async);
		injected = !end_injection();
		ASSERT_TRUE(slept == -ETIMEDOUT || slept == -ENOMEM || slept == -EFAULT);
		ASSERT_EQ(0, unlease(fd, long_key, token));
		if (queued != -EINPROGRESS) {
			ASSERT_TRUE(injected && (queued == -ENOMEM || queued == -EFAULT));
			ASSERT_EQ(-ENOENT, cancel_wait(fd, queue, 7));
			errors++;
			continue;
		}
		ASSERT_TRUE(is_readable(queue, PATIENCE_MS));
		for (unsigned int step = 1; len <= 0 && step < 10; step++) {
			fail_nth(step);
			len = read(queue, &id, sizeof(id));
			end_injection();
		}
		ASSERT_EQ(7, id);
	}
	EXPECT_GT(errors, 0);
}

TEST(settings_and_a_new_cache)
{
	static const char pairs[] = "hz\000100\0policy\0allkeys-adaptive";
	struct kvcache_config config = { address(pairs), sizeof(pairs) };
	int fd = faulty_cache();

	fail_each_step(fd, ATTEMPT(CONFIG_SET, &config));
	config.name[0] = 't';
	fail_each_step(fd, ATTEMPT(CREATE, &config));
}

/* The index, the deadlines and the ghost table grow here, and keys are evicted. */
TEST(a_cache_that_grows_to_its_cap)
{
	int fd = faulty_cache();
	unsigned int stored = 0;

	ASSERT_EQ(0, configure(fd, "maxmemory=512kb policy=allkeys-adaptive"));
	for (unsigned int i = 0; i < 8000; i++) {
		const char *key = key_of("k", i);
		unsigned int nth = i % 4;
		long result;

		do {
			ASSERT_FALSE(exists(fd, key));
			fail_nth(nth += 3);
			result = set_stamped(fd, key, 40, HOUR_MS);
			ASSERT_TRUE(!end_injection() || !result);
		} while (result == -EFAULT || result == -ENOMEM);
		ASSERT_EQ(0, result);
		stored++;
	}
	EXPECT_GT(stats(fd).evicted_keys, 0);
	EXPECT_EQ(stored, stats(fd).keys + stats(fd).evicted_keys);
	EXPECT_EQ(stats(fd).keys, read_keys(fd, "k", stored));
}

TEST(open_and_a_read_of_events)
{
	int fd = faulty_cache(), events = watch(fd, "", KVCACHE_EVENT_SET, 0);
	bool injected = true;

	for (unsigned int nth = 1; injected; nth++) {
		int other;
		long len;

		put(fd, "k", "v");
		fail_nth(nth);
		len = read(events, output, sizeof(output));
		other = open(DEVICE, O_RDWR);
		injected = !end_injection();
		ASSERT_EQ(24, len < 0 ? read(events, output, sizeof(output)) : len);
		ASSERT_TRUE(other < 0 ? injected : exists(other, "k") && !close(other));
	}
}
