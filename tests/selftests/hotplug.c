// SPDX-License-Identifier: GPL-2.0-only
/* What a CPU has counted or cached must outlive its going offline. */
#include "lib/cpus.h"
#include "lib/harness.h"
#include "lib/race.h"

#define KEYS 2000

static void set_online(bool online)
{
	require(!write_file("/sys/devices/system/cpu/cpu1/online", online ? "1" : "0"));
}

TEST(counts_survive_and_keys_expire_without_their_cpu)
{
	int fd = fresh_cache("");

	stay_on_cpu(1);
	fill(fd, "kept", KEYS, 100, 0);
	ASSERT_EQ(KEYS, read_keys(fd, "kept", KEYS));
	fill(fd, "brief", KEYS, 100, 2000);
	set_online(false);
	EXPECT_EQ(KEYS, stats(fd).keyspace_hits);
	EXPECT_TRUE(eventually(stats(fd).expired_keys == KEYS));
	EXPECT_EQ(KEYS, delete_prefix(fd, "kept"));
	check_all_is_freed(fd);
	set_online(true);
}

static void write_past_the_cap(int fd, unsigned int id)
{
	const char *key = key_of("k", random_below(KEYS));

	require(!set_stamped(fd, key, 16 << random_below(11), random_below(2) * 50));
}

static void read_any(int fd, unsigned int id)
{
	get_stamped(fd, key_of("k", random_below(KEYS)));
}

static void replug(int fd, unsigned int id)
{
	set_online(false);
	sleep_ms(random_below(100));
	set_online(true);
	sleep_ms(random_below(100));
	require(stats(fd).used_memory <= MB);
}

TEST(a_cpu_comes_and_goes_under_load)
{
	int fd = fresh_cache("maxmemory=1mb policy=allkeys-lru");

	EXPECT_TRUE(race({ write_past_the_cap, 2000 }, { write_past_the_cap, 2000 },
			 { read_any, 2000 }, { replug, 20 }));
	EXPECT_GT(stats(fd).evicted_keys, 0);
	check_nothing_is_left(fd);
}
