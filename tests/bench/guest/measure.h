/* SPDX-License-Identifier: GPL-2.0-only */
/* Fine clocks, and the figures that go back to the host. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <err.h>
#include <stddef.h>
#include <stdint.h>

#include "../../selftests/lib/guest.h"

#define US 1000LL	/* in nanoseconds, which are instructions under icount */
#define MS (1000 * US)
#define SECOND (1000 * MS)
#define MIB (1 << 20)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* The first column of each figure: the store, as the command line named it. */
extern const char *figure_store;

__attribute__((format(printf, 2, 3)))
void figure(double value, const char *name, ...);
__attribute__((format(printf, 3, 4)))
void figure_series(const double *values, size_t count, const char *name, ...);

int64_t now_ns(void);
/* The time for which this thread has run. */
int64_t own_ns(void);
/* The time for which the one CPU has been idle. */
int64_t idle_ns(void);
void sleep_until(int64_t deadline_ns);
void sleep_for(int64_t duration_ns);

uint64_t parse_number(const char *text);

/* SplitMix64 of @n: the same workload in every run, for every store. */
static inline uint64_t scramble(uint64_t n)
{
	n = (n + 1) * 0x9e3779b97f4a7c15ULL;
	n = (n ^ (n >> 30)) * 0xbf58476d1ce4e5b9ULL;
	n = (n ^ (n >> 27)) * 0x94d049bb133111ebULL;
	return n ^ (n >> 31);
}

uint64_t random_below(uint64_t bound);

#endif
