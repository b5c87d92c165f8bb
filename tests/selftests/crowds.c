// SPDX-License-Identifier: GPL-2.0-only
/* Many writers at once, whose unfinished values would together pass the cap. */
#include "lib/harness.h"
#include "lib/slow.h"
#include "lib/writes.h"

#define BYSTANDERS	2000
#define WRITERS_MAX	128

struct crowd {
	unsigned int writers;
	unsigned int writes_each;
	size_t len;
	size_t cap_bytes;
};

FIXTURE(crowd) {};
FIXTURE_SETUP(crowd) {}
FIXTURE_TEARDOWN(crowd) {}

FIXTURE_VARIANT(crowd) {
	struct crowd crowd;
};

FIXTURE_VARIANT_ADD(crowd, of_48_with_3_mb) { { 48, 2, 3 * MB, 64 * MB } };
FIXTURE_VARIANT_ADD(crowd, of_128_with_200_kb) { { 128, 8, 200 * KB, 16 * MB } };

typedef long write_t(int fd, const void *value, size_t len);

static long write_by_set(int fd, const void *value, size_t len)
{
	return set(fd, "hot", value, len, 0);
}

static long write_by_batch(int fd, const void *value, size_t len)
{
	return RUN(fd, SET, KEY("hot"), BYTES(value, len)).status;
}

static long write_by_atomic_batch(int fd, const void *value, size_t len)
{
	return ATOMICALLY(fd, OP(SET, KEY("hot"), BYTES(value, len)));
}

/* Has all the writers overwrite one key, in a cache that has ample room for one such value. */
static void check_crowd(const struct crowd *crowd, const char *policy, write_t *write_hot)
{
	int fd = fresh_cache(text("maxmemory=%zu policy=%s", crowd->cap_bytes, policy));
	atomic_uint *failures = map_shared(sizeof(*failures));
	char *value = map_private(crowd->len), byte;
	unsigned int writes_each = kernel_is_instrumented() ? 1 : crowd->writes_each;
	pid_t writers[WRITERS_MAX];
	struct kvcache_stats after;
	int gate[2];

	stamp(value, crowd->len, "hot", 1);
	fill(fd, "k", BYSTANDERS, 100, 0);
	require(!pipe(gate));
	for (unsigned int i = 0; i < crowd->writers; i++)
		writers[i] = in_child({
			close(gate[1]);
			require(!read(gate[0], &byte, 1));
			for (unsigned int n = 0; n < writes_each; n++)
				*failures += write_hot(fd, value, crowd->len) != 0;
		});
	/* The end of the pipe starts them all together. */
	close(gate[1]);
	for (unsigned int i = 0; i < crowd->writers; i++)
		require(child_succeeds(writers[i]));

	after = stats(fd);
	if (*failures || after.rejected_writes || after.evicted_keys)
		die("%u writes failed, %llu were refused, and %llu keys were evicted", *failures,
		    after.rejected_writes, after.evicted_keys);
	require(after.keys == BYSTANDERS + 1 && after.used_memory_peak <= crowd->cap_bytes);
	require(get_stamped(fd, "hot") == (long)crowd->len);
	check_nothing_is_left(fd);
}

TEST_F(crowd, evicts_nothing_by_set)
{
	check_crowd(&variant->crowd, "allkeys-lru", write_by_set);
}

TEST_F(crowd, evicts_nothing_by_plain_batches)
{
	check_crowd(&variant->crowd, "allkeys-lru", write_by_batch);
}

TEST_F(crowd, evicts_nothing_by_atomic_batches)
{
	check_crowd(&variant->crowd, "allkeys-lru", write_by_atomic_batch);
}

TEST_F(crowd, is_not_refused_under_noeviction)
{
	check_crowd(&variant->crowd, "noeviction", write_by_set);
}

struct stuck_writer {
	struct slow_thread slow;
	int fd;
	const char *key;
	char *value;
	size_t len;
};

static long write_slowly(void *context)
{
	struct stuck_writer *writer = context;

	return set(writer->fd, writer->key, writer->value, writer->len, 0);
}

/*
 * Leaves a SET stuck in a page fault. The module may touch the value before it allocates,
 * so a few faults are served, until the write is seen to hold memory.
 */
static void start_stuck_writer(struct stuck_writer *writer, int fd, const char *key, size_t len)
{
	char *first = map_private(len), *last = first + len - PAGE, *page;
	uint64_t holding_bytes = stats(fd).used_memory + len / 2;

	*writer = (struct stuck_writer){ .fd = fd, .key = key, .value = first, .len = len };
	prepare_slow_thread(&writer->slow);
	make_slow(&writer->slow, first);
	make_slow(&writer->slow, last);
	start_slow_thread(&writer->slow, write_slowly, writer);
	for (int faults = 0; (page = await_fault(&writer->slow)); faults++) {
		if (stats(fd).used_memory >= holding_bytes || faults == 4)
			return;
		swap_pages(&writer->slow, page, page == first ? last : first);
	}
	die("the SET of %s gave %ld before it was stuck", key, writer->slow.result);
}

TEST(writers_stuck_in_page_faults_stop_no_other)
{
	static const char *const keys[] = { "hot", "stuck", "stuck too" };
	int fd = fresh_cache("maxmemory=32mb policy=allkeys-lru");
	struct stuck_writer stuck[ARRAY_SIZE(keys)];

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		start_stuck_writer(&stuck[i], fd, keys[i], 3 * MB);
	fill(fd, "small", 200, 100, 0);
	fill(fd, "medium", 5, 200 * KB, 0);
	EXPECT_EQ(0, set_stamped(fd, "hot", 3 * MB, 0));
	EXPECT_EQ(0, ATOMICALLY(fd, SET_OF("a", 2 * MB), APPEND_OF("b", MB)));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		EXPECT_FALSE((bool)stuck[i].slow.done);
		EXPECT_EQ(0, finish_slow_thread(&stuck[i].slow));
	}
	EXPECT_EQ(0, stats(fd).evicted_keys | stats(fd).rejected_writes);
	check_nothing_is_left(fd);
}

/* Unlike sleeps_in_ioctl(), this also sees a sleep that only a fatal signal ends. */
static bool is_asleep(pid_t process)
{
	const char *status = read_file(text("/proc/%d/stat", process));

	return strstr(status, ") D ") || strstr(status, ") S ");
}

TEST(a_writer_killed_while_it_waits_for_room_leaves_nothing_behind)
{
	int fd = scaled_cache("maxmemory=4mb policy=allkeys-lru");
	atomic_uint *calls = map_shared(sizeof(*calls));
	const size_t len = scaled(5 * MB / 2);
	struct stuck_writer stuck;

	fill(fd, "k", 100, 5000, 0);
	start_stuck_writer(&stuck, fd, "first", len);
	for (int i = 0; i < 4; i++) {
		pid_t waiter = in_child({
			for (;;) {
				++*calls;
				set(fd, "second", zeroes(), len, 0);
			}
		});

		/* A write may also be refused without a wait, and then the next call begins. */
		ASSERT_TRUE(eventually(*calls > 1 || (*calls && is_asleep(waiter))));
		kill_child(waiter);
		*calls = 0;
	}
	EXPECT_EQ(0, finish_slow_thread(&stuck.slow));
	EXPECT_FALSE(exists(fd, "second"));
	EXPECT_EQ(100, read_keys(fd, "k", 100));
	check_nothing_is_left(fd);
	/* This would not fit if any room were still set aside for the killed writers. */
	EXPECT_EQ(0, set(fd, "whole", zeroes(), scaled(7 * MB / 2), 0));
}
