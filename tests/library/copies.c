// SPDX-License-Identifier: GPL-2.0-only
/* kvcache_keep_copies(): what is kept, in how much memory, and what the cache hears of it. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "../selftests/lib/harness.h"
#include "libkvcache/internal.h"
#include "local.h"

#define SMALL		KVCACHE_COPIES_MIN
#define LONGEST_KEPT	4095
#define THREADS		3
#define THREAD_READS	5000

/* Reads and checks the numbered keys, and gives how many came from copies. */
static unsigned int count_local(struct kvcache *c, const char *prefix, unsigned int count)
{
	unsigned int local = 0;

	for (unsigned int i = 0; i < count; i++) {
		const char *key = key_of(prefix, i);
		ssize_t len = fetch(c, key);

		require(len == -ENOENT || is_stamped(fetched.value, len, key));
		local += fetched.was_local;
	}
	return local;
}

/* The best of a few passes, since the epoch may lapse all copies during one. */
static unsigned int most_local(struct kvcache *c, const char *prefix, unsigned int count)
{
	unsigned int most = 0;

	for (int pass = 0; pass < 20 && most < count; pass++) {
		unsigned int local = count_local(c, prefix, count);

		most = local > most ? local : most;
	}
	return most;
}

static int64_t mapped_bytes(void)
{
	return number_after(read_file("/proc/self/status"), "VmSize:") * KB;
}

TEST(copies_are_off_until_they_are_asked_for)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, 0);

	put(fd, "k", "v");
	EXPECT_FALSE(becomes_local(c, "k"));
	EXPECT_EQ(0, kvcache_keep_copies(c, SMALL));
	EXPECT_TRUE(becomes_local(c, "k"));
	EXPECT_EQ(0, kvcache_keep_copies(c, 0));
	EXPECT_FALSE(becomes_local(c, "k"));
}

TEST(some_handles_are_refused)
{
	struct kvcache *writer = open_with_copies(O_WRONLY, 0), *txn;

	EXPECT_EQ(-EBADF, kvcache_keep_copies(writer, MB));
	ASSERT_EQ(0, kvcache_begin(open_with_copies(O_RDWR, MB), &txn, 0));
	EXPECT_EQ(-ENOTTY, kvcache_keep_copies(txn, MB));
	EXPECT_TRUE(strstr(kvcache_strerror(-ENOTTY), "copies"));
	EXPECT_TRUE(strstr(kvcache_strerror(-ENXIO), "kvcache_keep_copies"));
}

TEST(a_call_that_fails_leaves_the_handle_as_it_was)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);
	int64_t before = mapped_bytes();

	EXPECT_EQ(-EINVAL, kvcache_keep_copies(c, SMALL - 1));
	ASSERT_EQ(0, setrlimit(RLIMIT_AS, &(struct rlimit){ before + MB, RLIM_INFINITY }));
	EXPECT_EQ(-ENOMEM, kvcache_keep_copies(c, 8 * MB));
	unknown_request = KVCACHE_IOC_CHANGES;
	EXPECT_EQ(-ENOTTY, kvcache_keep_copies(c, SMALL));
	EXPECT_EQ(before, mapped_bytes());
	put(fd, "k", "v");
	EXPECT_TRUE(becomes_local(c, "k"));
}

TEST(a_transaction_does_not_use_the_copies)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDWR, MB), *txn;

	put(fd, "k", "old");
	ASSERT_TRUE(becomes_local(c, "k"));
	ASSERT_EQ(0, kvcache_begin(c, &txn, 0));
	EXPECT_FALSE(becomes_local(txn, "k"));
	kvcache_close(txn);
	EXPECT_TRUE(becomes_local(c, "k"));
}

