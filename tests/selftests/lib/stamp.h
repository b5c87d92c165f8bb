/* SPDX-License-Identifier: GPL-2.0-only */
/* Seeded random numbers, and values that check themselves. */
#ifndef SELFTESTS_STAMP_H
#define SELFTESTS_STAMP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Shorter values have no room for a serial number, and get 0. */
#define STAMP_SERIAL_LEN 16

#define pick(choices) ((choices)[random_below(sizeof(choices) / sizeof(*(choices)))])

void seed_random(uint64_t seed);
uint64_t random_bits(void);
uint32_t random_below(uint32_t limit);
bool one_in(uint32_t odds);

uint64_t hash_bytes(const void *bytes, size_t len);

/*
 * Fills @value with words that each depend on their offset, the key, the length and
 * the serial number. So is_stamped() needs no copy of a value to notice that it is a
 * mix of two writes, is cut short or shifted, or belongs to another key.
 */
void stamp(void *value, size_t len, const char *key, uint64_t serial);
bool is_stamped(const void *value, size_t len, const char *key);
uint64_t serial_of(const void *value, size_t len);

bool is_filled_with(const void *bytes, size_t len, unsigned char byte);

#endif
