// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading the module. Each test starts and ends with it loaded. */
#include <stdatomic.h>

#include "lib/harness.h"

static void reload(const char *parameters)
{
	long result = unload_module();

	require(!result || result == -ENOENT);
	require(!load_module(parameters));
}

TEST(the_defaults_are_those_of_redis_and_a_quarter_of_ram)
{
	int fd;

	reload("");
	fd = open_cache(DEVICE, O_RDONLY);
	EXPECT_GT(stats(fd).maxmemory, meminfo_bytes("MemTotal:") / 4 - MB);
	EXPECT_LE(stats(fd).maxmemory, meminfo_bytes("MemTotal:") / 4);
	EXPECT_STREQ("noeviction", setting(fd, "maxmemory-policy"));
	EXPECT_STREQ("5", setting(fd, "maxmemory-samples"));
	EXPECT_STREQ("10", setting(fd, "hz"));
	EXPECT_STREQ("10", setting(fd, "lfu-log-factor"));
	EXPECT_STREQ("1", setting(fd, "lfu-decay-time"));
	EXPECT_STREQ("periodic", setting(fd, "expiry"));
	EXPECT_STREQ("no", setting(fd, "lazyfree-lazy-expire"));
}

TEST(parameters_are_taken_at_load)
{
	int fd;

	reload(text("%s %s", "maxmemory=100mb policy=allkeys-adaptive samples=9 hz=1000",
		    "lfu_log_factor=3 lfu_decay_time=4 expiry=timed lazyfree_lazy_expire=yes"));
	fd = open_cache(DEVICE, O_RDONLY);
	EXPECT_EQ(100 * MB, read_number(PARAMETERS "/maxmemory"));
	EXPECT_STREQ("allkeys-adaptive", setting(fd, "maxmemory-policy"));
	EXPECT_STREQ("9", setting(fd, "maxmemory-samples"));
	EXPECT_STREQ("500", setting(fd, "hz"));
	EXPECT_STREQ("3", setting(fd, "lfu-log-factor"));
	EXPECT_STREQ("4", setting(fd, "lfu-decay-time"));
	EXPECT_STREQ("timed", setting(fd, "expiry"));
	EXPECT_STREQ("yes", setting(fd, "lazyfree-lazy-expire"));
	close(fd);
	reload("maxmemory=0");
	EXPECT_EQ(0, read_number(SYSFS "/stats/maxmemory"));
	reload("maxmemory=1");
	EXPECT_EQ(-ENOSPC, set(open_cache(DEVICE, O_RDWR), "k", "v", 1, 0));
}

TEST(a_bad_size_stops_the_load_with_its_cause)
{
	static const char *const sizes[] = { "18014398509481985kb", "1.5gb", "mb", "" };
	int log = open_kernel_log();

	ASSERT_EQ(0, unload_module());
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		EXPECT_EQ(-EINVAL, load_module(text("maxmemory=%s", sizes[i])));
		EXPECT_TRUE(kernel_logged(log, "argument must be a memory value"));
	}
	EXPECT_EQ(-EINVAL, load_module("maxmemory"));
	EXPECT_EQ(-1, access(DEVICE, F_OK));
	reload("");
}

TEST(any_open_descriptor_keeps_the_module)
{
	int fd = fresh_cache(""), other;

	EXPECT_EQ(-EWOULDBLOCK, unload_module());
	ASSERT_EQ(0, create_cache(fd, "t", ""));
	other = open_cache(DEVICE "-t", O_RDONLY);
	close(fd);
	EXPECT_EQ(-EWOULDBLOCK, unload_module());
	fd = watch(other, "", KVCACHE_EVENT_SET, 0);
	close(other);
	EXPECT_EQ(-EWOULDBLOCK, unload_module());
	close(fd);
	reload("");
	EXPECT_EQ(-1, access(DEVICE "-t", F_OK));
}

TEST(unloading_returns_the_memory)
{
	int64_t empty_bytes;
	int fd, tenant;

	reload("");
	fd = fresh_cache("");
	ASSERT_EQ(0, create_cache(fd, "t", ""));
	tenant = open_cache(DEVICE "-t", O_RDWR);
	empty_bytes = free_ram_bytes();
	fill(fd, "small", 4000, 2000, HOUR_MS);
	fill(fd, "large", 80, 100 * KB, 0);
	fill(tenant, "flushed", 80, 100 * KB, 0);
	EXPECT_LT(free_ram_bytes(), empty_bytes - 20 * MB);
	RUN(tenant, FLUSH, .flags = F(ASYNC));
	close(tenant);
	close(fd);
	reload("");
	EXPECT_TRUE(eventually(free_ram_bytes() > empty_bytes - 2 * MB));
}

/* Leaves work of every kind under way: deadlines, frees, a flush, a tenant. */
static void work_briefly(unsigned int round)
{
	int fd = open_cache(DEVICE, O_RDWR);
	int events = watch(fd, "", KVCACHE_EVENT_SET, 0);

	fill(fd, "small", 60, 100, 1 + round % 20);
	fill(fd, "large", 6, 50 * KB, HOUR_MS);
	require(read_keys(fd, "large", 6) > 0);
	take_lease(fd, "leased", 0);
	if (round % 3 == 0)
		require(!RUN(fd, FLUSH, .flags = F(ASYNC)).status);
	if (round % 10 == 0)
		require(!create_cache(fd, "t", ""));
	close(events);
	close(fd);
}

TEST(a_hundred_rounds_of_load_work_and_unload_leak_nothing)
{
	int64_t free_bytes = 0;

	for (unsigned int round = 0; round <= 100; round++) {
		reload(text("maxmemory=300kb policy=%s expiry=%s", policies[1 + round % 8],
			    expiry_modes[round / 8 % 4]));
		if (round == 5)
			free_bytes = free_ram_bytes();
		if (round < 100)
			work_briefly(round);
	}
	EXPECT_TRUE(eventually(free_ram_bytes() > free_bytes - 2 * MB));
	ksft_print_msg("free memory changed by %jd KB\n",
		       (intmax_t)(free_ram_bytes() - free_bytes) / KB);
}

static void poke_at_sysfs(const atomic_bool *stop)
{
	while (!*stop) {
		int keys = open(SYSFS "/stats/keys", O_RDONLY);
		char number[32];

		write_file(PARAMETERS "/maxmemory", "1mb");
		write_file(PARAMETERS "/expiry", pick(expiry_modes));
		if (keys >= 0) {
			require(read(keys, number, sizeof(number)) > 0 || errno == ENODEV);
			close(keys);
		}
	}
}

TEST(parameters_may_be_written_during_load_and_unload)
{
	atomic_bool *stop = map_shared(PAGE);
	pid_t writer = in_child(poke_at_sysfs(stop));

	for (int round = 0; round < 5; round++)
		reload("");
	*stop = true;
	EXPECT_TRUE(child_succeeds(writer));
	EXPECT_EQ(read_number(PARAMETERS "/maxmemory"), read_number(SYSFS "/stats/maxmemory"));
}