TEST(a_copy_gives_the_results_that_the_kernel_would)
{
	static char too_long[KVCACHE_KEY_MAX + 1];
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);
	char buf[8] = ".......";

	put(fd, "k", "value");
	ASSERT_TRUE(becomes_local(c, "k"));
	EXPECT_EQ(5, kvcache_get(c, "k", 1, buf, 4));
	EXPECT_EQ(5, kvcache_get(c, "k", 1, NULL, 0));
	EXPECT_STREQ(".......", buf);
	EXPECT_EQ(5, kvcache_get(c, "k", 1, buf, 5));
	EXPECT_STREQ("value..", buf);
	EXPECT_EQ(-ENOENT, kvcache_get(c, "k", 2, buf, sizeof(buf)));
	EXPECT_EQ(-EFAULT, kvcache_get(c, NULL, 1, buf, sizeof(buf)));
	EXPECT_EQ(-EFAULT, kvcache_get(c, "k", 1, NULL, sizeof(buf)));
	EXPECT_EQ(-ENAMETOOLONG, kvcache_get(c, too_long, sizeof(too_long), buf, sizeof(buf)));
	EXPECT_EQ(-ENAMETOOLONG, kvcache_get(c, "k", SIZE_MAX, buf, sizeof(buf)));

	put(fd, "", "");
	ASSERT_TRUE(becomes_local(c, ""));
	EXPECT_EQ(0, kvcache_get(c, "", 0, buf, 0));
	EXPECT_EQ(0, kvcache_get(c, NULL, 0, NULL, 0));
}

/* Each key ends at an unmapped page, and differs from the one before in one byte. */
TEST(every_byte_of_a_key_counts_and_no_other_is_read)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDWR, MB);
	char *end = (char *)map_before_hole(PAGE) + PAGE;
	size_t number = 0;

	for (size_t len = 1; len <= 25; len++) {
		for (size_t at = 0; at < len; at++, number++) {
			char *key = memset(end - len, 0, len);

			key[at] = 1;
			ASSERT_EQ(0, kvcache_set(c, key, len, &number, sizeof(number), 0));
			for (int i = 0; i < 4; i++) {
				size_t found = SIZE_MAX;

				kvcache_get(c, key, len, &found, sizeof(found));
				ASSERT_EQ(number, found);
			}
		}
	}
	EXPECT_EQ(number, stats(fd).keys);
}

TEST(the_key_may_lie_in_the_buffer)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);

	put(fd, "one", "two");
	put(fd, "two", "six");
	for (int i = 0; i < 10; i++) {
		char buf[] = "one";

		ASSERT_EQ(3, kvcache_get(c, buf, 3, buf, 3));
		ASSERT_STREQ("two", buf);
		ASSERT_EQ(3, kvcache_get(c, buf, 3, buf, 3));
		ASSERT_STREQ("six", buf);
	}
}

TEST(the_longest_value_is_kept_with_the_longest_key)
{
	static char key[KVCACHE_KEY_MAX + 1];
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, SMALL);

	memset(key, 'k', KVCACHE_KEY_MAX);
	ASSERT_EQ(0, set_stamped(fd, key, LONGEST_KEPT, 0));
	EXPECT_TRUE(becomes_local(c, key));
	EXPECT_TRUE(is_stamped(fetched.value, LONGEST_KEPT, key));
	ASSERT_EQ(0, set_stamped(fd, key, LONGEST_KEPT + 1, 0));
	EXPECT_FALSE(becomes_local(c, key));
	EXPECT_TRUE(is_stamped(fetched.value, LONGEST_KEPT + 1, key));
}

TEST(keys_that_are_read_once_get_plain_requests)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);

	fill(fd, "k", 1000, 20, 0);
	EXPECT_EQ(0, count_local(c, "k", 1000));
	EXPECT_LT(copy_ioctls, 5);
}

TEST(keys_that_fit_are_all_kept_when_read_in_turn)
{
	int fd = fresh_cache("");

	fill(fd, "k", 300, 100, 0);
	EXPECT_GE(most_local(open_with_copies(O_RDONLY, SMALL), "k", 300), 290);
}

