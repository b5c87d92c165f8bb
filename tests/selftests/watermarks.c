// SPDX-License-Identifier: GPL-2.0-only
/* A guest in which the kernel's own watermarks are tens of megabytes. */
#include "lib/harness.h"

#define KEYS		100000
#define VALUE_LEN	3000

/* Takes small steps, so that free memory stays above the watermark at which reclaim begins. */
static void use_memory_down_to(int64_t size, int fd)
{
	while (available_bytes() > size && !stats(fd).pressure_events)
		use_memory(available_bytes() > size + 32 * MB ? 16 * MB : 256 * KB);
}

TEST(an_idle_cache_refills_the_reserve_though_the_kernel_does_not_ask)
{
	int fd = fresh_cache("maxmemory=0 policy=allkeys-lru");
	int64_t used, given;

	fill(fd, "k", 512, 256 * KB, 0);
	used = (int64_t)stats(fd).used_memory;
	use_memory_down_to(reserve_bytes() / 4, fd);
	EXPECT_TRUE(eventually(stats(fd).pressure_events));
	given = used - (int64_t)stats(fd).used_memory;
	ksft_print_msg("gave %jd kB, and %jd kB are available\n", (intmax_t)given / KB,
		       (intmax_t)available_bytes() / KB);
	EXPECT_GT(available_bytes(), reserve_bytes() - 2 * MB);
	EXPECT_LT(given, used * 3 / 4);
}

/*
 * The process gets the cache's pages from blocks that were meant for the kernel, which then
 * boosts its watermarks, in this guest by up to 80 MB.
 */
TEST(a_process_lives_and_the_cache_gives_about_what_it_needs)
{
	int fd = fresh_cache("maxmemory=400mb policy=allkeys-lru");
	int64_t kills = vm_counter("oom_kill "), wanted, needed, given;
	struct kvcache_stats before, after;

	ASSERT_GT(read_number("/proc/sys/vm/watermark_boost_factor"), 0);
	fill(fd, "k", KEYS, VALUE_LEN, 0);
	before = stats(fd);
	ASSERT_EQ(KEYS, before.keys);
	wanted = meminfo_bytes("MemFree:") + 150 * MB;
	needed = wanted + reserve_bytes() - available_bytes();

	EXPECT_TRUE(child_succeeds(in_child(use_memory(wanted))));
	wait_until_given(fd);
	after = stats(fd);
	given = (int64_t)(before.used_memory - after.used_memory);
	ksft_print_msg("kept %ju keys; gave %jd MB, where the process and the reserve need %jd\n",
		       (uintmax_t)after.keys, (intmax_t)given / MB, (intmax_t)needed / MB);
	EXPECT_EQ(kills, vm_counter("oom_kill "));
	EXPECT_LT(given, needed + needed / 8);
}
