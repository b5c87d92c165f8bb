// SPDX-License-Identifier: GPL-2.0-only
/* The account of memory, compaction, and the cap as seen from outside. */
#include "lib/harness.h"

/* What else in an idle guest may take or give back meanwhile. */
#define NOISE_BYTES (1536 * KB)

static uint64_t sum_of_parts(struct kvcache_stats now)
{
	return now.used_memory_payload + now.used_memory_index + now.used_memory_slack +
	       now.used_memory_pending + now.used_memory_fixed;
}

TEST(the_account_says_where_the_memory_is)
{
	int fd = fresh_cache("");
	struct kvcache_stats empty = stats(fd), full;

	EXPECT_EQ(0, empty.used_memory_payload | empty.used_memory_pending);
	EXPECT_GT(empty.used_memory_fixed, 0);
	EXPECT_EQ(empty.used_memory, sum_of_parts(empty));
	fill(fd, "k", 4000, 500, HOUR_MS);
	full = stats(fd);
	EXPECT_EQ(full.used_memory, sum_of_parts(full));
	EXPECT_GT(full.used_memory_payload, 4000 * 500);
	EXPECT_LT(full.used_memory_payload, 4000 * 600);
	EXPECT_GT(full.used_memory_index, empty.used_memory_index);
	EXPECT_GT(full.used_memory_slack, 0);
	EXPECT_EQ(4000, delete_prefix(fd, "k"));
	EXPECT_TRUE(eventually(stats(fd).used_memory < empty.used_memory + 128 * KB));
	EXPECT_TRUE(eventually(!stats(fd).used_memory_pending));
	EXPECT_EQ(0, stats(fd).used_memory_payload);
	EXPECT_GE(stats(fd).used_memory_peak, full.used_memory);
}

TEST(pending_frees_cause_no_eviction_or_refusal)
{
	unsigned int overwrites = getenv("KVCACHE_SOAK") ? 100000 : 1000;
	int fd = fresh_cache("maxmemory=16mb policy=allkeys-lru");

	fill(fd, "k", 128, 64 * KB, 0);
	for (unsigned int i = 0; i < overwrites; i++)
		ASSERT_EQ(0, set(fd, "hot", returned(), 64 * KB, 0));
	EXPECT_EQ(0, stats(fd).evicted_keys | stats(fd).rejected_writes);
	EXPECT_LE(stats(fd).used_memory_peak, 16 * MB);
	EXPECT_EQ(128, read_keys(fd, "k", 128));
}

TEST(a_write_after_an_async_flush_finds_room)
{
	int fd = fresh_cache("maxmemory=4mb");

	fill_to_cap(fd, "old", 2000, 0);
	ASSERT_EQ(0, RUN(fd, FLUSH, .flags = F(ASYNC)).status);
	fill(fd, "new", 3, MB, 0);
	ASSERT_EQ(0, configure(fd, "policy=allkeys-lru"));
	ASSERT_EQ(0, RUN(fd, FLUSH, .flags = F(ASYNC)).status);
	fill(fd, "newer", 3, MB, 0);
	EXPECT_EQ(0, stats(fd).evicted_keys);
	EXPECT_LE(stats(fd).used_memory_peak, 4 * MB);
}

static uint64_t all_about(int fd, const char *key)
{
	struct kvcache_result result = RUN(fd, GET, KEY(key), .flags = F(PEEK));
	uint64_t facts[] = {
		hash_bytes(returned(), result.data_len), result.version, result.expire_at_ms, 0,
	};

	require(result.flags & FOUND);
	facts[3] = RUN(fd, FREQ, KEY(key)).number;
	return hash_bytes(facts, sizeof(facts));
}

/* Leaves every fourth key, with deadlines and counters that differ. */
static void thin_out(int fd, unsigned int count, uint64_t *facts)
{
	for (unsigned int i = 0; i < count; i++)
		if (i % 4)
			RUN(fd, DEL, KEY(key_of("k", i)));
	for (unsigned int i = 0; i < count; i += 4) {
		if (i % 3)
			RUN(fd, EXPIRE, KEY(key_of("k", i)), .flags = F(TTL),
			    .time_ms = HOUR_MS + i);
		for (unsigned int reads = i % 5; reads; reads--)
			get_stamped(fd, key_of("k", i));
		facts[i / 4] = all_about(fd, key_of("k", i));
	}
}

TEST(compaction_changes_nothing)
{
	static const size_t lengths[] = { 300, 1100, 2500, 4500 };
	static uint64_t facts[2000];

	for (size_t l = 0; l < ARRAY_SIZE(lengths); l++) {
		int fd = fresh_cache("policy=allkeys-lfu lfu_log_factor=0 lfu_decay_time=0");
		unsigned int count = 1600 * KB / lengths[l];
		int events;

		ASSERT_EQ(0, configure(fd, text("maxmemory=%d", scaled(2100 * KB))));
		fill(fd, "k", count, scaled(lengths[l]), 0);
		thin_out(fd, count, facts);
		events = watch(fd, "k", KVCACHE_EVENT_SET | KVCACHE_EVENT_DELETED, 0);
		/* Small steps, so that the pages run out before the cache is full of keys. */
		for (unsigned int i = 0; i < 160 || !stats(fd).compacted_entries; i++) {
			ASSERT_EQ(0, set_stamped(fd, key_of("large", i), 2 * PAGE, 0));
			ASSERT_EQ(0, stats(fd).evicted_keys) TH_LOG("at %zu bytes", lengths[l]);
		}
		EXPECT_GT(stats(fd).compacted_pages, 0);
		for (unsigned int i = 0; i < count; i += 4)
			ASSERT_EQ(facts[i / 4], all_about(fd, key_of("k", i)));
		EXPECT_EQ(-1, read(events, returned(), KVCACHE_WATCH_BUF_MIN));
		close(events);
	}
}

