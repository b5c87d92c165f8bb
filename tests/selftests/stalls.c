// SPDX-License-Identifier: GPL-2.0-only
/* What a request holds, and how it ends, when it is stopped halfway. */
#include "lib/harness.h"
#include "lib/slow.h"

static struct kvcache_result results[3];
static struct slow_thread slow;

static struct {
	int fd;
	unsigned long request;
	void *argument;
} stalled;

static long make_stalled_call(void *unused)
{
	return call(stalled.fd, stalled.request, stalled.argument);
}

/* Starts a call for which the pages @a and @b are slow. */
static void start_call(int fd, unsigned long request, void *argument, char *a, char *b)
{
	stalled.fd = fd;
	stalled.request = request;
	stalled.argument = argument;
	prepare_slow_thread(&slow);
	make_slow(&slow, a);
	make_slow(&slow, b);
	start_slow_thread(&slow, make_stalled_call, NULL);
}

TEST(a_stalled_reader_pins_no_memory)
{
	char *buf = map_private(MB);
	struct kvcache_get request = { KEY("k"), .buf = address(buf), .buf_len = MB };
	int fd = fresh_cache("");

	ASSERT_EQ(0, set_stamped(fd, "k", MB, 0));
	start_call(fd, KVCACHE_IOC_GET, &request, buf + PAGE, buf + MB / 2);
	ASSERT_NE(NULL, await_fault(&slow));
	RUN(fd, DEL, KEY("k"));
	RUN(fd, FLUSH);
	EXPECT_LT(stats(fd).used_memory, MB / 4);
	EXPECT_EQ(-ENOENT, finish_slow_thread(&slow));
}

TEST(a_write_that_cannot_fit_beside_a_stalled_one_evicts_nothing)
{
	const size_t len = 5 * MB / 2;
	char *value = map_private(len), *last = value + len - PAGE, *page;
	struct kvcache_set request = { KEY("first"), BYTES(value, len) };
	int fd = fresh_cache("maxmemory=4mb policy=allkeys-lru");

	fill(fd, "k", 100, 5000, 0);
	start_call(fd, KVCACHE_IOC_SET, &request, value, last);
	while ((page = await_fault(&slow)) && stats(fd).used_memory < len)
		swap_pages(&slow, page, page == value ? last : value);
	ASSERT_NE(NULL, page);
	EXPECT_EQ(-ENOSPC, set_stamped(fd, "second", len, 0));
	EXPECT_EQ(0, finish_slow_thread(&slow));
	EXPECT_EQ(100, read_keys(fd, "k", 100));
}

TEST(a_stalled_batch_claims_only_the_values_that_it_still_holds)
{
	char *a = map_private(2 * PAGE);
	int fd = fresh_cache("maxmemory=4mb policy=allkeys-lru");
	struct kvcache_result all_results[20];
	struct kvcache_op ops[20];
	struct kvcache_batch batch;

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		ops[i] = OP(SETRANGE, KEY("grown"), VALUE("x"), .number = MB / 2 + i);
	ops[ARRAY_SIZE(ops) - 1] = OP(STAT, .key = address(a), .key_len = 1);
	batch = batch_of(ops, all_results, ARRAY_SIZE(ops), ATOMIC);
	fill_to_cap(fd, "k", 5000, 0);
	start_call(fd, KVCACHE_IOC_BATCH, &batch, a, a + PAGE);
	ASSERT_NE(NULL, await_fault(&slow));
	EXPECT_EQ(0, set_stamped(fd, "other", MB, 0));
	EXPECT_EQ(ARRAY_SIZE(ops), finish_slow_thread(&slow));
}

TEST(a_stalled_batch_keeps_its_claim_on_a_value_that_it_renamed)
{
	const size_t len = 5 * MB / 2;
	char *a = map_private(2 * PAGE);
	const struct kvcache_op ops[] = {
		OP(SET, KEY("first"), BYTES(map_private(len), len)),
		OP(RENAME, KEY("first"), OPERAND("moved")),
		OP(STAT, .key = address(a), .key_len = 1),
	};
	struct kvcache_batch batch = batch_of(ops, results, ARRAY_SIZE(ops), ATOMIC);
	int fd = fresh_cache("maxmemory=4mb policy=allkeys-lru");

	fill(fd, "k", 100, 5000, 0);
	start_call(fd, KVCACHE_IOC_BATCH, &batch, a, a + PAGE);
	ASSERT_NE(NULL, await_fault(&slow));
	EXPECT_EQ(-ENOSPC, set_stamped(fd, "second", len, 0));
	EXPECT_EQ(ARRAY_SIZE(ops), finish_slow_thread(&slow));
	EXPECT_EQ(100, read_keys(fd, "k", 100));
}

/* Changes "k" in the midst of each attempt at a batch that has read it. */
static long outcome_of_conflicts(int mode, struct kvcache_op last, unsigned int conflicts)
{
	char *a = map_private(2 * PAGE), *b = a + PAGE, *page;
	struct kvcache_op ops[] = { OP(GET, KEY("k")), OP(STAT, .key_len = 1), last };
	struct kvcache_batch batch = batch_of(ops, results, ARRAY_SIZE(ops), ATOMIC);
	int fd = fresh_cache("");

	ops[1].key = address(a);
	ops[2].key = address(b);
	ops[2].key_len = 2;
	put(fd, "k", "v");
	start_call(open_cache(DEVICE, mode), KVCACHE_IOC_BATCH, &batch, a, b);
	while (conflicts-- && (page = await_fault(&slow))) {
		put(fd, "k", "v");
		sleep_ms(mode == O_RDONLY ? 0 : 110);
		swap_pages(&slow, page, page == a ? b : a);
	}
	finish_slow_thread(&slow);
	require(stats(fd).keys == 1);
	return slow.result;
}

TEST(a_reader_that_keeps_conflicting_holds_up_no_writer)
{
	long result = outcome_of_conflicts(O_RDONLY, OP(STAT), 60);

	EXPECT_TRUE(result == 3 || result == -EBUSY);
}

TEST(a_slow_writer_that_keeps_conflicting_gives_up)
{
	int64_t start_ms = now_ms();

	EXPECT_EQ(-EBUSY, outcome_of_conflicts(O_RDWR, OP(SET), 600));
	EXPECT_GE(now_ms() - start_ms, 5000);
}

TEST(randomkey_ends_when_the_only_key_is_one_that_the_batch_missed)
{
	char *key = map_private(PAGE);
	const struct kvcache_op ops[] = {
		OP(GET, KEY("k")), OP(STAT, .key = address(key), .key_len = 1), OP(RANDOMKEY),
	};
	struct kvcache_batch batch = batch_of(ops, results, ARRAY_SIZE(ops), ATOMIC);
	int fd = fresh_cache("");

	start_call(fd, KVCACHE_IOC_BATCH, &batch, key, key);
	ASSERT_NE(NULL, await_fault(&slow));
	put(fd, "k", "v");
	EXPECT_EQ(3, finish_slow_thread(&slow));
	EXPECT_EQ(FOUND, results[0].flags & results[2].flags);
}
