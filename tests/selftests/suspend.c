// SPDX-License-Identifier: GPL-2.0-only
/* Deadlines across a suspend to RAM, which the stock kernels can do. */
#include <time.h>

#include "lib/harness.h"

#define WAKE_ALARM "/sys/class/rtc/rtc0/wakealarm"

static int64_t time_suspended_ms(void)
{
	int64_t awake_ms = clock_ms(CLOCK_MONOTONIC);

	return now_ms() - awake_ms;
}

/* Handing back the count of wake-ups stops a suspend that the alarm has overtaken. */
static void try_to_suspend(int seconds)
{
	require(!write_file("/sys/power/wakeup_count", read_file("/sys/power/wakeup_count")));
	require(!write_file(WAKE_ALARM, "0") && !write_file(WAKE_ALARM, text("+%d", seconds)));
	require(!write_file("/sys/power/mem_sleep", "deep"));
	write_file("/sys/power/state", "mem");
}

TEST(a_deadline_passes_during_a_suspend)
{
	int64_t start_ms, slept_ms = 0, ttl_ms;
	int fd = fresh_cache("");

	for (int seconds = 5; slept_ms < 2000; seconds *= 2) {
		int64_t before_ms = time_suspended_ms();

		ASSERT_LT(seconds, 100);
		ASSERT_EQ(0, set(fd, "later", "v", 1, HOUR_MS));
		start_ms = now_ms();
		fill(fd, "k", 2, 8, 2000);
		try_to_suspend(seconds);
		slept_ms = time_suspended_ms() - before_ms;
	}
	EXPECT_EQ(-ENOENT, get_stamped(fd, "k:0"));
	ttl_ms = HOUR_MS - (now_ms() - start_ms);
	EXPECT_LE(ttl_of(fd, "later"), ttl_ms);
	EXPECT_TRUE(eventually(stats(fd).keys == 1));
}
