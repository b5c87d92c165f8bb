/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A latency histogram of fixed size. Each power of two has 64 buckets, so the error is
 * under 1.6%.
 */
#ifndef KVCTL_TOOLS_BENCH_HISTOGRAM_H
#define KVCTL_TOOLS_BENCH_HISTOGRAM_H

#include <stdint.h>

#define HISTOGRAM_STEP_BITS 6

struct histogram {
	uint64_t buckets[(65 - HISTOGRAM_STEP_BITS) << HISTOGRAM_STEP_BITS];
	uint64_t count;
	uint64_t max;
};

void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_merge(struct histogram *sum, const struct histogram *part);
/* A value that at least @permille thousandths of those added do not exceed. */
uint64_t histogram_quantile(const struct histogram *histogram, unsigned int permille);

#endif
