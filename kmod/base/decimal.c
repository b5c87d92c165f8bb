// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/limits.h>
#include <linux/overflow.h>

#include "base/decimal.h"

int kvc_parse_digits(const char *text, size_t len, u64 *number)
{
	u64 sum = 0;

	for (size_t i = 0; i < len; i++)
		if (!isdigit(text[i]) || check_mul_overflow(sum, 10ULL, &sum) ||
		    check_add_overflow(sum, (u64)(text[i] - '0'), &sum))
			return -EDOM;
	*number = sum;
	return len ? 0 : -EDOM;
}

/* Accepts only what "%lld" prints, and fails with EDOM otherwise. */
int kvc_parse_decimal(const char *text, size_t len, s64 *number)
{
	bool negative = len && text[0] == '-';
	u64 magnitude;

	if (kvc_parse_digits(text + negative, len - negative, &magnitude))
		return -EDOM;
	if ((text[negative] == '0' && len > 1) || magnitude > (u64)S64_MAX + negative)
		return -EDOM;
	*number = negative ? -magnitude : magnitude;
	return 0;
}

/* Prints as "%lld" does, but faster, at the end of @text. Returns where the number starts. */
const char *kvc_format_decimal(char text[KVC_DECIMAL_MAX], s64 number)
{
	u64 magnitude = number < 0 ? -(u64)number : number;
	char *start = text + KVC_DECIMAL_MAX;

	do {
		*--start = '0' + magnitude % 10;
		magnitude /= 10;
	} while (magnitude);
	if (number < 0)
		*--start = '-';
	return start;
}
