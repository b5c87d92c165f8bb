// SPDX-License-Identifier: GPL-2.0-only
/* Counters: the INCR and DECR families, INCRBYEX and INCRBYFLOAT. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands/deadline.h"
#include "commands/transactions/snapshot.h"
#include "handlers.h"

static struct kvcache_op *add_increment(struct call *call, int64_t increment)
{
	struct kvcache_op *op = call_add(call, KVCACHE_OP_INCR, 1);

	op->number = increment;
	return op;
}

void compile_incr(struct call *call)
{
	add_increment(call, 1);
}

void compile_decr(struct call *call)
{
	add_increment(call, -1);
}

void compile_incrby(struct call *call)
{
	int64_t increment;

	if (call_int(call, 2, &increment))
		add_increment(call, increment);
}

void compile_decrby(struct call *call)
{
	int64_t decrement;

	if (!call_int(call, 2, &decrement))
		return;
	if (decrement == INT64_MIN)
		call_fail(call, "ERR decrement would overflow");
	else
		add_increment(call, -decrement);
}

void compile_incrbyex(struct call *call)
{
	enum time_unit unit = time_unit_of(call->argv[3]);
	int64_t increment;

	if (!unit)
		call_fail_syntax(call);
	else if (call_int(call, 2, &increment))
		deadline_parse_positive(call, 4, unit, add_increment(call, increment));
}

static bool parse_float(struct slice slice, long double *out)
{
	char text[SNAPSHOT_TEXT_BYTES], *end;

	if (!slice.len || slice.len >= sizeof(text) || isspace((unsigned char)slice.data[0]))
		return false;
	memcpy(text, slice.data, slice.len);
	text[slice.len] = '\0';
	errno = 0;
	*out = strtold(text, &end);
	/* As in Redis, overflow and underflow to zero are errors, and a subnormal is not. */
	if (errno == ERANGE && (isinf(*out) || *out == 0))
		return false;
	return end == text + slice.len && !isnan(*out);
}

/* Writes @number as Redis does: up to 17 decimals, with no exponent, trailing zero or "-0". */
static void store_float(struct snapshot *snapshot, long double number)
{
	char *text = snapshot->text;
	size_t len = snprintf(text, sizeof(snapshot->text), "%.17Lf", number);

	while (text[len - 1] == '0')
		len--;
	if (text[len - 1] == '.')
		len--;
	if (len == 2 && text[0] == '-' && text[1] == '0')
		text[--len - 1] = '0';
	snapshot->len = len;
}

static bool add_float(struct call *call, struct snapshot *snapshot)
{
	long double sum = 0, increment;
	struct slice old = { snapshot->text, snapshot->len };

	if ((snapshot->found && !parse_float(old, &sum)) || !parse_float(call->argv[2], &increment))
		return call_fail(call, "ERR value is not a valid float");
	sum += increment;
	if (!isfinite(sum))
		return call_fail(call, "ERR increment would produce NaN or Infinity");
	store_float(snapshot, sum);
	return true;
}

void compile_incrbyfloat(struct call *call)
{
	struct snapshot *snapshot = call->snapshot;
	struct kvcache_op *op;

	if (!call_key_fits(call, 1))
		return;
	snapshot_advance(call);
	if (!add_float(call, snapshot))
		return;
	op = call_add(call, KVCACHE_OP_SET, 1);
	op->flags = KVCACHE_F_KEEP_TTL;
	op->value = kvcache_ptr(snapshot->text);
	op->value_len = snapshot->len;
}

void render_incrbyfloat(struct call *call)
{
	reply_bulk(call->reply, (struct slice){ call->snapshot->text, call->snapshot->len });
}
