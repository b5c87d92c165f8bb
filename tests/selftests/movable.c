// SPDX-License-Identifier: GPL-2.0-only
/* A host where most memory is in ZONE_MOVABLE or a CMA area, which a cache cannot use. */
#include "lib/harness.h"

#define VALUE_LEN (256 * KB)

static int64_t usable_bytes(void)
{
	const char *zone = strstr(read_file("/proc/zoneinfo"), "Movable");
	int64_t movable, total;

	require(zone);
	movable = number_after(zone, "managed") * PAGE;
	if (strstr(read_file("/proc/meminfo"), "CmaTotal:"))
		movable += meminfo_bytes("CmaTotal:");
	total = meminfo_bytes("MemTotal:");
	require(movable > total / 2);
	return total - movable;
}

/* Page tables and pipes take kernel memory. */
static void check_host_still_works(void)
{
	int ends[2];

	use_memory(64 * MB);
	for (int i = 0; i < 64; i++)
		require(!pipe(ends) && write(ends[1], use_memory(64 * KB), 64 * KB) == 64 * KB);
}

/* Returns the bytes that the cache took. */
static int64_t fill_up(const char *parameters)
{
	int64_t kills = vm_counter("oom_kill ");
	struct kvcache_stats full;
	int fd;

	reload_module(parameters);
	fd = open_cache(DEVICE, O_RDWR);
	fill_to_cap(fd, "k", VALUE_LEN, 0);
	require(child_succeeds(in_child(check_host_still_works())));
	require(vm_counter("oom_kill ") == kills);
	full = stats(fd);
	require(full.rejected_writes || full.evicted_keys);
	close(fd);
	return (int64_t)full.used_memory_peak;
}

TEST(the_default_cap_is_a_quarter_of_what_the_kernel_can_use)
{
	int64_t quarter = usable_bytes() / 4;

	EXPECT_GT(fill_up(""), quarter - quarter / 8);
	EXPECT_GT(read_number(PARAMETERS "/maxmemory"), quarter - MB);
	EXPECT_LE(read_number(PARAMETERS "/maxmemory"), quarter);
}

TEST(a_cap_that_is_too_high_leaves_the_kernel_its_reserve)
{
	EXPECT_GT(fill_up("maxmemory=0"), usable_bytes() / 4);
	EXPECT_GT(fill_up("maxmemory=900mb policy=allkeys-lru"), usable_bytes() / 4);
}

/* As in pressure.c, pages given up with MADV_FREE stand in for the page cache. */
TEST(page_cache_in_movable_memory_is_not_counted_as_available)
{
	size_t size = (meminfo_bytes("MemTotal:") - usable_bytes()) / 2;

	ASSERT_EQ(0, madvise(use_memory(size), size, MADV_FREE));
	EXPECT_GT(fill_up("maxmemory=0"), 16 * MB);
}

TEST(ordinary_reclaim_evicts_nothing_while_processes_fill_movable_memory)
{
	int64_t reclaimed = vm_counter("pglazyfreed ");
	int fd;

	reload_module("policy=allkeys-lru");
	fd = open_cache(DEVICE, O_RDWR);
	fill(fd, "k", 64, VALUE_LEN, 0);
	use_memory((meminfo_bytes("MemTotal:") - usable_bytes()) / 2);
	while (vm_counter("pglazyfreed ") < reclaimed + 32 * MB / PAGE)
		ASSERT_EQ(0, madvise(use_memory(4 * MB), 4 * MB, MADV_FREE));
	ASSERT_EQ(0, write_file("/proc/sys/vm/drop_caches", "2"));
	sleep_ms(200);
	EXPECT_EQ(64, read_keys(fd, "k", 64));
}

TEST(kvctl_bench_does_not_count_on_movable_memory)
{
	const char *keys = text("--keys=%jd", (intmax_t)usable_bytes() / 2 / (100 * KB));
	int status;

	reload_module("maxmemory=0");
	ASSERT_GT(waitpid(in_child(execlp("kvctl", "kvctl", "bench", keys, "--value-size=102400",
					  "--requests=1", NULL)), &status, 0), 0);
	EXPECT_EQ(1, WEXITSTATUS(status));
	EXPECT_EQ(0, read_number(SYSFS "/stats/operations"));
}
