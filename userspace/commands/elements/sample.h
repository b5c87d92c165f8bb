/* SPDX-License-Identifier: GPL-2.0-only */
/* Picking ranks at random, each as likely as any other. */
#ifndef COMMANDS_ELEMENTS_SAMPLE_H
#define COMMANDS_ELEMENTS_SAMPLE_H

#include <stdint.h>

/* Returns a rank below @total, which is above 0. */
uint32_t sample_one(uint32_t total);
/* Fills @ranks with @count different ones below @total, in rising order. */
void sample_distinct(uint32_t *ranks, uint32_t count, uint32_t total);

#endif
