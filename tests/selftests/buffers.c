// SPDX-License-Identifier: GPL-2.0-only
/* Buffers that fault: untouched, copy-on-write, cut short or slow. */
#include "lib/harness.h"
#include "lib/slow.h"

static const size_t lengths[] = { 1, 100, 3000, 4 * KB + 1, 300 * KB };

static long get_in_batch(int fd, void *buf, size_t len, unsigned int op_flags, unsigned int flags)
{
	struct kvcache_op op = op_flags ? OP(DEL, KEY("k"), .flags = op_flags) : OP(GET, KEY("k"));
	struct kvcache_result *result = map_private(PAGE);
	struct kvcache_batch batch = batch_of(&op, result, 1, flags);
	long done;

	batch.buf = address(buf);
	batch.buf_len = len;
	done = call(fd, KVCACHE_IOC_BATCH, &batch);
	if (done < 0)
		return done;
	return result->status ?: (long)result->data_len;
}

enum way { BY_GET, BY_LEASE, BY_BATCH, BY_ATOMIC, BY_GETDEL, BY_ATOMIC_GETDEL, WAYS };

static long fetch(int fd, enum way way, void *buf, size_t len)
{
	struct kvcache_lease lease = { KEY("k"), .buf = address(buf), .buf_len = len };

	if (way == BY_GET)
		return get(fd, "k", buf, len);
	if (way == BY_LEASE)
		return call(fd, KVCACHE_IOC_LEASE, &lease);
	return get_in_batch(fd, buf, len, way >= BY_GETDEL ? F(GET) : 0,
			    way == BY_ATOMIC || way == BY_ATOMIC_GETDEL ? ATOMIC : 0);
}

static void check_fetch(int fd, enum way way, char *buf, size_t len)
{
	uint64_t hits = stats(fd).keyspace_hits;

	require(!set_stamped(fd, "k", len, 0));
	if (fetch(fd, way, buf, len) != (long)len || !is_stamped(buf, len, "k"))
		die("way %d did not fetch %zu bytes", way, len);
	require(stats(fd).keyspace_hits == hits + 1);
}

TEST(a_fresh_mapping_takes_a_value)
{
	int fd = fresh_cache("");

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		for (enum way way = 0; way < WAYS; way++) {
			char *half_touched = (char *)map_private(MB) + PAGE - 50;

			*half_touched = 1;
			check_fetch(fd, way, half_touched, lengths[i]);
			check_fetch(fd, way, map_before_hole(lengths[i]), lengths[i]);
		}
	}
}

TEST(a_fresh_mapping_gives_a_key_and_a_value)
{
	int fd = fresh_cache("");

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		ASSERT_EQ(0, RUN(fd, SET, .key = address(map_private(PAGE)), .key_len = 9,
				 BYTES(map_before_hole(lengths[i]), lengths[i])).status);
		ASSERT_EQ(lengths[i],
			  RUN(fd, GET, .key = address(map_private(PAGE)), .key_len = 9).data_len);
		EXPECT_TRUE(is_filled_with(returned(), lengths[i], 0));
	}
}

static void fetch_each_way(int fd, char *buffers, size_t len)
{
	for (enum way way = 0; way < WAYS; way++)
		check_fetch(fd, way, buffers + way * MB / 2, len);
}

TEST(a_copy_on_write_buffer_changes_in_one_process)
{
	char *buffers = memset(map_private(WAYS * MB / 2), 'p', WAYS * MB / 2);
	int fd = fresh_cache("");

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		EXPECT_TRUE(child_succeeds(in_child(fetch_each_way(fd, buffers, lengths[i]))));
	EXPECT_TRUE(is_filled_with(buffers, WAYS * MB / 2, 'p'));
}

TEST(a_buffer_that_ends_early_is_a_fault_and_loses_nothing)
{
	int fd = fresh_cache("");

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		size_t len = lengths[i];

		ASSERT_EQ(0, set_stamped(fd, "k", len, HOUR_MS));
		for (enum way way = 0; way < WAYS; way++) {
			EXPECT_EQ(-EFAULT, fetch(fd, way, map_before_hole(len - 1), len));
			EXPECT_EQ(-EFAULT, fetch(fd, way, map_read_only(len), len));
		}
		EXPECT_EQ(-EFAULT, set(fd, "k", map_before_hole(len - 1), len, 0));
		EXPECT_EQ(len, get_stamped(fd, "k"));
		EXPECT_GT(ttl_of(fd, "k"), 0);
	}
}

#define SLOW_LEN (2 * PAGE)

/* A call whose buffer has a second page that arrives only when the test says. */
struct slow_call {
	int number, fd, events;
	char *buf;
	struct slow_thread thread;
};

