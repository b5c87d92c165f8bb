/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading numbers and sizes from text, and writing them for people. */
#ifndef RESP_NUMBER_H
#define RESP_NUMBER_H

#include <sys/types.h>

#include "buffer.h"

/* Each parser returns false unless the whole of @slice is a number that fits in @out. */

/* These take only the canonical decimal form, as Redis does: no "+1", "01" or "-0". */
bool slice_to_int(struct slice slice, int64_t *out);
bool slice_to_uint(struct slice slice, uint64_t *out);
/* As slice_to_uint(), but leading zeroes are allowed. */
bool slice_to_padded_uint(struct slice slice, uint64_t *out);
/* A size with one of Redis's units, such as "100mb". */
bool slice_to_bytes(struct slice slice, uint64_t *out);
/* A file's permission bits in octal, from 0 to 777. */
bool slice_to_mode(struct slice slice, mode_t *out);

/* Drops the fraction. As on Redis for x86-64, a number that does not fit gives INT64_MIN. */
static inline int64_t double_to_int(double number)
{
	return number >= -0x1p63 && number < 0x1p63 ? (int64_t)number : INT64_MIN;
}

/* Writes @number as Redis does: a whole number in full, and any other in its shortest form. */
#define DOUBLE_TEXT_BYTES	40
struct slice format_double(char text[DOUBLE_TEXT_BYTES], double number);

/* How format_number() shortens a large number, as from 1572864 to "1.5M". */
struct number_format {
	uint64_t exact_below;	/* a smaller number is written in full */
	const char *exact_unit;	/* what follows such a number */
	const char *units;	/* one letter for each power of @step, from the first */
	double step;
	double next_unit_at;	/* a figure this large is written in the next unit */
	int decimals;
};

void format_number(char *out, size_t size, uint64_t number, const struct number_format *format);

#endif
