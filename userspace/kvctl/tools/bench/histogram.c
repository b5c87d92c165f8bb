// SPDX-License-Identifier: GPL-2.0-only
/* Counting values in logarithmic buckets, and reading quantiles from them. */
#include <sys/param.h>

#include "histogram.h"
#include "kvctl/cli.h"

#define STEPS (1ULL << HISTOGRAM_STEP_BITS)

/* A value keeps its top seven bits. Its bucket is those, plus STEPS for each bit dropped. */
static size_t bucket_of(uint64_t value)
{
	int shift = 63 - __builtin_clzll(value | STEPS) - HISTOGRAM_STEP_BITS;

	return shift * STEPS + (value >> shift);
}

static uint64_t highest_in(size_t bucket)
{
	size_t shift = MAX(bucket / STEPS, 1) - 1;

	return ((bucket - shift * STEPS + 1) << shift) - 1;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	histogram->buckets[bucket_of(value)]++;
	histogram->count++;
	histogram->max = MAX(histogram->max, value);
}

void histogram_merge(struct histogram *sum, const struct histogram *part)
{
	for (size_t i = 0; i < ARRAY_SIZE(sum->buckets); i++)
		sum->buckets[i] += part->buckets[i];
	sum->count += part->count;
	sum->max = MAX(sum->max, part->max);
}

uint64_t histogram_quantile(const struct histogram *histogram, unsigned int permille)
{
	uint64_t rank = (histogram->count * permille + 999) / 1000;
	uint64_t seen = histogram->buckets[0];
	size_t bucket = 0;

	while (seen < rank)
		seen += histogram->buckets[++bucket];
	return MIN(highest_in(bucket), histogram->max);
}
