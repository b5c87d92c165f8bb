/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One use of a command, and what its handlers have to work with.
 *
 * A command on keys has two steps. @compile reads the arguments and adds
 * operations to the plan; it changes nothing, and may be run again. @render turns
 * their results into the reply, and runs only if none of them failed. Between the
 * two, the kernel runs the plan, which may hold a whole pipeline or transaction.
 * Any other command does all its work in @run.
 */
#ifndef COMMANDS_CALL_H
#define COMMANDS_CALL_H

#include "session.h"
#include "util.h"

struct snapshot;

struct call {
	struct session *session;
	struct plan *plan;
	const struct command *command;
	const struct slice *argv;
	size_t argc;
	struct reply *reply;
	bool failed;
	unsigned int first_op, op_count;
	size_t early_start, early_len;	/* its reply, if that is in the plan */
	struct snapshot *snapshot;	/* for COMMAND_SNAPSHOT */
};

/* An argument as "%.*s" takes it, cut short as Redis does in an error. */
#define QUOTED_MAX	128
static inline int quoted_len(struct slice arg)
{
	return arg.len < QUOTED_MAX ? (int)arg.len : QUOTED_MAX;
}

static inline void call_init(struct call *call, struct session *session,
			     const struct command *command, struct request request)
{
	call->session = session;
	call->plan = &session->service->plan;
	call->command = command;
	call->argv = request.argv;
	call->argc = request.argc;
	call->reply = &session->output;
	call->failed = false;
	call->op_count = 0;
	call->early_len = 0;
	call->snapshot = NULL;
}

/* Runs @step ahead of the batch, and keeps its operations or else its reply. */
void call_prepare(struct call *call, void (*step)(struct call *call));
/* Writes the reply of a prepared call, after the batch. */
void call_render(struct call *call);

/* These reply with an error, unless the call has done so, and return false. */
__attribute__((format(printf, 2, 3)))
bool call_fail(struct call *call, const char *format, ...);
bool call_fail_errno(struct call *call, int err);
bool call_fail_syntax(struct call *call);
bool call_fail_arity(struct call *call);

/* An error from the kernel or plan_run() as a reply's text, with its code. */
const char *errno_to_reply(int err);

/* These fail the call if the argument is bad. */
bool call_int(struct call *call, size_t index, int64_t *out);
bool call_uint(struct call *call, size_t index, uint64_t *out);
bool call_key_fits(struct call *call, size_t index);

/* Adds an operation on the key that is argument @index. */
struct kvcache_op *call_add(struct call *call, enum kvcache_opcode opcode, size_t index);
void call_set_value(struct call *call, struct kvcache_op *op, size_t index);
void call_set_operand(struct call *call, struct kvcache_op *op, size_t index);

static inline const struct kvcache_op *call_op(const struct call *call)
{
	return &call->plan->ops[call->first_op];
}

static inline const struct kvcache_result *call_results(const struct call *call)
{
	return &call->plan->results[call->first_op];
}

static inline bool call_found(const struct call *call)
{
	return call_results(call)->flags & KVCACHE_R_FOUND;
}

static inline bool call_applied(const struct call *call)
{
	return call_results(call)->flags & KVCACHE_R_APPLIED;
}

static inline struct slice call_data(const struct call *call, const struct kvcache_result *result)
{
	return (struct slice){ call->plan->values.data + result->data_offset, result->data_len };
}

/* How long this request has been waiting. */
int64_t call_waited_ms(const struct call *call);
/* In place of a reply: asks to be run again. See session_retry_ms(). */
void call_retry_later(struct call *call);

#endif
