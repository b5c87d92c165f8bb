// SPDX-License-Identifier: GPL-2.0-only
/* Floating-point numbers in arguments and values, read and written as Redis does. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "floats.h"
#include "resp/number.h"

/* Gets ready for strtod(), which needs a NUL at the end, and sets errno only on failure. */
static bool copy_text(char text[FLOAT_TEXT_BYTES], struct slice slice)
{
	if (slice.len >= FLOAT_TEXT_BYTES)
		return false;
	if (slice.len)
		memcpy(text, slice.data, slice.len);
	text[slice.len] = '\0';
	errno = 0;
	return true;
}

/* Judges what strtod() or strtold() has just made of a copy of @slice, using @used bytes. */
static bool was_number(struct slice slice, size_t used, int class)
{
	/* As in Redis, overflow and underflow to zero are errors, and a subnormal is not. */
	if (errno == ERANGE && (class == FP_INFINITE || class == FP_ZERO))
		return false;
	return used && used == slice.len && !isspace((unsigned char)slice.data[0]) &&
	       class != FP_NAN;
}

bool parse_long_double(struct slice slice, long double *out)
{
	char text[FLOAT_TEXT_BYTES], *end;

	if (!copy_text(text, slice))
		return false;
	*out = strtold(text, &end);
	return was_number(slice, end - text, fpclassify(*out));
}

bool parse_double(struct slice slice, double *out)
{
	char text[FLOAT_TEXT_BYTES], *end;
	int64_t integer;

	/* Most scores are whole numbers, and strtod() is slow. */
	if (slice_to_int(slice, &integer)) {
		*out = (double)integer;
		return true;
	}
	if (!copy_text(text, slice))
		return false;
	*out = strtod(text, &end);
	return was_number(slice, end - text, fpclassify(*out));
}

bool parse_double_loosely(struct slice slice, double *out)
{
	char text[FLOAT_TEXT_BYTES], *end;

	if (!copy_text(text, slice))
		return false;
	*out = strtod(text, &end);
	return !*end && !isnan(*out);
}

bool call_fail_float(struct call *call)
{
	return call_fail(call, "ERR value is not a valid float");
}

/* Writes @number as Redis does: up to 17 decimals, with no exponent, trailing zero or "-0". */
static struct slice format_long_double(char text[FLOAT_TEXT_BYTES], long double number)
{
	size_t len = snprintf(text, FLOAT_TEXT_BYTES, "%.17Lf", number);

	while (text[len - 1] == '0')
		len--;
	if (text[len - 1] == '.')
		len--;
	if (len == 2 && text[0] == '-' && text[1] == '0')
		return slice_of("0");
	return (struct slice){ text, len };
}

bool call_format_sum(struct call *call, long double sum, char text[FLOAT_TEXT_BYTES],
		     struct slice *out)
{
	if (!isfinite(sum))
		return call_fail(call, "ERR increment would produce NaN or Infinity");
	*out = format_long_double(text, sum);
	return true;
}