/* This looks inside the handle, to choose keys as a client could that knew the table's address. */
TEST(a_bucket_holds_few_keys_however_they_are_chosen)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, SMALL);
	const struct table *table = &c->copies.table;
	const struct bucket *bucket = table->state->buckets;
	unsigned int chosen = 0, records = 0;

	for (unsigned int i = 0; chosen < 30; i++) {
		const char *key = key_of("k", i);
		uint32_t hash = table_hash(table, (const void *)key, strlen(key));

		if (table_bucket(table, hash) != bucket)
			continue;
		put(fd, key, key);
		ASSERT_TRUE(becomes_local(c, key));
		ASSERT_STREQ(key, fetched.value);
		chosen++;
	}
	for (uint32_t at = bucket->first; at; at = table_record(table, at)->next)
		records++;
	EXPECT_EQ(8, records);
}

/* The large values come to many times the table's size, and each is read often enough to enter. */
TEST(large_values_do_not_push_out_hot_ones)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, SMALL);
	unsigned int local = 0;

	fill(fd, "hot", 50, 100, 0);
	fill(fd, "large", 100, LONGEST_KEPT, 0);
	ASSERT_EQ(50, most_local(c, "hot", 50));
	for (unsigned int i = 0; i < 100; i++) {
		ASSERT_TRUE(becomes_local(c, key_of("large", i)));
		local += count_local(c, "hot", 50);
	}
	EXPECT_GT(local, 100 * 50 * 9 / 10);
}

/* Values change their size, and the table is far too small, so its records move and go. */
TEST(a_crowded_table_gives_right_values_and_counts_every_hit)
{
	static const unsigned int limits[] = { 1, 40, 200, 200, 1000, 5000 };
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, SMALL);
	unsigned int hits = 0, local = 0;
	uint64_t hashes[600] = {};

	for (int step = 0; step < 20000; step++) {
		unsigned int number = random_below(1 + random_below(ARRAY_SIZE(hashes)));
		const char *key = key_of("k", number);
		ssize_t len = random_below(pick(limits));

		if (one_in(10)) {
			stamp(returned(), len, key, step);
			ASSERT_EQ(0, set(fd, key, returned(), len, 0));
			hashes[number] = hash_bytes(returned(), len) | 1;
			continue;
		}
		len = fetch(c, key);
		ASSERT_EQ(hashes[number], len < 0 ? 0 : hash_bytes(fetched.value, len) | 1);
		hits += len >= 0;
		local += fetched.was_local;
	}
	EXPECT_GT(local, hits / 20);
	kvcache_close(c);
	EXPECT_EQ(hits, stats(fd).keyspace_hits);
}

TEST(the_memory_is_bounded_and_given_back)
{
	struct kvcache_changes changes = {};
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, 0);
	int64_t before;

	fill(fd, "k", 300, 1000, 0);
	ASSERT_EQ(0, call(fd, KVCACHE_IOC_CHANGES, &changes));
	before = mapped_bytes();
	ASSERT_EQ(0, kvcache_keep_copies(c, MB));
	ASSERT_EQ(0, kvcache_keep_copies(c, SMALL + PAGE - 1));
	EXPECT_LE(most_local(c, "k", 300), SMALL / 1000);
	EXPECT_EQ(before + SMALL + changes.map_len, mapped_bytes());
	kvcache_close(c);
	EXPECT_EQ(before, mapped_bytes());
}

static void read_often(struct kvcache *c, const char *key, unsigned int count)
{
	while (count--)
		require(fetch(c, key) >= 0);
}

