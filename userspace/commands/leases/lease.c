// SPDX-License-Identifier: GPL-2.0-only
/*
 * GETLEASE, FILL and UNLEASE.
 *
 * A blocking service sleeps in the kernel while another client holds the lease. A nonblocking one
 * leaves a wait in the database's queue instead. It runs the GETLEASE again when that wait is
 * over, or when the time that the client allowed is up.
 */
#include <errno.h>

#include "commands/deadline.h"
#include "handlers.h"

#define VALUE_INITIAL_BYTES	(64 << 10)

struct lease_options {
	uint32_t wait_ms;
	uint32_t hold_ms;
};

void session_set_wait_id(struct session *session, uint64_t id)
{
	session->wait_id = id;
}

void session_input_closed(struct session *session)
{
	if (session->wait_is_queued)
		held_give_up_all(&session->leases);
}

static int wait_queue(const struct session *session)
{
	return session->service->config.wait_queues[session->database];
}

/* No other request runs while one waits, so the session is still in the wait's database. */
static void cancel_wait(struct session *session)
{
	if (session->wait_is_queued)
		kvcache_cancel_wait(session->cache, wait_queue(session), session->wait_id);
	session->wait_is_queued = false;
}

void leases_release(struct session *session)
{
	cancel_wait(session);
	held_give_up_all(&session->leases);
}

static bool parse_lease_options(struct call *call, struct lease_options *options)
{
	for (size_t i = 2; i < call->argc; i += 2) {
		bool hold = slice_is(call->argv[i], "hold");
		int64_t time_ms;

		if (i + 1 == call->argc || !(hold || slice_is(call->argv[i], "wait")))
			return call_fail_syntax(call);
		if (!call_int(call, i + 1, &time_ms))
			return false;
		if (time_ms < hold || time_ms > UINT32_MAX)
			return call_fail(call, "ERR %s must be between %d and %u milliseconds",
					 hold ? "HOLD" : "WAIT", hold, UINT32_MAX);
		*(hold ? &options->hold_ms : &options->wait_ms) = time_ms;
	}
	return true;
}

/* As kvcache_lease(), or as kvcache_lease_async() if the service must not sleep. */
static ssize_t ask(struct session *session, struct slice key, struct buffer *value,
		   struct lease_options options, uint64_t *token)
{
	if (!session->service->config.nonblocking || !options.wait_ms)
		return kvcache_lease(session->cache, key.data, key.len, value->data, value->size,
				     options.wait_ms, options.hold_ms, token);
	return kvcache_lease_async(session->cache, key.data, key.len, value->data, value->size,
				   wait_queue(session), session->wait_id, options.hold_ms, token);
}

/* As ask(). A value lands in plan->values, which is free as no batch is running. */
static ssize_t get_or_lease(struct call *call, struct lease_options options, uint64_t *token)
{
	struct buffer *value = &call->plan->values;
	struct session *session = call->session;
	struct slice key = call->argv[1];
	ssize_t len = VALUE_INITIAL_BYTES;
	int err;

	plan_reset(call->plan);
	err = held_token(&session->leases, session->cache, key, token);
	if (err || *token)
		return err;
	do {
		if (!buffer_reserve(value, len))
			return -ENOMEM;
		len = ask(session, key, value, options, token);
	} while (len > (ssize_t)value->size);
	if (*token && !held_add(&session->leases, session->cache, key, *token)) {
		kvcache_unlease(session->cache, key.data, key.len, *token);
		return -ENOMEM;
	}
	return len;
}

/* In a module that has no wait queues, all the sessions of a thread would share each token. */
static bool module_is_recent(struct call *call)
{
	return call_has_feature(call, KVCACHE_FEATURE_WAIT_QUEUES) ||
	       call_fail(call, "ERR the module is older than this program: load the new one");
}

void run_getlease(struct call *call)
{
	struct lease_options options = { .wait_ms = UINT32_MAX };
	int64_t waited_ms = call_waited_ms(call);
	uint64_t token;
	ssize_t len;

	if (!call_key_fits(call, 1) || !parse_lease_options(call, &options) ||
	    !module_is_recent(call))
		return;
	options.wait_ms = waited_ms < options.wait_ms ? options.wait_ms - waited_ms : 0;
	cancel_wait(call->session);
	len = get_or_lease(call, options, &token);
	if (len >= 0) {
		reply_array(call->reply, 2);
		if (token)
			reply_null(call->reply);
		else
			reply_bulk(call->reply, (struct slice){ call->plan->values.data, len });
		reply_decimal(call->reply, token);
	} else if (len == -EINPROGRESS) {
		call->session->wait_is_queued = true;
		call_retry_after(call, options.wait_ms);
	} else if (len == -ETIMEDOUT) {
		call_fail(call,
			  "TIMEOUT another client holds the lease and has not filled the key");
	} else {
		call_fail_errno(call, (int)len);
	}
}

/* Replies 1 if the lease still stood, and 0 if it was lost. */
static void reply_ended(struct call *call, uint64_t token, int err)
{
	if (err && err != -ESTALE) {
		call_fail_errno(call, err);
		return;
	}
	held_forget(&call->session->leases, call->session->cache, call->argv[1], token);
	reply_integer(call->reply, !err);
}

static bool parse_fill_ttl(struct call *call, struct kvcache_op *ttl)
{
	enum time_unit unit;

	if (call->argc == 4)
		return true;
	unit = time_unit_of(call->argv[4]);
	if (call->argc != 6 || (unit != TIME_EX && unit != TIME_PX))
		return call_fail_syntax(call);
	return deadline_parse_positive(call, 5, unit, ttl);
}

void run_fill(struct call *call)
{
	struct slice key = call->argv[1], value = call->argv[3];
	struct kvcache_op ttl = { 0 };
	uint64_t token;

	if (call_uint(call, 2, &token) && parse_fill_ttl(call, &ttl))
		reply_ended(call, token, kvcache_fill(call->session->cache, key.data, key.len,
						      value.data, value.len, ttl.time_ms, token));
}

void run_unlease(struct call *call)
{
	struct slice key = call->argv[1];
	uint64_t token;

	if (call_uint(call, 2, &token))
		reply_ended(call, token,
			    kvcache_unlease(call->session->cache, key.data, key.len, token));
}