/* A page of the smallest chunks takes the most work to empty and free. */
TEST(a_value_of_a_new_size_finds_a_page_among_the_holes_of_tiny_ones)
{
	int fd = scaled_cache("maxmemory=512kb");
	unsigned int count = fill_to_cap(fd, "k", 8, 0);

	for (unsigned int i = 0; i < count; i += 3)
		RUN(fd, DEL, KEY(key_of("k", i)));
	ASSERT_EQ(0, configure(fd, "policy=allkeys-lru"));
	fill(fd, "large", 20, PAGE - 100, 0);
	EXPECT_GT(stats(fd).compacted_pages, 0);
	EXPECT_EQ(0, stats(fd).evicted_keys);
}

/* Leaves one large value in 28, with a copy, so each has a page of its tree's nodes to itself. */
static unsigned int strand_nodes(int fd)
{
	unsigned int count = fill_to_cap(fd, "k", 2 * PAGE, 0);

	for (unsigned int i = 0; i < count; i++)
		if (i % 28)
			RUN(fd, DEL, KEY(key_of("k", i)));
	for (unsigned int i = 0; i < count; i += 28)
		require(!RUN(fd, COPY, KEY(key_of("k", i)), OPERAND(text("copy:%u", i))).status);
	return count;
}

TEST(compaction_frees_the_pages_that_a_few_large_values_keep)
{
	int fd = scaled_cache("maxmemory=24mb");
	unsigned int count = strand_nodes(fd);
	struct kvcache_stats before = stats(fd);
	uint64_t cap = before.used_memory_payload + before.used_memory_index +
		       before.used_memory_fixed + scaled(128 * KB);

	ASSERT_EQ(0, configure(fd, text("maxmemory=%ju", (uintmax_t)cap)));
	EXPECT_LE(stats(fd).used_memory, cap);
	EXPECT_EQ(0, set_stamped(fd, "new", scaled(40 * KB), 0));
	EXPECT_EQ((count + 27) / 28, read_keys(fd, "k", count));
	EXPECT_EQ(before.keys / 2, delete_prefix(fd, "k"));
	EXPECT_EQ(2 * PAGE, RUN(fd, GET, KEY("copy:28")).data_len);
	check_nothing_is_left(fd);
}

TEST(real_memory_stays_within_the_cap_as_sizes_drift)
{
	const int64_t cap = scaled((kernel_is_instrumented() ? 2 : 5) * MB);
	int fd = fresh_cache(text("maxmemory=%jd policy=allkeys-lru", (intmax_t)cap));
	int64_t free_bytes = free_ram_bytes();
	unsigned int count = fill_to_cap(fd, "small", scaled(100), 0);

	for (int len = scaled(400); len <= scaled(1600); len *= 4) {
		for (unsigned int round = 0; round < 4; round++) {
			for (unsigned int i = 0; i < count; i++)
				if (hash_bytes(&i, sizeof(i)) % 10 == 0)
					get_stamped(fd, key_of("small", i));
			fill(fd, text("%d/%u", len, round), cap / 4 / len, len, 0);
			ASSERT_LE(free_bytes - free_ram_bytes(), cap + NOISE_BYTES);
		}
		EXPECT_GT(stats(fd).used_memory_payload, cap * 3 / 4);
	}
	EXPECT_GE(free_bytes - free_ram_bytes(), (int64_t)stats(fd).used_memory - NOISE_BYTES);
	EXPECT_LE(stats(fd).used_memory_peak, cap);
}

static void write_mixed_sizes(int fd, unsigned int writer)
{
	for (unsigned int i = 0; i < 200; i++)
		require(!set_stamped(fd, text("%u:%u", writer, i),
				     scaled(i % 50 ? 20 : 100 * KB), 0));
}

TEST(mixed_sizes_at_once_evict_about_what_they_need)
{
	int fd = scaled_cache("maxmemory=1mb policy=allkeys-lru");
	pid_t writers[4];

	fill_to_cap(fd, "small", scaled(20), 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(writers); i++)
		writers[i] = in_child(write_mixed_sizes(fd, i));
	for (unsigned int i = 0; i < ARRAY_SIZE(writers); i++)
		EXPECT_TRUE(child_succeeds(writers[i]));
	EXPECT_GT(stats(fd).used_memory_payload, scaled(MB) / 2);
	EXPECT_LE(stats(fd).used_memory_peak, scaled(MB));
}
