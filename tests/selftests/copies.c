// SPDX-License-Identifier: GPL-2.0-only
/*
 * The change counters, their mapping, and the ioctls for copies. tests/library/ checks that each
 * kind of change moves a counter. A cache's counters stay, so each test makes a cache of its own.
 */
#include <sys/param.h>

#include "lib/copies.h"
#include "lib/harness.h"
#include "lib/txn.h"

#define NSEC_PER_MSEC 1000000

static int own_cache(const char *settings)
{
	return new_tenant(fresh_cache(""), "t", settings);
}

static int map_error(int fd, size_t len, int protection, int flags, off_t offset)
{
	void *at = mmap(NULL, len, protection, flags, fd, offset);

	return at == MAP_FAILED ? errno : munmap(at, len);
}

static long add_hits(int fd, uint32_t hits)
{
	return call(fd, KVCACHE_IOC_ADD_HITS, &(struct kvcache_hits){ hits });
}

static long get_with_hits(int fd, const char *key, uint32_t key_hits, uint32_t hits)
{
	struct kvcache_get_copy copy = { KEY(key), .key_hits = key_hits, .hits = hits };

	return call(fd, KVCACHE_IOC_GET_COPY, &copy);
}

static bool allows_no_copy(const struct kvcache_get_copy *copy)
{
	return !copy->index && !copy->counter && !copy->epoch && !copy->deadline_ns;
}

