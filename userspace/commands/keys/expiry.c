// SPDX-License-Identifier: GPL-2.0-only
/* Commands that read and change deadlines: the EXPIRE and TTL families, PERSIST and GETEX. */
#include "commands/deadline.h"
#include "commands/render.h"
#include "handlers.h"

static uint32_t condition_of(struct slice option)
{
	if (slice_is(option, "nx"))
		return KVCACHE_F_NX;
	if (slice_is(option, "xx"))
		return KVCACHE_F_XX;
	if (slice_is(option, "gt"))
		return KVCACHE_F_GT;
	return slice_is(option, "lt") ? KVCACHE_F_LT : 0;
}

static bool parse_conditions(struct call *call, struct kvcache_op *op)
{
	for (size_t i = 3; i < call->argc; i++) {
		uint32_t flag = condition_of(call->argv[i]);

		if (!flag)
			return call_fail(call, "ERR Unsupported option %.*s",
					 quoted_len(call->argv[i]), call->argv[i].data);
		op->flags |= flag;
	}
	if (op->flags & KVCACHE_F_NX && op->flags != KVCACHE_F_NX)
		return call_fail(call,
				 "ERR NX and XX, GT or LT options at the same time are not compatible");
	if (op->flags & KVCACHE_F_GT && op->flags & KVCACHE_F_LT)
		return call_fail(call, "ERR GT and LT options at the same time are not compatible");
	return true;
}

static void add_expire(struct call *call, enum time_unit unit)
{
	struct kvcache_op *op = call_add(call, KVCACHE_OP_EXPIRE, 1);

	if (parse_conditions(call, op))
		deadline_parse(call, 2, unit, op);
}

void compile_expire(struct call *call)
{
	add_expire(call, TIME_EX);
}

void compile_pexpire(struct call *call)
{
	add_expire(call, TIME_PX);
}

void compile_expireat(struct call *call)
{
	add_expire(call, TIME_EXAT);
}

void compile_pexpireat(struct call *call)
{
	add_expire(call, TIME_PXAT);
}

void compile_persist(struct call *call)
{
	call_add(call, KVCACHE_OP_EXPIRE, 1)->flags = KVCACHE_F_PERSIST;
}

/* GETEX takes one option, which may be repeated. */
static bool getex_options_agree(const struct call *call, enum time_unit unit)
{
	size_t i;

	for (i = 2; i < call->argc; i += unit ? 2 : 1)
		if (unit ? time_unit_of(call->argv[i]) != unit :
			   !slice_is(call->argv[i], "persist"))
			return false;
	return i == call->argc;
}

static bool parse_getex_deadline(struct call *call, struct kvcache_op *op)
{
	return deadline_parse_positive(call, call->argc - 1, time_unit_of(call->argv[2]), op);
}

/*
 * Redis reports a bad time in GETEX only if the key exists. So this parses it without
 * replying. If it is bad, the command compiles to a plain GET, and render_getex() reports
 * the error once it knows that the key was found.
 */
static bool getex_deadline_is_good(const struct call *call, struct kvcache_op *op)
{
	struct call silent = *call;

	/* call_fail() writes nothing for a call that has failed already. */
	silent.failed = true;
	return parse_getex_deadline(&silent, op);
}

void compile_getex(struct call *call)
{
	enum time_unit unit = call->argc > 2 ? time_unit_of(call->argv[2]) : TIME_NONE;
	struct kvcache_op *op = call_add(call, KVCACHE_OP_GET, 1);
	struct kvcache_op deadline = { 0 };

	if (!getex_options_agree(call, unit))
		call_fail_syntax(call);
	if (call->failed || call->argc == 2 || (unit && !getex_deadline_is_good(call, &deadline)))
		return;
	op->opcode = KVCACHE_OP_EXPIRE;
	op->flags = KVCACHE_F_GET | (unit ? deadline.flags : KVCACHE_F_PERSIST);
	op->time_ms = deadline.time_ms;
}

void render_getex(struct call *call)
{
	bool was_bad = call->argc > 2 && call_op(call)->opcode == KVCACHE_OP_GET;
	struct kvcache_op deadline = { 0 };

	if (!was_bad || !call_found(call) || parse_getex_deadline(call, &deadline))
		render_value(call);
}

/* Rounds to the nearest second. -1 (no deadline) and -2 (no key) pass through unchanged. */
static int64_t seconds_of(int64_t time_ms)
{
	return time_ms < 0 ? time_ms : (int64_t)(((uint64_t)time_ms + 500) / 1000);
}

void render_ttl(struct call *call)
{
	reply_integer(call->reply, seconds_of(call_results(call)->ttl_ms));
}

void render_pttl(struct call *call)
{
	reply_integer(call->reply, call_results(call)->ttl_ms);
}

void render_expiretime(struct call *call)
{
	reply_integer(call->reply, seconds_of(call_results(call)->expire_at_ms));
}

void render_pexpiretime(struct call *call)
{
	reply_integer(call->reply, call_results(call)->expire_at_ms);
}
