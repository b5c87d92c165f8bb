// SPDX-License-Identifier: GPL-2.0-only
/* Fields that are counters: HINCRBY and HINCRBYFLOAT. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "commands/floats.h"
#include "handlers.h"
#include "resp/number.h"

/* An absent field counts as 0. */
static struct slice read_counter(struct call *call, struct collection *hash)
{
	struct element field;

	return collection_find(hash, call->argv[2], &field) ? field.value : slice_of("0");
}

static void write_counter(struct call *call, struct collection *hash, struct slice value)
{
	collection_put(hash, &(struct element){ .member = call->argv[2], .value = value });
}

void use_hincrby(struct call *call)
{
	char text[sizeof("-9223372036854775808")];
	struct collection *hash;
	int64_t increment, sum;

	if (!call_int(call, 3, &increment))
		return;
	hash = call_open(call, 1);
	if (!slice_to_int(read_counter(call, hash), &sum)) {
		call_fail(call, "ERR hash value is not an integer");
	} else if (__builtin_add_overflow(sum, increment, &sum)) {
		call_fail_errno(call, -EOVERFLOW);
	} else {
		snprintf(text, sizeof(text), "%" PRId64, sum);
		write_counter(call, hash, slice_of(text));
		reply_integer(call->reply, sum);
	}
}

static void add_float(struct call *call, long double increment)
{
	long double old;
	struct collection *hash = call_open(call, 1);
	char text[FLOAT_TEXT_BYTES];
	struct slice value;

	if (!parse_long_double(read_counter(call, hash), &old)) {
		call_fail(call, "ERR hash value is not a float");
	} else if (call_format_sum(call, old + increment, text, &value)) {
		write_counter(call, hash, value);
		reply_bulk(call->reply, value);
	}
}

void use_hincrbyfloat(struct call *call)
{
	long double increment;

	if (!parse_long_double(call->argv[3], &increment))
		call_fail_float(call);
	else if (isinf(increment))
		call_fail(call, "ERR value is NaN or Infinity");
	else
		add_float(call, increment);
}