TEST(nothing_is_shared_before_the_counters_are_made)
{
	int fd = own_cache("");

	put(fd, "k", "");
	EXPECT_EQ(ENXIO, map_error(fd, PAGE, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(-ENXIO, get_with_hits(fd, "k", 0, 1));
	EXPECT_EQ(-EINVAL, call(fd, KVCACHE_IOC_CHANGES, &(struct kvcache_changes){ .flags = 1 }));
	EXPECT_EQ(ENXIO, map_error(fd, PAGE, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(0, stats(fd).keyspace_hits);
	make_counters(fd);
	EXPECT_EQ(0, map_error(fd, PAGE, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(0, get_with_hits(fd, "k", 0, 0));
}

TEST(a_copy_names_a_counter_that_a_write_moves)
{
	int fd = own_cache("");
	atomic_uint *counters = map_counters(open_cache(DEVICE "-t", O_RDONLY));
	struct kvcache_get_copy copy;

	put(fd, "k", "old");
	put(fd, "k", "value");
	copy = get_copy(fd, "k");
	EXPECT_EQ(0, memcmp("value", returned(), 5));
	ASSERT_GT(copy.index, 0);
	ASSERT_LT(copy.index, make_counters(fd) / sizeof(*counters));
	EXPECT_EQ(KVCACHE_NO_DEADLINE, copy.deadline_ns);
	EXPECT_STREQ("value", value_of(fd, "k"));
	EXPECT_EQ(copy.counter, atomic_load(&counters[copy.index]));
	put(fd, "k", "new");
	EXPECT_EQ(copy.counter + 2, atomic_load(&counters[copy.index]));
}

TEST(a_copy_has_the_deadline_of_its_key)
{
	int fd = own_cache("");
	int64_t start_ms = now_ms();

	make_counters(fd);
	ASSERT_EQ(0, set(fd, "k", "v", 1, HOUR_MS));
	EXPECT_GE(get_copy(fd, "k").deadline_ns, (start_ms + HOUR_MS) * NSEC_PER_MSEC);
	EXPECT_LE(get_copy(fd, "k").deadline_ns, (now_ms() + HOUR_MS + 1) * NSEC_PER_MSEC);
	RUN(fd, EXPIRE, KEY("k"), .flags = F(EXPIRE_AT), .time_ms = INT64_MAX);
	EXPECT_GT(get_copy(fd, "k").deadline_ns, INT64_MAX / 2);
}

TEST(no_copy_is_allowed_of_what_was_not_read_or_is_large)
{
	struct kvcache_get_copy copy = { KEY("k"), .index = 1, .counter = 1, .deadline_ns = 1 };
	int fd = own_cache("");

	make_counters(fd);
	EXPECT_EQ(-ENOENT, call(fd, KVCACHE_IOC_GET_COPY, &copy));
	EXPECT_TRUE(allows_no_copy(&copy));
	ASSERT_EQ(0, set_stamped(fd, "k", PAGE - 1, 0));
	EXPECT_EQ(PAGE - 1, call(fd, KVCACHE_IOC_GET_COPY, &copy));
	EXPECT_TRUE(allows_no_copy(&copy));
	EXPECT_NE(0, get_copy(fd, "k").index);
	ASSERT_EQ(0, set_stamped(fd, "k", 3 * PAGE, 0));
	copy = get_copy(fd, "k");
	EXPECT_TRUE(allows_no_copy(&copy));
	EXPECT_TRUE(is_stamped(returned(), 3 * PAGE, "k"));
}

TEST(reported_hits_reach_the_statistics)
{
	int fd = own_cache("");

	make_counters(fd);
	put(fd, "k", "");
	EXPECT_EQ(0, add_hits(fd, KVCACHE_HITS_MAX));
	EXPECT_EQ(0, get_with_hits(fd, "k", 3, KVCACHE_HITS_MAX));
	EXPECT_EQ(-ENOENT, get_with_hits(fd, "absent", 3, 10));
	EXPECT_EQ(2 * KVCACHE_HITS_MAX + 11, stats(fd).keyspace_hits);
	EXPECT_EQ(1, stats(fd).keyspace_misses);
	EXPECT_EQ(2 * KVCACHE_HITS_MAX + 13, stats(fd).operations);
}

TEST(reported_hits_reach_the_policy)
{
	int fd = own_cache("policy=allkeys-lfu lfu_log_factor=0 lfu_decay_time=0");

	make_counters(fd);
	put(fd, "k", "");
	EXPECT_EQ(0, get_with_hits(fd, "k", 20, 0));
	EXPECT_EQ(5 + 20 + 1, RUN(fd, FREQ, KEY("k")).number);
}

TEST(a_refused_report_counts_nothing)
{
	struct kvcache_get_copy reserved = { KEY("k"), .hits = 1, .reserved = 1 };
	struct kvcache_get_copy bad_buffer = { KEY("k"), .buf = 1, .buf_len = 1, .hits = 1 };
	int fd = own_cache("");

	make_counters(fd);
	put(fd, "k", "v");
	EXPECT_EQ(-ERANGE, add_hits(fd, KVCACHE_HITS_MAX + 1));
	EXPECT_EQ(-ERANGE, get_with_hits(fd, "k", KVCACHE_HITS_MAX + 1, 1));
	EXPECT_EQ(-ERANGE, get_with_hits(fd, "k", 1, KVCACHE_HITS_MAX + 1));
	EXPECT_EQ(-EINVAL, call(fd, KVCACHE_IOC_ADD_HITS, &(struct kvcache_hits){ 1, .flags = 1 }));
	EXPECT_EQ(-EINVAL, call(fd, KVCACHE_IOC_GET_COPY, &reserved));
	EXPECT_EQ(-EFAULT, call(fd, KVCACHE_IOC_GET_COPY, &bad_buffer));
	EXPECT_EQ(0, stats(fd).keyspace_hits);
}

TEST(the_epoch_moves_by_itself_after_a_copy)
{
	int fd = own_cache("");
	atomic_uint *counters = map_counters(fd);

	put(fd, "k", "v");
	for (int round = 0; round < 2; round++) {
		uint32_t epoch = get_copy(fd, "k").epoch;

		EXPECT_TRUE(eventually(counters[0] != epoch));
	}
}

/* No copy is made here, so the timer plays no part. */
TEST(the_epoch_moves_with_new_keys_and_a_flush_but_not_with_overwrites)
{
	int fd = own_cache("");
	atomic_uint *counters = map_counters(fd);
	uint32_t epoch;

	fill(fd, "old", 1000, 20, 0);
	epoch = counters[0];
	fill(fd, "old", 1000, 20, 0);
	EXPECT_EQ(epoch, atomic_load(counters));
	fill(fd, "new", 1000, 20, 0);
	EXPECT_GT(atomic_load(counters), epoch + 10);
	epoch = counters[0];
	RUN(fd, FLUSH);
	EXPECT_NE(epoch, atomic_load(counters));
}

TEST(the_mapping_cannot_be_made_writable)
{
	static const int kinds[] = { MAP_SHARED, MAP_PRIVATE };
	int fd = own_cache(""), memory = open("/proc/self/mem", O_RDWR);
	size_t len = make_counters(fd);
	int zeroes = open("/dev/zero", O_RDONLY);

	ASSERT_TRUE(memory >= 0 && zeroes >= 0);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		char *at = mmap(NULL, len, PROT_READ, kinds[i], fd, 0);

		ASSERT_NE(MAP_FAILED, at);
		EXPECT_EQ(EPERM, map_error(fd, len, PROT_READ | PROT_WRITE, kinds[i], 0));
		EXPECT_EQ(EPERM, map_error(fd, len, PROT_WRITE, kinds[i], 0));
		EXPECT_TRUE(mprotect(at, len, PROT_READ | PROT_WRITE) && errno == EACCES);
		EXPECT_TRUE(is_filled_with(at, len, 0));
		EXPECT_EQ(-1, pwrite64(memory, "x", 1, (off64_t)address(at)));
		EXPECT_TRUE(read(zeroes, at, 1) < 0 && errno == EFAULT);
		EXPECT_TRUE(is_filled_with(at, len, 0));
	}
}

TEST(only_a_cache_that_is_open_for_reading_can_be_mapped)
{
	int fd = own_cache(""), writer = open_cache(DEVICE "-t", O_WRONLY);
	size_t len = make_counters(fd);

	EXPECT_EQ(EACCES, map_error(writer, len, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(EACCES, map_error(writer, len, PROT_NONE, MAP_PRIVATE, 0));
	EXPECT_EQ(ENODEV, map_error(begin(fd), len, PROT_READ, MAP_SHARED, 0));
}

TEST(the_mapping_keeps_to_its_pages)
{
	int fd = own_cache("");
	size_t len = make_counters(fd);
	void *whole = map_counters(fd);

	EXPECT_EQ(EINVAL, map_error(fd, len + 1, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, map_error(fd, PAGE, PROT_READ, MAP_SHARED, PAGE));
	EXPECT_EQ(EINVAL, map_error(fd, PAGE, PROT_READ, MAP_SHARED, len));
	EXPECT_EQ(MAP_FAILED, mremap(whole, len, len + PAGE, MREMAP_MAYMOVE));
	EXPECT_NE(0, remap_file_pages(whole, PAGE, 0, len / PAGE, 0));
}

TEST(a_mapping_that_is_moved_split_or_dropped_shows_the_same_counters)
{
	int fd = own_cache("");
	size_t len = make_counters(fd);
	char *fixed = (char *)map_counters(fd), *moved = map_private(len);

	fill(fd, "k", 200, 20, 0);
	ASSERT_EQ(moved, mremap(map_counters(fd), len, len, MREMAP_MAYMOVE | MREMAP_FIXED, moved));
	ASSERT_EQ(0, munmap(moved, PAGE));
	for (int round = 0; round < 2; round++) {
		fill(fd, "k", 200, 20, 0);
		EXPECT_FALSE(is_filled_with(moved + PAGE, len - PAGE, 0));
		EXPECT_EQ(0, memcmp(fixed + PAGE, moved + PAGE, len - PAGE));
		/* The kernel may refuse this. It must not leave pages of zeroes. */
		madvise(moved + PAGE, len - PAGE, MADV_DONTNEED);
	}
	EXPECT_TRUE(child_succeeds(in_child(_exit(!!memcmp(fixed + PAGE, moved + PAGE, PAGE)))));
}

/* The counters may get pages that have held values. All that they show is the number of changes. */
TEST(the_mapping_shows_no_keys_or_values)
{
	int fd = own_cache("maxmemory=32mb");
	atomic_uint *counters;
	uint64_t sum = 0;

	fill(fd, "gone", 200, 2 * PAGE, 0);
	RUN(fd, FLUSH);
	counters = map_counters(fd);
	EXPECT_TRUE(is_filled_with(counters, make_counters(fd), 0));
	fill(fd, "k", 300, 100, 0);
	fill(fd, "k", 300, 100, 0);
	for (size_t i = make_counters(fd) / sizeof(*counters) - 1; i > 0; i--)
		sum += counters[i];
	EXPECT_EQ(2 * 300, sum);
}

TEST(the_counters_count_against_the_cap_once)
{
	const int caps[] = { scaled(256 * KB), 8 * MB, 0 };
	const size_t lengths[] = { 2 * PAGE, PAGE + MAX(16 * KB, PAGE), COUNTERS_MAX_BYTES };
	int fd = fresh_cache("");

	for (size_t i = 0; i < ARRAY_SIZE(caps); i++) {
		int tenant = new_tenant(fd, text("t%zu", i), text("maxmemory=%d", caps[i]));
		uint64_t before = stats(tenant).used_memory;

		EXPECT_EQ(lengths[i], make_counters(tenant));
		EXPECT_EQ(lengths[i], make_counters(tenant));
		EXPECT_GE(stats(tenant).used_memory, before + lengths[i]);
		EXPECT_LT(stats(tenant).used_memory, before + lengths[i] + PAGE);
		EXPECT_EQ(stats(tenant).used_memory, stats(tenant).used_memory_fixed);
	}
}

TEST(a_full_cache_makes_its_counters_without_evicting)
{
	int fd = own_cache(text("maxmemory=%d policy=allkeys-lru", scaled(2 * MB)));
	struct kvcache_stats before;

	fill_to_cap(fd, "k", scaled(1000), 0);
	before = stats(fd);
	make_counters(open_cache(DEVICE "-t", O_RDONLY));
	EXPECT_EQ(before.keys, stats(fd).keys);
	EXPECT_LE(stats(fd).used_memory_peak, scaled(2 * MB));
}

static void write_large_values(int fd)
{
	static char value[MB];

	for (unsigned int i = 0;; i++)
		require(!RUN(fd, SET, KEY(key_of("large", i)), BYTES(value, sizeof(value))).status);
}

TEST(large_writes_do_not_keep_a_full_cache_from_making_its_counters)
{
	int fd = fresh_cache("");

	for (int round = 0; round < 12; round++) {
		int tenant = new_tenant(fd, "t", "maxmemory=8mb policy=allkeys-lru");
		pid_t writers[2];

		fill(tenant, "k", 2000, 4000, 0);
		for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
			writers[i] = in_child(write_large_values(tenant));
		ASSERT_TRUE(eventually(stats(tenant).evicted_keys > 100U * round));
		EXPECT_EQ(0, call(tenant, KVCACHE_IOC_CHANGES, &(struct kvcache_changes){}));
		for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
			kill_child(writers[i]);
		close(tenant);
		ASSERT_EQ(0, destroy_cache(fd, "t"));
	}
}

TEST(a_cache_that_is_past_its_cap_makes_no_counters)
{
	int fd = own_cache("");

	fill(fd, "k", 100, 8000, 0);
	ASSERT_EQ(0, configure(fd, "maxmemory=512kb"));
	EXPECT_EQ(-ENOSPC, call(fd, KVCACHE_IOC_CHANGES, &(struct kvcache_changes){}));
	EXPECT_EQ(ENXIO, map_error(fd, PAGE, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(100, stats(fd).keys);
}

TEST(the_mapping_keeps_its_cache_open)
{
	int fd = fresh_cache(""), tenant = new_tenant(fd, "t", "");
	size_t len = make_counters(tenant);
	void *counters = map_counters(tenant);

	/* This starts the epoch's timer, which must not outlive the cache. */
	put(tenant, "k", "v");
	get_copy(tenant, "k");
	close(tenant);
	EXPECT_EQ(-EBUSY, destroy_cache(fd, "t"));
	EXPECT_TRUE(is_filled_with((char *)counters + PAGE, len - PAGE, 0));
	ASSERT_EQ(0, munmap(counters, len));
	EXPECT_EQ(0, destroy_cache(fd, "t"));
}
