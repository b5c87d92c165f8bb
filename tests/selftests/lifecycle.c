// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading the module. Each test starts and ends with it loaded. */
#include <stdatomic.h>

#include "lib/harness.h"

TEST(the_defaults_are_those_of_redis_and_a_quarter_of_ram)
{
	int fd;

	reload_module("");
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

	reload_module(text("%s %s %s", "maxmemory=100mb policy=allkeys-adaptive samples=9",
			   "hz=1000 lfu_log_factor=3 lfu_decay_time=4",
			   "expiry=timed lazyfree_lazy_expire=yes"));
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
	reload_module("maxmemory=0");
	EXPECT_EQ(0, read_number(SYSFS "/stats/maxmemory"));
	reload_module("maxmemory=1");
	EXPECT_EQ(-ENOSPC, set(open_cache(DEVICE, O_RDWR), "k", "v", 1, 0));
}

TEST(a_bad_size_stops_the_load_with_its_cause)
{
	static const char *const sizes[] = { "18014398509481985kb", "1.5gb", "mb", "" };
	int log;

	expect_complaints("kvcache: maxmemory: |invalid for parameter .maxmemory");
	log = open_kernel_log();
	ASSERT_EQ(0, unload_module());
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		EXPECT_EQ(-EINVAL, load_module(text("maxmemory=%s", sizes[i])));
		EXPECT_TRUE(kernel_logged(log, "argument must be a memory value"));
	}
	EXPECT_EQ(-EINVAL, load_module("maxmemory"));
	EXPECT_EQ(-1, access(DEVICE, F_OK));
	reload_module("");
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
	reload_module("");
	EXPECT_EQ(-1, access(DEVICE "-t", F_OK));
}

TEST(unloading_returns_the_memory)
{
	int64_t empty_bytes;
	int fd, tenant;

	reload_module("");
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
	reload_module("");
	EXPECT_TRUE(eventually(free_ram_bytes() > empty_bytes - 2 * MB));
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
		reload_module("");
	*stop = true;
	EXPECT_TRUE(child_succeeds(writer));
	EXPECT_EQ(read_number(PARAMETERS "/maxmemory"), read_number(SYSFS "/stats/maxmemory"));
}
