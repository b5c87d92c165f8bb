// SPDX-License-Identifier: GPL-2.0-only
/* Who gives memory, and how much, when the host cannot meet every cache's cap. */
#include <stdatomic.h>

#include "lib/harness.h"

#define VALUE_LEN (30 * KB)

/* A cache that has met the OOM killer does not grow for a second, even if it is flushed. */
static int new_module(void)
{
	reload_module("");
	return fresh_cache("");
}

static int percent_lost(int fd, uint64_t keys_before)
{
	return (int)(100 - stats(fd).keys * 100 / keys_before);
}

/* Fills a third of what the guest has available, and gives the number of keys. */
static uint64_t fill_a_third(int fd, const char *prefix, int64_t ttl_ms)
{
	fill(fd, prefix, available_bytes() / 3 / VALUE_LEN, VALUE_LEN, ttl_ms);
	require(!stats(fd).evicted_keys);
	return stats(fd).keys;
}

/* Leaves the caches to find @size, and takes care that the reserve is no part of it. */
static void press(int fd, int64_t size)
{
	int64_t kills = vm_counter("oom_kill ");

	require(child_succeeds(in_child(use_memory(available_bytes() - reserve_bytes() + size))));
	require(vm_counter("oom_kill ") == kills);
	wait_until_given(fd);
}

TEST(small_and_large_tenants_lose_the_same_share)
{
	int fd = new_module();
	int small = new_tenant(fd, "small", "maxmemory=4mb policy=allkeys-lru");
	int coarse = new_tenant(fd, "coarse", "maxmemory=4mb policy=allkeys-lru");
	int large = new_tenant(fd, "large", "maxmemory=200mb policy=allkeys-lru");
	uint64_t small_keys, coarse_keys, large_keys;

	fill_to_cap(small, "k", 1000, 0);
	fill_to_cap(coarse, "k", 200 * KB, 0);
	fill_a_third(large, "k", 0);
	small_keys = stats(small).keys;
	coarse_keys = stats(coarse).keys;
	large_keys = fill_a_third(large, "more", 0);

	press(fd, (int64_t)stats(large).used_memory / 2);
	ksft_print_msg("lost: small %d%%, small with large values %d%%, large %d%%\n",
		       percent_lost(small, small_keys), percent_lost(coarse, coarse_keys),
		       percent_lost(large, large_keys));
	EXPECT_GT(percent_lost(large, large_keys), 10);
	EXPECT_LE(abs(percent_lost(small, small_keys) - percent_lost(large, large_keys)), 10);
	EXPECT_LE(abs(percent_lost(coarse, coarse_keys) - percent_lost(large, large_keys)), 15);
}

TEST(a_share_is_of_what_the_policy_may_evict)
{
	int fd = new_module();
	int all = new_tenant(fd, "all", "maxmemory=0 policy=allkeys-lru");
	int some = new_tenant(fd, "some", "maxmemory=0 policy=volatile-lru");
	int none = new_tenant(fd, "none", "maxmemory=0");
	uint64_t all_keys = fill_a_third(all, "k", 0), lasting = fill_a_third(some, "k", 0);
	int volatile_lost;

	fill(some, "volatile", 100, VALUE_LEN, HOUR_MS);
	fill(none, "k", 100, VALUE_LEN, HOUR_MS);
	press(fd, (int64_t)stats(all).used_memory * 2 / 3);
	volatile_lost = 100 - (int)stats(some).expires;
	ksft_print_msg("lost: allkeys %d%%, volatile %d%%\n", percent_lost(all, all_keys),
		       volatile_lost);
	EXPECT_GT(volatile_lost, 10);
	EXPECT_LE(abs(volatile_lost - percent_lost(all, all_keys)), 10);
	EXPECT_EQ(lasting, count_keys(some, "k", lasting));
	EXPECT_EQ(100, stats(none).keys);
}

TEST(a_tenant_that_only_overwrites_keeps_its_keys_while_another_grows)
{
	int fd = new_module();
	int steady = new_tenant(fd, "steady", "maxmemory=200mb policy=allkeys-lru");
	int strict = new_tenant(fd, "strict", "maxmemory=200mb");
	int growing = new_tenant(fd, "growing", "maxmemory=200mb policy=allkeys-lru");
	uint64_t keys = fill_a_third(steady, "k", 0);
	unsigned int count = 2 * available_bytes() / VALUE_LEN;

	fill(strict, "k", 1000, 1000, 0);
	for (unsigned int i = 0; i < count; i++) {
		ASSERT_EQ(0, set_stamped(growing, key_of("k", i), VALUE_LEN, 0));
		ASSERT_EQ(0, set_stamped(steady, key_of("k", i % 10), VALUE_LEN, 0));
		set_stamped(strict, key_of("k", i % 10), 1000, 0);
	}
	ksft_print_msg("kept %ju of %ju keys\n", (uintmax_t)stats(steady).keys, (uintmax_t)keys);
	EXPECT_GT(stats(growing).evicted_keys, 0);
	EXPECT_EQ(keys, stats(steady).keys);
	EXPECT_EQ(0, stats(strict).rejected_writes);
}

static void create_and_destroy(int fd, const atomic_bool *stop)
{
	while (!*stop) {
		int tenant;

		if (create_cache(fd, "brief", "policy=allkeys-lru"))
			continue;
		tenant = open_cache(DEVICE "-brief", O_RDWR);
		for (unsigned int i = 0; i < 8; i++)
			set_stamped(tenant, key_of("k", i), VALUE_LEN, 0);
		require(!close(tenant) && !destroy_cache(fd, "brief"));
	}
}

TEST(tenants_come_and_go_while_the_host_runs_out)
{
	int fd = new_module();
	int large = new_tenant(fd, "large", "maxmemory=0 policy=allkeys-lru");
	atomic_bool *stop = map_shared(PAGE);
	pid_t administrator;

	fill_a_third(large, "k", 0);
	administrator = in_child(create_and_destroy(fd, stop));
	EXPECT_TRUE(child_is_killed(in_child(use_all_memory())));
	*stop = true;
	EXPECT_TRUE(child_succeeds(administrator));
	EXPECT_EQ(0, stats(large).keys);
}
