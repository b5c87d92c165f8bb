// SPDX-License-Identifier: GPL-2.0-only
/*
 * DELPREFIX. It is one long system call, so a service that must not sleep makes
 * it on another thread. There is one such thread, and sessions take turns.
 */
#include "handlers.h"

static void reply_deleted(struct call *call, int err, uint64_t deleted)
{
	if (err)
		call_fail_errno(call, err);
	else
		reply_integer(call->reply, (int64_t)deleted);
}

static void *delete_keys(void *context)
{
	struct deletion *deletion = context;

	deletion->err = kvcache_delprefix(deletion->cache, deletion->prefix, deletion->prefix_len,
					  &deletion->deleted);
	return NULL;
}

static int start(struct deletion *deletion, const struct call *call)
{
	int err;

	deletion->session_id = call->session->id;
	deletion->cache = call->session->cache;
	deletion->prefix_len = call->argv[1].len;
	memcpy(deletion->prefix, call->argv[1].data, deletion->prefix_len);
	err = pthread_create(&deletion->thread, NULL, delete_keys, deletion);
	deletion->running = !err;
	if (err)
		deletion->session_id = 0;
	return -err;
}

static void delete_on_thread(struct call *call)
{
	struct deletion *deletion = &call->session->service->deletion;

	if (deletion->running)
		deletion->running = pthread_tryjoin_np(deletion->thread, NULL);
	if (!deletion->running && deletion->session_id == call->session->id) {
		deletion->session_id = 0;
		reply_deleted(call, deletion->err, deletion->deleted);
		return;
	}
	if (!deletion->running && !deletion->session_id) {
		int err = start(deletion, call);

		if (err) {
			call_fail(call,
				  "ERR cannot start a thread for DELPREFIX: %s", strerror(-err));
			return;
		}
	}
	call_retry_later(call);
}

void run_delprefix(struct call *call)
{
	struct slice prefix = call->argv[1];
	uint64_t deleted = 0;
	int err;

	/* An empty one is most often a variable that was never set. */
	if (!prefix.len) {
		call_fail(call, "ERR the prefix is empty: use FLUSHDB to delete every key");
	} else if (prefix.len > KVCACHE_KEY_MAX) {
		call_fail(call, "ERR prefix is longer than %d bytes", KVCACHE_KEY_MAX);
	} else if (call->session->service->config.never_sleep) {
		delete_on_thread(call);
	} else {
		err = kvcache_delprefix(call->session->cache, prefix.data, prefix.len, &deleted);
		reply_deleted(call, err, deleted);
	}
}

void deletion_abandon(struct deletion *deletion, const struct session *session)
{
	if (deletion->session_id == session->id)
		deletion->session_id = 0;
}

void deletion_finish(struct deletion *deletion)
{
	if (deletion->running)
		pthread_join(deletion->thread, NULL);
}