TEST(the_statistics_lag_a_little_and_end_exact)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);
	char buf[1];

	put(fd, "k", "value");
	read_often(c, "k", 5000);
	EXPECT_LT(ioctls, 100);
	EXPECT_GE(stats(fd).keyspace_hits, 5000 - KVCACHE_HITS_MAX);
	ASSERT_EQ(0, kvcache_keep_copies(c, 2 * MB));
	EXPECT_EQ(5000, stats(fd).keyspace_hits);
	read_often(c, "k", 100);
	ASSERT_EQ(0, kvcache_keep_copies(c, 0));
	EXPECT_EQ(5100, stats(fd).keyspace_hits);

	ASSERT_EQ(0, kvcache_keep_copies(c, MB));
	read_often(c, "k", 100);
	EXPECT_EQ(5, kvcache_get(c, "k", 1, buf, sizeof(buf)));
	put(fd, "k", "other");
	EXPECT_EQ(-EFAULT, kvcache_get(c, "k", 1, map_read_only(PAGE), PAGE));
	read_often(c, "k", 100);
	RUN(fd, DEL, KEY("k"));
	EXPECT_EQ(-ENOENT, fetch(c, "k"));
	kvcache_close(c);
	EXPECT_EQ(5300, stats(fd).keyspace_hits);
	EXPECT_EQ(1, stats(fd).keyspace_misses);
}

TEST(lfu_hears_of_each_hit_when_the_copy_is_renewed)
{
	int fd = fresh_cache("policy=allkeys-lfu lfu_log_factor=0 lfu_decay_time=0");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);

	put(fd, "k", "v");
	read_often(c, "k", 100);
	EXPECT_LT(ioctls, 20);
	/* A new key starts at 5, and the write that lapses the copy counts as a use. */
	put(fd, "k", "w");
	read_often(c, "k", 1);
	EXPECT_EQ(5 + 100 + 1 + 1, RUN(fd, FREQ, KEY("k")).number);
}

/* Gives the LFU counter of a new key that is read 100 times, is pushed out, and is read again. */
static int64_t frequency_after_return(int fd)
{
	struct kvcache *c = open_with_copies(O_RDONLY, SMALL);
	char key[32];

	snprintf(key, sizeof(key), "k%u", random_below(UINT32_MAX));
	put(fd, key, "v");
	read_often(c, key, 100);
	for (unsigned int i = 0; i < 50; i++)
		require(becomes_local(c, key_of("large", i)));
	require(fetch(c, key) == 1 && !fetched.was_local);
	kvcache_close(c);
	return RUN(fd, FREQ, KEY(key)).number;
}

/* Now and then another key takes the place where the hits are remembered. */
TEST(lfu_hears_of_the_hits_of_a_copy_that_was_pushed_out)
{
	int fd = fresh_cache("policy=allkeys-lfu lfu_log_factor=0 lfu_decay_time=0");

	fill(fd, "large", 50, LONGEST_KEPT, 0);
	EXPECT_TRUE(eventually(frequency_after_return(fd) == 5 + 100 + 1));
}

/* The hot keys are the oldest, and the new ones turn the cache over four times. */
static void check_hot_keys_survive(const char *policy)
{
	int fd = fresh_cache(text("maxmemory=1mb samples=10 policy=%s", policy));
	struct kvcache *c = open_with_copies(O_RDONLY, MB);
	unsigned int local = 0, passes = 0;

	fill(fd, "hot", 20, 1000, 0);
	for (unsigned int i = 0; i < 3600; i++) {
		require(!set_stamped(fd, key_of("new", i), 1000, 0));
		if (i % 4 == 0) {
			local += count_local(c, "hot", 20);
			passes++;
		}
	}
	require(stats(fd).evicted_keys > 2400 && local > passes * 20 / 2);
	require(count_keys(fd, "hot", 20) == 20);
}

TEST(hot_keys_survive_under_lru)
{
	check_hot_keys_survive("allkeys-lru");
}

TEST(hot_keys_survive_under_lfu)
{
	check_hot_keys_survive("allkeys-lfu");
}

