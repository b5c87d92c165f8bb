/* SPDX-License-Identifier: GPL-2.0-only */
/* Floating-point numbers in arguments and values, read and written as Redis does. */
#ifndef COMMANDS_FLOATS_H
#define COMMANDS_FLOATS_H

#include "call.h"

/* Holds any long double in decimal. */
#define FLOAT_TEXT_BYTES	(5 << 10)

/* These return false unless the whole of @slice is a number. Infinity is one, and NaN is not. */
bool parse_long_double(struct slice slice, long double *out);
bool parse_double(struct slice slice, double *out);
/*
 * For the ends of a range of scores, where Redis takes whatever strtod() does: white space before
 * the number, no digits at all, and a number that is too large or too small.
 */
bool parse_double_loosely(struct slice slice, double *out);

/* Fails the call because something is not a number, and returns false. */
bool call_fail_float(struct call *call);
/* Writes a counter's new value to @text, and points @out at it. An infinite one fails the call. */
bool call_format_sum(struct call *call, long double sum, char text[FLOAT_TEXT_BYTES],
		     struct slice *out);

#endif
