// SPDX-License-Identifier: GPL-2.0-only
/* Counters: the INCR and DECR families, INCRBYEX and INCRBYFLOAT. */
#include <errno.h>

#include "commands/deadline.h"
#include "commands/floats.h"
#include "commands/op.h"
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

/* Reads the key's number, which is 0 if it is absent, and adds the increment. */
static bool read_sum(struct call *call, long double *sum)
{
	long double increment;
	struct kvcache_op get = { .opcode = KVCACHE_OP_GET, .flags = KVCACHE_F_PEEK };
	struct kvcache_result result = { 0 };
	char text[FLOAT_TEXT_BYTES];
	int err = run_on_key(call->cache, get, call->argv[1], &result, text, sizeof(text));
	struct slice old = { text, result.data_len };

	/* A value that does not fit is no number. */
	if (err && err != -ENOBUFS)
		return call_fail_errno(call, err);
	if (err || !parse_long_double(result.flags & KVCACHE_R_FOUND ? old : slice_of("0"), sum) ||
	    !parse_long_double(call->argv[2], &increment))
		return call_fail_float(call);
	*sum += increment;
	return true;
}

/* The kernel has no floating point, so the sum is worked out here. */
void run_incrbyfloat(struct call *call)
{
	long double sum = 0;
	struct kvcache_op set = { .opcode = KVCACHE_OP_SET, .flags = KVCACHE_F_KEEP_TTL };
	struct kvcache_result result = { 0 };
	char text[FLOAT_TEXT_BYTES];
	struct slice value;
	int err;

	if (!read_sum(call, &sum) || !call_format_sum(call, sum, text, &value))
		return;
	set.value = kvcache_ptr(value.data);
	set.value_len = value.len;
	err = run_on_key(call->cache, set, call->argv[1], &result, NULL, 0);
	if (err)
		call_fail_errno(call, err);
	else
		reply_bulk(call->reply, value);
}
