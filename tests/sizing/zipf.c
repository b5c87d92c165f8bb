// SPDX-License-Identifier: GPL-2.0-only
/* The skewed keys of kvctl bench, against the weights that Zipf's law gives. */
#include <math.h>
#include <stdio.h>

#include "kvctl/tools/bench/zipf.h"

#define RANKS 20
#define STEPS 20000

static const double skews[] = { 0.01, 0.5, 0.99, 1, 1.5, 4 };

#define NR_SKEWS (sizeof(skews) / sizeof(skews[0]))

/* Even steps take the place of random numbers, so each count is right to within a step or two. */
static bool follows_the_law(double skew)
{
	double counts[RANKS] = {}, drawn = 0, weights = 0;
	struct zipf zipf;
	uint32_t rank;

	zipf_init(&zipf, RANKS, skew);
	for (int step = 0; step < STEPS; step++)
		if (zipf_draw(&zipf, (step + 0.5) / STEPS, &rank)) {
			counts[rank]++;
			drawn++;
		}
	for (rank = 0; rank < RANKS; rank++)
		weights += pow(rank + 1, -skew);
	for (rank = 0; rank < RANKS; rank++)
		if (fabs(counts[rank] - drawn * pow(rank + 1, -skew) / weights) > 3)
			return false;
	return drawn > 0.9 * STEPS;
}

static bool ends_are_in_range(uint32_t ranks, double skew)
{
	uint32_t first, last;
	struct zipf zipf;

	zipf_init(&zipf, ranks, skew);
	zipf_draw(&zipf, 0, &first);
	zipf_draw(&zipf, 1, &last);
	return first == 0 && last < ranks;
}

int main(void)
{
	bool lawful = true, in_range = true;

	for (size_t i = 0; i < NR_SKEWS; i++) {
		lawful &= follows_the_law(skews[i]);
		in_range &= ends_are_in_range(1, skews[i]);
		in_range &= ends_are_in_range(1000000000, skews[i]);
	}
	printf("1..2\n");
	printf("%sok 1 each rank gets its share\n", lawful ? "" : "not ");
	printf("%sok 2 no rank is out of range\n", in_range ? "" : "not ");
	return 0;
}
