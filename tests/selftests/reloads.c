// SPDX-License-Identifier: GPL-2.0-only
/* Many lives of the module. On the debug kernel, kmemleak has the last word. */
#include "lib/harness.h"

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

	expedite_grace_periods(true);
	for (unsigned int round = 0; round <= 100; round++) {
		reload_module(text("maxmemory=300kb policy=%s expiry=%s", policies[1 + round % 8],
				   expiry_modes[round / 8 % 4]));
		if (round == 5)
			free_bytes = free_ram_bytes();
		if (round < 100)
			work_briefly(round);
	}
	expedite_grace_periods(false);
	EXPECT_TRUE(eventually(free_ram_bytes() > free_bytes - 2 * MB));
	ksft_print_msg("free memory changed by %jd KB\n",
		       (intmax_t)(free_ram_bytes() - free_bytes) / KB);
}
