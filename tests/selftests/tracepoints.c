// SPDX-License-Identifier: GPL-2.0-only
/* What perf and bpftrace see. */
#include "lib/harness.h"

#define TRACING "/sys/kernel/tracing"

static unsigned int times_traced(const char *trace, const char *name)
{
	unsigned int count = 0;

	while ((trace = strstr(trace + 1, name)))
		count++;
	return count;
}

TEST(tracepoints_fire_for_hits_misses_expiry_and_eviction)
{
	int fd = fresh_cache("maxmemory=512kb policy=allkeys-lru expiry=lazy");
	const char *trace;

	ASSERT_EQ(0, write_file(TRACING "/events/kvcache/enable", "1"));
	fill(fd, "k", 3, 8, 0);
	fill(fd, "dead", 2, 8, 1);
	sleep_ms(3);
	read_keys(fd, "k", 5);
	read_keys(fd, "dead", 2);
	get_stamped(fd, "forged\n kvcache_hit: line");
	fill(fd, "large", 10, 100 * KB, 0);
	ASSERT_EQ(0, write_file(TRACING "/events/kvcache/enable", "0"));
	trace = read_file(TRACING "/trace");
	EXPECT_EQ(NULL, strstr(trace, "\n kvcache_hit"));
	EXPECT_EQ(3, times_traced(trace, ": kvcache_hit:"));
	EXPECT_EQ(5, times_traced(trace, ": kvcache_miss:"));
	EXPECT_EQ(2, times_traced(trace, ": kvcache_expire:"));
	EXPECT_EQ(15, times_traced(trace, ": kvcache_commit: cache=kvcache keys=1 locked_ns="));
	EXPECT_EQ(stats(fd).evicted_keys, times_traced(trace, ": kvcache_evict:"));
}
