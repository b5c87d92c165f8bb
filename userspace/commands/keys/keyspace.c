// SPDX-License-Identifier: GPL-2.0-only
/*
 * Commands on keys, whatever their values: DEL, EXISTS, RENAME, COPY, FLUSHDB, OBJECT and
 * the like.
 */
#include <errno.h>

#include "commands/connection/handlers.h"
#include "commands/render.h"
#include "handlers.h"

#define NO_KEY	((struct slice){ 0 })

static void add_on_every_key(struct call *call, enum kvcache_opcode opcode, uint32_t flags)
{
	for (size_t i = 1; i < call->argc; i++)
		call_add(call, opcode, i)->flags = flags;
}

void compile_stat(struct call *call)
{
	add_on_every_key(call, KVCACHE_OP_STAT, 0);
}

void compile_touch(struct call *call)
{
	add_on_every_key(call, KVCACHE_OP_STAT, KVCACHE_F_TOUCH);
}

void compile_del(struct call *call)
{
	add_on_every_key(call, KVCACHE_OP_DEL, 0);
}

static void add_delete_if_equal(struct call *call)
{
	struct kvcache_op *op = call_add(call, KVCACHE_OP_DEL, 1);

	op->flags = KVCACHE_F_IF_EQUAL;
	call_set_operand(call, op, 3);
}

static void add_delete_if_version(struct call *call)
{
	struct kvcache_op *op = call_add(call, KVCACHE_OP_DEL, 1);
	uint64_t version = 0;

	call_uint(call, 3, &version);
	op->flags = KVCACHE_F_IF_VERSION;
	op->version = version;
}

void compile_delex(struct call *call)
{
	if (call->argc == 2)
		compile_del(call);
	else if (call->argc != 4)
		call_fail_arity(call);
	else if (slice_is(call->argv[2], "ifeq"))
		add_delete_if_equal(call);
	else if (slice_is(call->argv[2], "ifversion"))
		add_delete_if_version(call);
	else
		call_fail(call, "ERR Invalid condition. Use IFEQ or IFVERSION");
}

void render_delex(struct call *call)
{
	if (call_results(call)->status == -EPROTOTYPE)
		call_fail(call, "ERR Key should be of string type if conditions are specified");
	else
		reply_integer(call->reply, call_found(call) && call_applied(call));
}

const char *type_name(const struct kvcache_result *result)
{
	static const char * const names[KVCACHE_TYPE_MAX + 1] = {
		[KVCACHE_TYPE_STRING] = "string", [KVCACHE_TYPE_HASH] = "hash",
		[KVCACHE_TYPE_SET] = "set", [KVCACHE_TYPE_ZSET] = "zset",
		[KVCACHE_TYPE_LIST] = "list",
	};

	if (!(result->flags & KVCACHE_R_FOUND))
		return "none";
	return names[kvcache_result_type(result)] ?: "unknown";
}

void render_type(struct call *call)
{
	reply_status(call->reply, type_name(call_results(call)));
}

static void add_transfer(struct call *call, enum kvcache_opcode opcode, uint32_t flags)
{
	struct kvcache_op *op = call_add(call, opcode, 1);

	op->flags = flags;
	if (call_key_fits(call, 2))
		call_set_operand(call, op, 2);
}

void compile_rename(struct call *call)
{
	add_transfer(call, KVCACHE_OP_RENAME, 0);
}

void compile_renamenx(struct call *call)
{
	add_transfer(call, KVCACHE_OP_RENAME, KVCACHE_F_NX);
}

static bool source_found(struct call *call)
{
	return call_found(call) || call_fail(call, "ERR no such key");
}

void render_rename(struct call *call)
{
	if (source_found(call))
		render_ok(call);
}

void render_renamenx(struct call *call)
{
	if (source_found(call))
		render_applied(call);
}

void compile_copy(struct call *call)
{
	size_t database = call->session->database;
	uint32_t flags = KVCACHE_F_NX;

	for (size_t i = 3; i < call->argc && !call->failed; i++) {
		if (slice_is(call->argv[i], "replace"))
			flags = 0;
		else if (slice_is(call->argv[i], "db") && i + 1 < call->argc)
			call_database(call, ++i, &database);
		else
			call_fail_syntax(call);
	}
	if (database != call->session->database)
		call_fail(call,
			  "ERR COPY cannot reach another database: each is a cache of its own");
	if (slice_equal(call->argv[1], call->argv[2]))
		call_fail(call, "ERR source and destination objects are the same");
	add_transfer(call, KVCACHE_OP_COPY, flags);
}

void compile_randomkey(struct call *call)
{
	plan_add(call->plan, KVCACHE_OP_RANDOMKEY, NO_KEY);
}

void compile_dbsize(struct call *call)
{
	plan_add(call->plan, KVCACHE_OP_COUNT, NO_KEY);
}

void compile_flush(struct call *call)
{
	bool async = call->argc == 2 && slice_is(call->argv[1], "async");

	if (call->argc == 1 || async || (call->argc == 2 && slice_is(call->argv[1], "sync")))
		plan_add(call->plan, KVCACHE_OP_FLUSH, NO_KEY)->flags = async ? KVCACHE_F_ASYNC : 0;
	else
		call_fail_syntax(call);
}

/* The batch has flushed only the session's own database. This flushes the others. */
void render_flushall(struct call *call)
{
	const struct service_config *config = &call->session->service->config;
	int err = 0;

	for (size_t i = 0; i < config->database_count; i++)
		if (config->databases[i] && i != call->session->database)
			err = kvcache_flush(config->databases[i], call_op(call)->flags) ?: err;
	if (err)
		call_fail_errno(call, err);
	else
		render_ok(call);
}

void compile_freq(struct call *call)
{
	call_add(call, KVCACHE_OP_FREQ, 2);
}

void compile_idletime(struct call *call)
{
	call_add(call, KVCACHE_OP_IDLETIME, 2);
}

void render_idletime(struct call *call)
{
	if (call_found(call))
		reply_integer(call->reply, call_results(call)->number / 1000);
	else
		reply_null(call->reply);
}

/* MEMORY USAGE. SAMPLES is checked and ignored: the kernel knows a value's exact size. */
void compile_usage(struct call *call)
{
	for (size_t i = 3; i < call->argc; i += 2) {
		int64_t samples;

		if (!slice_is(call->argv[i], "samples") || i + 1 == call->argc ||
		    !call_int(call, i + 1, &samples) || samples < 0)
			call_fail_syntax(call);
	}
	call_add(call, KVCACHE_OP_USAGE, 2);
}
