// SPDX-License-Identifier: GPL-2.0-only
/* Picking ranks at random, each as likely as any other. */
#include <stdbool.h>
#include <stdlib.h>

#include "commands/util.h"
#include "sample.h"

/* A sample of less than one rank in this many is drawn, and a larger one is sifted. */
#define SPARSE_RATIO	8

/* The kernel only seeds it, to spare a system call for each number. */
static uint32_t random_bits(void)
{
	static unsigned short state[3];
	static bool seeded;

	if (!seeded)
		fill_random(state, sizeof(state));
	seeded = true;
	return (uint32_t)jrand48(state);
}

/* Scales 32 bits to the range, but draws again on the few that would favour some ranks. */
uint32_t sample_one(uint32_t total)
{
	uint64_t product;

	do
		product = (uint64_t)random_bits() * total;
	while ((uint32_t)product < -total % total);
	return product >> 32;
}

static int compare_ranks(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

/* Draws all the ranks, drops the repeats, and draws that many again. Repeats are few. */
static void draw(uint32_t *ranks, uint32_t count, uint32_t total)
{
	for (uint32_t kept = 0; kept < count;) {
		for (uint32_t i = kept; i < count; i++)
			ranks[i] = sample_one(total);
		qsort(ranks, count, sizeof(*ranks), compare_ranks);
		kept = 1;
		for (uint32_t i = 1; i < count; i++)
			if (ranks[i] != ranks[kept - 1])
				ranks[kept++] = ranks[i];
	}
}

/* Takes each rank in turn, with the chance of those still wanted among those still to come. */
static void sift(uint32_t *ranks, uint32_t count, uint32_t total)
{
	for (uint32_t rank = 0, kept = 0; kept < count; rank++)
		if (sample_one(total - rank) < count - kept)
			ranks[kept++] = rank;
}

void sample_distinct(uint32_t *ranks, uint32_t count, uint32_t total)
{
	if (count < total / SPARSE_RATIO)
		draw(ranks, count, total);
	else
		sift(ranks, count, total);
}
