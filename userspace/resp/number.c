// SPDX-License-Identifier: GPL-2.0-only
/* Reading numbers and sizes from text, and writing them for people. */
#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "number.h"

static inline bool parse_digits(struct slice slice, unsigned int base, uint64_t *out)
{
	uint64_t sum = 0;

	if (!slice.len)
		return false;
	for (size_t i = 0; i < slice.len; i++) {
		unsigned int digit = (unsigned char)slice.data[i] - '0';

		if (digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*out = sum;
	return true;
}

bool slice_to_uint(struct slice slice, uint64_t *out)
{
	if (!slice.len || (slice.data[0] == '0' && slice.len > 1))
		return false;
	return parse_digits(slice, 10, out);
}

bool slice_to_int(struct slice slice, int64_t *out)
{
	bool negative = slice.len && slice.data[0] == '-';
	uint64_t size;

	if (negative)
		slice = slice_from(slice, 1);
	if (!slice_to_uint(slice, &size) || size - negative > INT64_MAX)
		return false;
	*out = (int64_t)(negative ? 0 - size : size);
	return true;
}

bool slice_to_padded_uint(struct slice slice, uint64_t *out)
{
	return parse_digits(slice, 10, out);
}

bool slice_to_bytes(struct slice slice, uint64_t *out)
{
	static const struct {
		const char *name;
		uint64_t bytes;
	} units[] = {
		{ "", 1 }, { "b", 1 }, { "k", 1000 }, { "kb", 1 << 10 }, { "m", 1000000 },
		{ "mb", 1 << 20 }, { "g", 1000000000 }, { "gb", 1 << 30 }, { 0 }
	};
	struct slice digits = { slice.data, 0 };

	while (digits.len < slice.len && isdigit((unsigned char)slice.data[digits.len]))
		digits.len++;
	for (size_t i = 0; units[i].name; i++)
		if (slice_is(slice_from(slice, digits.len), units[i].name))
			return slice_to_uint(digits, out) &&
			       !__builtin_mul_overflow(*out, units[i].bytes, out);
	return false;
}

bool slice_to_mode(struct slice slice, mode_t *out)
{
	uint64_t mode;

	if (!parse_digits(slice, 8, &mode) || mode > 0777)
		return false;
	*out = mode;
	return true;
}

/*
 * Writes the fewest digits that read back as @number, which is positive and finite. Returns the
 * power of ten of the first.
 */
static int shortest_digits(char digits[DOUBLE_TEXT_BYTES], double number)
{
	int count = isnormal(number) ? DBL_DIG : 1, power;
	char text[DOUBLE_TEXT_BYTES];

	do
		snprintf(text, sizeof(text), "%#.*e", count - 1, number);
	while (strtod(text, NULL) != number && ++count <= DBL_DECIMAL_DIG);
	/* The text is such as "1.2500e+07". */
	power = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
	text[1] = text[0];
	while (text[count] == '0')
		count--;
	snprintf(digits, DOUBLE_TEXT_BYTES, "%.*s", count, text + 1);
	return power;
}

/* Uses an exponent where Redis does: to spare many zeroes, and for long fractions far from 1. */
static int put_shortest(char *text, size_t size, double number)
{
	static const char zeroes[] = "0000000";
	char digits[DOUBLE_TEXT_BYTES];
	int power = shortest_digits(digits, number), decimals = (int)strlen(digits) - 1 - power;

	if (decimals < -7 || (decimals >= 7 && abs(power) >= 4))
		return snprintf(text, size, "%c%s%se%+d", digits[0], digits[1] ? "." : "",
				digits + 1, power);
	if (decimals <= 0)
		return snprintf(text, size, "%s%.*s", digits, -decimals, zeroes);
	if (power < 0)
		return snprintf(text, size, "0.%.*s%s", -power - 1, zeroes, digits);
	return snprintf(text, size, "%.*s.%s", power + 1, digits, digits + power + 1);
}

struct slice format_double(char text[DOUBLE_TEXT_BYTES], double number)
{
	int64_t integer = double_to_int(number);
	int len = number < 0;

	text[0] = '-';
	if ((double)integer == number && fabs(number) <= 0x1p62)
		len = snprintf(text, DOUBLE_TEXT_BYTES, "%" PRId64, integer);
	else if (isfinite(number))
		len += put_shortest(text + len, DOUBLE_TEXT_BYTES - len, fabs(number));
	else
		len = snprintf(text, DOUBLE_TEXT_BYTES, "%f", number);
	return (struct slice){ text, len };
}

void format_number(char *out, size_t size, uint64_t number, const struct number_format *format)
{
	double figure = (double)number / format->step;
	const char *unit = format->units;

	if (number < format->exact_below) {
		snprintf(out, size, "%" PRIu64 "%s", number, format->exact_unit);
		return;
	}
	for (; figure >= format->next_unit_at && unit[1]; unit++)
		figure /= format->step;
	snprintf(out, size, "%.*f%c", format->decimals, figure, *unit);
}
