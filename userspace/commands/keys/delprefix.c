// SPDX-License-Identifier: GPL-2.0-only
/*
 * DELPREFIX. It is one long system call, so a nonblocking service makes it on another
 * thread. A service has one such thread at a time, and other sessions wait their turn.
 * In a transaction it cannot wait, and holds up the service as KEYS does.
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
	struct delprefix_job *job = context;

	job->err = kvcache_delprefix(job->cache, job->prefix, job->prefix_len,
				     &job->deleted);
	return NULL;
}

static int start_job(struct delprefix_job *job, const struct call *call)
{
	int err;

	job->session_id = call->session->id;
	job->cache = call->session->cache;
	job->prefix_len = call->argv[1].len;
	memcpy(job->prefix, call->argv[1].data, job->prefix_len);
	err = pthread_create(&job->thread, NULL, delete_keys, job);
	job->running = !err;
	if (err)
		job->session_id = 0;
	return -err;
}

/*
 * The request is retried until it has a reply. Each time, this collects the result of the
 * session's own job, or starts that job if the thread is free, or else waits.
 */
static void delete_on_thread(struct call *call)
{
	struct delprefix_job *job = &call->session->service->delprefix;

	if (job->running)
		job->running = pthread_tryjoin_np(job->thread, NULL);
	if (!job->running && job->session_id == call->session->id) {
		job->session_id = 0;
		reply_deleted(call, job->err, job->deleted);
		return;
	}
	if (!job->running && !job->session_id) {
		int err = start_job(job, call);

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

	/* An empty prefix most often comes from a variable that was never set. */
	if (!prefix.len) {
		call_fail(call, "ERR the prefix is empty: use FLUSHDB to delete every key");
	} else if (prefix.len > KVCACHE_KEY_MAX) {
		call_fail(call, "ERR prefix is longer than %d bytes", KVCACHE_KEY_MAX);
	} else if (call->session->service->config.nonblocking &&
		   call->cache == call->session->cache) {
		delete_on_thread(call);
	} else {
		err = kvcache_delprefix(call->cache, prefix.data, prefix.len, &deleted);
		reply_deleted(call, err, deleted);
	}
}

void delprefix_abandon(struct delprefix_job *job, const struct session *session)
{
	if (job->session_id == session->id)
		job->session_id = 0;
}

void delprefix_join(struct delprefix_job *job)
{
	if (job->running)
		pthread_join(job->thread, NULL);
}