TEST(hot_keys_survive_under_the_adaptive_policy)
{
	check_hot_keys_survive("allkeys-adaptive");
}

static void use_inherited_handle(struct kvcache *c, int fd)
{
	require(fetch(c, "k") == 3 && !fetched.was_local);
	read_often(c, "k", 99);
	require(ioctls < 50);
	put(fd, "k", "new");
	require(fetch(c, "k") == 3 && !strcmp(fetched.value, "new"));
	kvcache_close(c);
}

TEST(a_child_makes_its_own_copies_and_reports_only_its_own_hits)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);

	put(fd, "k", "old");
	read_often(c, "k", 100);
	ASSERT_TRUE(child_succeeds(in_child(use_inherited_handle(c, fd))));
	EXPECT_EQ(3, fetch(c, "k"));
	EXPECT_STREQ("new", fetched.value);
	kvcache_close(c);
	EXPECT_EQ(202, stats(fd).keyspace_hits);
}

static atomic_bool stop;

static void *read_until_stopped(void *c)
{
	while (!stop)
		fetch(c, "k");
	return NULL;
}

/* The other thread spends most of its time with the table locked. */
TEST(a_child_can_use_copies_though_another_thread_was_at_them)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);
	pthread_t thread;

	ASSERT_EQ(0, set_stamped(fd, "k", LONGEST_KEPT, 0));
	ASSERT_EQ(0, pthread_create(&thread, NULL, read_until_stopped, c));
	for (int i = 0; i < 10; i++)
		EXPECT_TRUE(child_succeeds(in_child(require(becomes_local(c, "k")))));
	stop = true;
	pthread_join(thread, NULL);
}

struct reader {
	pthread_t thread;
	struct kvcache *c;
	unsigned int id;
	unsigned int local;
};

/* Each thread writes a key of its own, and must read that write back. It reads the others too. */
static void *read_and_write(void *argument)
{
	static const char *const keys[THREADS] = { "k:0", "k:1", "k:2" };
	struct reader *reader = argument;
	uint64_t serial = 0;
	char value[300];

	for (unsigned int i = 0; i < THREAD_READS; i++) {
		const char *key = keys[i % THREADS];
		ssize_t len = 100 + i % 200;

		if (i % 70 == 0) {
			stamp(value, len, keys[reader->id], ++serial);
			require(!kvcache_set(reader->c, keys[reader->id], 3, value, len, 0));
		}
		len = fetch(reader->c, key);
		require(len > 0 && is_stamped(fetched.value, len, key));
		require(i % THREADS != reader->id || serial_of(fetched.value, len) == serial);
		reader->local += fetched.was_local;
	}
	return NULL;
}

/* Gives the number of reads that came from copies. */
static unsigned int run_threads(unsigned int nr_handles)
{
	struct reader readers[THREADS] = {};
	int fd = fresh_cache("");
	unsigned int local = 0;

	fill(fd, "k", THREADS, 100, 0);
	for (unsigned int i = 0; i < THREADS; i++) {
		readers[i].c = i < nr_handles ? open_with_copies(O_RDWR, SMALL) : readers[0].c;
		readers[i].id = i;
		require(!pthread_create(&readers[i].thread, NULL, read_and_write, &readers[i]));
	}
	for (unsigned int i = 0; i < THREADS; i++) {
		require(!pthread_join(readers[i].thread, NULL));
		local += readers[i].local;
	}
	for (unsigned int i = 0; i < nr_handles; i++)
		kvcache_close(readers[i].c);
	require(stats(fd).keyspace_hits == THREADS * THREAD_READS);
	return local;
}

/* A thread that is preempted with the table locked sends all the others to the kernel. */
TEST(threads_share_a_handle)
{
	EXPECT_GT(run_threads(1), THREAD_READS / 10);
}

TEST(threads_have_a_handle_each)
{
	EXPECT_GT(run_threads(THREADS), THREADS * THREAD_READS / 2);
}
