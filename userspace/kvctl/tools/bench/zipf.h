/* SPDX-License-Identifier: GPL-2.0-only */
/* Ranks by Zipf's law: the k-th is drawn in proportion to 1 / k^skew. */
#ifndef KVCTL_TOOLS_BENCH_ZIPF_H
#define KVCTL_TOOLS_BENCH_ZIPF_H

#include <stdbool.h>
#include <stdint.h>

struct zipf {
	double skew;
	uint32_t ranks;
	double area_start;
	double area_end;
};

void zipf_init(struct zipf *zipf, uint32_t ranks, double skew);
/*
 * Turns @uniform, a random number from 0 to 1, into a rank from 0. Once in a while it
 * returns false, and the caller must try again with a new number.
 */
bool zipf_draw(const struct zipf *zipf, double uniform, uint32_t *rank);

#endif