enum {
	SLOW_SET = WAYS, SLOW_APPEND, SLOW_ATOMIC_SET, SLOW_KEY, SLOW_RESULTS, SLOW_SCAN,
	SLOW_CONFIG_SET, SLOW_CONFIG_GET, SLOW_EVENTS, SLOW_CALLS
};

static long call_slowly(void *context)
{
	const struct slow_call *slow = context;
	struct kvcache_op op = OP(SET, KEY("k"), BYTES(slow->buf, SLOW_LEN));
	char *late = slow->buf + PAGE;
	struct kvcache_scan scan = { .buf = address(late), .buf_len = PAGE, .count = 100000 };
	struct kvcache_config config = { address(late), KVCACHE_SETTINGS_MAX };
	struct kvcache_result result;

	switch (slow->number) {
	case SLOW_SET:
		return set(slow->fd, "k", slow->buf, SLOW_LEN, 0);
	case SLOW_APPEND:
		op.opcode = KVCACHE_OP_APPEND;
		return run_batch(slow->fd, &op, &result, 1, 0);
	case SLOW_ATOMIC_SET:
		return run_batch(slow->fd, &op, &result, 1, ATOMIC);
	case SLOW_KEY:
		op = OP(RENAME, KEY("k"), .operand = address(late), .operand_len = 1);
		return run_batch(slow->fd, &op, &result, 1, 0);
	case SLOW_RESULTS:
		op.value_len = 1;
		return run_batch(slow->fd, &op, (void *)late, 1, ATOMIC);
	case SLOW_SCAN:
		return call(slow->fd, KVCACHE_IOC_SCAN, &scan);
	case SLOW_CONFIG_SET:
		return call(slow->fd, KVCACHE_IOC_CONFIG_SET, &config) == -ENOENT ? 0 : -EIO;
	case SLOW_CONFIG_GET:
		return call(slow->fd, KVCACHE_IOC_CONFIG_GET, &config);
	case SLOW_EVENTS:
		return read(slow->events, late, PAGE);
	default:
		return fetch(slow->fd, slow->number, slow->buf, SLOW_LEN);
	}
}

static void start_slow_call(struct slow_call *slow)
{
	slow->buf = map_private(SLOW_LEN);
	prepare_slow_thread(&slow->thread);
	make_slow(&slow->thread, slow->buf + PAGE);
	start_slow_thread(&slow->thread, call_slowly, slow);
	require(await_fault(&slow->thread));
}

/* Each of these would hang on a lock, or a grace period, that the slow call held up. */
static void do_other_work(int fd)
{
	require(!set_stamped(fd, "k", SLOW_LEN, HOUR_MS) && get_stamped(fd, "k") == SLOW_LEN);
	require(RUN(fd, RENAME, KEY("k"), OPERAND("o")).flags & APPLIED);
	require(!RUN(fd, FLUSH).status);
	require(!configure(fd, "hz=20") && !strcmp(setting(fd, "hz"), "20"));
	fill(fd, "churn", 30, 50 * KB, 0);
	require(!close(watch(fd, "", KVCACHE_EVENT_SET, 0)));
	require(!set_stamped(fd, "k", SLOW_LEN, 0));
}

TEST(a_slow_buffer_delays_nobody_else)
{
	int fd = fresh_cache("maxmemory=1mb policy=allkeys-lru");

	for (int number = 0; number < SLOW_CALLS; number++) {
		struct slow_call slow = { number, fd, watch(fd, "", KVCACHE_EVENT_SET, 0) };

		ASSERT_EQ(0, set_stamped(fd, "k", SLOW_LEN, 0));
		start_slow_call(&slow);
		do_other_work(fd);
		EXPECT_GE(finish_slow_thread(&slow.thread), 0)
			TH_LOG("call %d", number);
		if (number < WAYS)
			EXPECT_TRUE(is_stamped(slow.buf, SLOW_LEN, "k"));
		close(slow.events);
	}
}

TEST(a_caller_stuck_on_its_buffer_can_be_killed)
{
	int fd = fresh_cache("");

	for (int number = 0; number < SLOW_CALLS; number++) {
		struct slow_call slow = { number, fd, watch(fd, "", KVCACHE_EVENT_SET, 0) };

		ASSERT_EQ(0, set_stamped(fd, "k", SLOW_LEN, 0));
		ASSERT_TRUE(child_succeeds(in_child(start_slow_call(&slow))));
		EXPECT_EQ(SLOW_LEN, get_stamped(fd, "k"));
		close(slow.events);
	}
	ASSERT_EQ(0, RUN(fd, FLUSH).status);
	EXPECT_EQ(0, stats(fd).used_memory_payload | stats(fd).used_memory_pending);
}
