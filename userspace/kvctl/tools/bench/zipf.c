// SPDX-License-Identifier: GPL-2.0-only
/*
 * A table of weights would not do for a billion keys, so this uses rejection-inversion.
 * Pick a point of the area under the curve x^-skew, and round its x to a rank k. The
 * strip from k - 1/2 to k + 1/2 has a little more area than k's weight, k^-skew, because
 * the curve is convex. Rejecting the points in that excess makes the draw exact.
 */
#include <math.h>

#include "zipf.h"

/* The area under the curve from 1 to @x. */
static double area_to(const struct zipf *zipf, double x)
{
	double power = 1 - zipf->skew;

	return power != 0 ? expm1(power * log(x)) / power : log(x);
}

/* The inverse of area_to(). */
static double x_at(const struct zipf *zipf, double area)
{
	double power = 1 - zipf->skew;

	return exp(power != 0 ? log1p(power * area) / power : area);
}

void zipf_init(struct zipf *zipf, uint32_t ranks, double skew)
{
	zipf->skew = skew;
	zipf->ranks = ranks;
	/* The first strip has the most excess, so it is cut to its weight of 1. */
	zipf->area_start = area_to(zipf, 1.5) - 1;
	zipf->area_end = area_to(zipf, ranks + 0.5);
}

bool zipf_draw(const struct zipf *zipf, double uniform, uint32_t *rank)
{
	double area = zipf->area_start + uniform * (zipf->area_end - zipf->area_start);
	double k = fmin(fmax(round(x_at(zipf, area)), 1), zipf->ranks);

	*rank = (uint32_t)k - 1;
	return area >= area_to(zipf, k + 0.5) - pow(k, -zipf->skew);
}
