// SPDX-License-Identifier: GPL-2.0-only
#include "ops/put.h"
#include "ops/rehearsal.h"
#include "ops/step.h"
#include "reclaim/permit.h"
#include "txn/commit.h"

/* Runs each operation once, in the step's transaction. */
static __always_inline int run_steps(struct kvc_request *request, struct kvc_step *step)
{
	int err = 0;

	for (u32 i = 0; i < request->count && !err; i++) {
		const struct kvc_op *op = &request->ops[i];

		if (i + 1 < request->count && kvc_step_pause())
			return -EINTR;
		err = kvc_step_begin(step, op) ?: op->type->run(step);
		err = kvc_step_end(step, request, i, err);
	}
	return err;
}

static bool only_reads(const struct kvc_request *request)
{
	for (u32 i = 0; i < request->count; i++)
		if (request->ops[i].type->access & KVC_WRITES)
			return false;
	return true;
}

/* Call when an attempt has failed with EAGAIN. Returns 0 if the request is to try again. */
static noinline int prepare_again(struct kvcache *cache, const struct kvc_request *request,
				  struct kvc_retry *retry, struct kvc_permit *permit)
{
	if (permit->postponed) {
		int err = 0;

		if (kvc_permit_needs_rehearsal(permit))
			err = kvc_rehearse(cache, permit, NULL, request->ops, request->count);
		if (err != -EAGAIN)
			return err ?: kvc_permit_resume(cache, permit);
	}
	/* Another writer has changed a key, so the next attempt may need other amounts. */
	kvc_rehearsal_forget(permit);
	*permit = (struct kvc_permit){
		.ticket = permit->ticket, .several = permit->several, .evicted = permit->evicted,
	};
	return kvc_retry_count_conflict(retry) ?:
	       kvc_retry_prepare(&cache->turn, retry, only_reads(request));
}

static noinline int run_transactions(struct kvcache *cache, struct kvc_request *request,
				     struct kvc_permit *permit)
{
	struct kvc_output *output = request->output;
	u64 output_start = output->used;
	struct kvc_retry retry = {};
	struct kvc_step step;
	struct kvc_txn txn;
	int err = permit->postponed ? kvc_permit_resume(cache, permit) : 0;

	while (!err) {
		step = (struct kvc_step){ &txn, .output = output, .result = &request->result };
		output->used = output_start;
		kvc_txn_start(&txn, cache, permit);
		err = run_steps(request, &step);
		if (!err && output->used > output->len)
			err = -ENOBUFS;
		err = err ?: kvc_commit(&txn, &retry);
		kvc_txn_finish(&txn);
		if (likely(err != -EAGAIN))
			break;
		err = prepare_again(cache, request, &retry, permit);
	}
	kvc_rehearsal_forget(permit);
	kvc_permit_end(cache, permit);
	kvc_retry_done(&cache->turn, &retry);
	if (!err && step.frees_now)
		kvc_cleanup_now(cache);
	return err;
}

/* After an error no operation has taken effect, whatever the results say. */
int kvc_request_run(struct kvcache *cache, struct kvc_request *request)
{
	struct kvc_permit permit = { .several = request->count > 1 };
	int err = kvc_put_serves(request) ? kvc_put(cache, request, &permit) : -EAGAIN;

	if (err == -EAGAIN)
		err = run_transactions(cache, request, &permit);
	else
		kvc_permit_end(cache, &permit);
	if (err != -ENOBUFS)
		kvc_stats_add(&cache->stats, operations, request->count);
	if (unlikely(err) && (err == -ENOSPC || err == -ENOMEM) && !only_reads(request))
		kvc_stats_add(&cache->stats, rejected_writes, 1);
	return err;
}
