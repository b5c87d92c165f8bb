// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints the rate of this machine's time-stamp counter (TSC), in kHz.
 *
 * The rate is measured, because the kernel has no file that gives it: "cpu MHz" in
 * /proc/cpuinfo follows frequency scaling, which the TSC does not.
 */
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#define INTERVAL_US	50000
#define TRIES		100

struct reading {
	uint64_t ticks;
	int64_t time_ns;
};

/*
 * Reads the clock and the TSC at one moment. A busy host may preempt us between the
 * two, so each try reads the TSC before and after the clock, and the quickest counts.
 */
static struct reading read_both(void)
{
	uint64_t shortest = UINT64_MAX;
	struct reading best = {};

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = __rdtsc(), taken;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		taken = __rdtsc() - before;
		if (taken < shortest) {
			shortest = taken;
			best.ticks = before + taken / 2;
			best.time_ns = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
		}
	}
	return best;
}

int main(void)
{
	struct reading start = read_both(), end;

	usleep(INTERVAL_US);
	end = read_both();
	printf("%.0f\n",
	       1e6 * (double)(end.ticks - start.ticks) / (double)(end.time_ns - start.time_ns));
	return 0;
}
