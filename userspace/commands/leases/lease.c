// SPDX-License-Identifier: GPL-2.0-only
/*
 * GETLEASE, FILL and UNLEASE.
 *
 * The kernel identifies a lease's holder by its thread and file descriptor. The gateway's
 * sessions all share one thread, so each takes its leases on a descriptor of its own.
 * When the session ends, closing that descriptor passes its leases to the next waiters.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands/deadline.h"
#include "handlers.h"

#define VALUE_INITIAL_BYTES	(64 << 10)

struct lease_options {
	uint32_t wait_ms;
	uint32_t hold_ms;
};

static int open_own_handle(struct session *session, struct kvcache **out)
{
	int fd = kvcache_fd(session->cache);
	char path[32];

	if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDWR)
		return -EBADF;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return kvcache_open(out, path, O_RDWR);
}

/*
 * Returns the handle that this session takes leases on, or NULL after failing the call. A
 * blocking service has only one session, which can use the shared handle.
 */
static struct kvcache *lease_handle(struct call *call)
{
	struct session *session = call->session;
	struct kvcache **handle;
	int err;

	if (!session->service->config.nonblocking)
		return session->cache;
	if (!session->lease_handles)
		session->lease_handles = calloc(session->service->config.database_count,
						sizeof(struct kvcache *));
	if (!session->lease_handles) {
		call_fail_errno(call, -ENOMEM);
		return NULL;
	}
	handle = &session->lease_handles[session->database];
	err = *handle ? 0 : open_own_handle(session, handle);
	if (err == -EBADF)
		call_fail_errno(call, err);
	else if (err)
		call_fail(call, "ERR cannot open the cache for a lease: %s", strerror(-err));
	return *handle;
}

void leases_release(struct session *session)
{
	if (!session->lease_handles)
		return;
	for (size_t i = 0; i < session->service->config.database_count; i++)
		kvcache_close(session->lease_handles[i]);
	free(session->lease_handles);
	session->lease_handles = NULL;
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

/* As kvcache_lease(). A value lands in plan->values, which is free as no batch is running. */
static ssize_t get_or_lease(struct call *call, struct kvcache *cache, struct lease_options options,
			    uint64_t *token)
{
	struct buffer *value = &call->plan->values;
	ssize_t len = VALUE_INITIAL_BYTES;

	if (call->session->service->config.nonblocking)
		options.wait_ms = 0;
	do {
		if (!buffer_reserve(value, len))
			return -ENOMEM;
		len = kvcache_lease(cache, call->argv[1].data, call->argv[1].len, value->data,
				    value->size, options.wait_ms, options.hold_ms, token);
	} while (len > (ssize_t)value->size);
	/* -EDEADLK means that another session on this thread holds the lease: wait as usual. */
	return len == -EDEADLK ? -ETIMEDOUT : len;
}

void run_getlease(struct call *call)
{
	struct lease_options options = { .wait_ms = UINT32_MAX };
	struct kvcache *cache;
	uint64_t token = 0;
	ssize_t len;

	if (!call_key_fits(call, 1) || !parse_lease_options(call, &options))
		return;
	cache = lease_handle(call);
	if (!cache)
		return;
	len = get_or_lease(call, cache, options, &token);
	if (len >= 0) {
		reply_array(call->reply, 2);
		if (token)
			reply_null(call->reply);
		else
			reply_bulk(call->reply, (struct slice){ call->plan->values.data, len });
		reply_decimal(call->reply, token);
	} else if (len != -ETIMEDOUT) {
		call_fail_errno(call, (int)len);
	} else if (call->session->service->config.nonblocking &&
		   call_waited_ms(call) < options.wait_ms) {
		call_retry_later(call);
	} else {
		call_fail(call,
			  "TIMEOUT another client holds the lease and has not filled the key");
	}
}

/* Replies 1 if the caller still held the lease, and 0 if it had lost it. */
static void reply_ended(struct call *call, int err)
{
	if (err && err != -ESTALE)
		call_fail_errno(call, err);
	else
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
	struct kvcache *cache;
	uint64_t token;

	if (!call_uint(call, 2, &token) || !parse_fill_ttl(call, &ttl))
		return;
	cache = lease_handle(call);
	if (cache)
		reply_ended(call, token ? kvcache_fill(cache, key.data, key.len, value.data,
						       value.len, ttl.time_ms, token) : -ESTALE);
}

void run_unlease(struct call *call)
{
	struct slice key = call->argv[1];
	struct kvcache *cache;
	uint64_t token;

	if (!call_uint(call, 2, &token))
		return;
	cache = lease_handle(call);
	if (cache)
		reply_ended(call, token ? kvcache_unlease(cache, key.data, key.len, token) :
					  -ESTALE);
}
