// SPDX-License-Identifier: GPL-2.0-only
/* The percentiles of kvctl bench, against values whose order is known. */
#include <stdbool.h>
#include <stdio.h>

#include "kvctl/tools/bench/histogram.h"

static bool just_above(uint64_t got, uint64_t exact)
{
	return got >= exact && got - exact <= exact / 64;
}

static bool any_magnitude_is_close(void)
{
	for (uint64_t value = 0; value < UINT64_MAX / 2; value += value / 7 + 1) {
		struct histogram histogram = {};

		histogram_add(&histogram, value);
		histogram_add(&histogram, UINT64_MAX);
		if (!just_above(histogram_quantile(&histogram, 500), value) ||
		    histogram_quantile(&histogram, 1000) != UINT64_MAX)
			return false;
	}
	return true;
}

static bool merged_ranks_are_right(void)
{
	static struct histogram low, high;

	for (uint64_t value = 1; value <= 100000; value++)
		histogram_add(value <= 30000 ? &low : &high, value);
	histogram_merge(&low, &high);
	for (unsigned int permille = 1; permille < 1000; permille++)
		if (!just_above(histogram_quantile(&low, permille), permille * 100ULL))
			return false;
	return histogram_quantile(&low, 1000) == 100000;
}

int main(void)
{
	printf("1..2\n");
	printf("%sok 1 any magnitude is kept to 1 in 64\n", any_magnitude_is_close() ? "" : "not ");
	printf("%sok 2 merged histograms rank rightly\n", merged_ranks_are_right() ? "" : "not ");
	return 0;
}
