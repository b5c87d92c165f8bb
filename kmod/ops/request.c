// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "ops/request.h"
#include "reclaim/permit.h"
#include "txn/commit.h"

static __always_inline int run_step(struct kvc_step *step)
{
	const struct kvc_op *op = step->op;

	*step->result = (struct kvc_result){};
	step->slot = NULL;
	if (step->nr_to_skip) {
		step->nr_to_skip--;
		return -ECANCELED;
	}
	if (op->type->fields & KVC_KEY) {
		step->slot = kvc_txn_slot(step->txn, op->key);
		if (IS_ERR(step->slot))
			return PTR_ERR(step->slot);
		step->result->found = kvc_slot_exists(step->slot);
	}
	return op->type->run(step);
}

/* These errors become one operation's status. Any other fails the whole request. */
static bool concerns_one_op(int err)
{
	return err == -EDOM || err == -EOVERFLOW || err == -ERANGE || err == -EFBIG ||
	       err == -EOPNOTSUPP || err == -ECANCELED;
}

static __always_inline int report(struct kvc_request *request, u32 index, struct kvc_step *step,
				  int status)
{
	if (status)
		step->result->status = status;
	else if (request->status_only)
		step->slot->unchecked = true;
	else
		step->result->view = step->slot ? step->slot->view : KVC_ABSENT;
	return request->report ? request->report(request, index, &step->txn->now) : 0;
}

/* Runs each operation once, in the step's transaction. */
static __always_inline int run_steps(struct kvc_request *request, struct kvc_step *step)
{
	int err = 0;

	for (u32 i = 0; i < request->count && !err; i++) {
		step->op = &request->ops[i];
		if (i + 1 < request->count) {
			if (fatal_signal_pending(current))
				return -EINTR;
			cond_resched();
		}
		err = run_step(step);
		if (!err || concerns_one_op(err))
			err = report(request, i, step, err);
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

/* It is kept while the request runs, because its slots tell which keys to spare. */
struct rehearsal {
	struct kvc_txn txn;
	struct kvc_rehearsed outcome;
};

/* What a request keeps from one attempt to the next. */
struct attempts {
	struct kvc_retry retry;
	struct kvc_permit permit;
	struct rehearsal *rehearsal;
};

static void forget_rehearsal(struct attempts *attempts)
{
	if (likely(!attempts->rehearsal))
		return;
	kvc_txn_finish(&attempts->rehearsal->txn);
	kfree(attempts->rehearsal);
	attempts->rehearsal = NULL;
}

/*
 * A batch that is too large for the cache would evict every key, one write after another, and
 * then fail. So before its first eviction it is run as a rehearsal (txn/txn.h), to learn what all
 * its writes need.
 */
static int rehearse(struct kvcache *cache, const struct kvc_request *request,
		    struct attempts *attempts)
{
	struct rehearsal *rehearsal = kzalloc(sizeof(*rehearsal), GFP_KERNEL_ACCOUNT);
	struct kvc_request silent = { .ops = request->ops, .count = request->count };
	struct kvc_output output = { .measure = true };
	struct kvc_step step = { .output = &output, .result = &silent.result };
	int err;

	if (!rehearsal)
		return -ENOMEM;
	attempts->rehearsal = rehearsal;
	step.txn = &rehearsal->txn;
	kvc_txn_start(step.txn, cache, &attempts->permit);
	step.txn->forecast = &rehearsal->outcome.forecast;
	err = run_steps(&silent, &step);
	if (err)
		return err;
	kvc_commit_rehearse(step.txn);
	kvc_txn_recount_spared(step.txn);
	kvc_permit_judge(cache, &step.txn->claim, &rehearsal->outcome, &step.txn->now);
	return 0;
}

/* Call when an attempt has failed with EAGAIN. Returns 0 if the request is to try again. */
static noinline int prepare_again(struct kvcache *cache, const struct kvc_request *request,
				  struct attempts *attempts)
{
	struct kvc_permit *permit = &attempts->permit;

	if (permit->postponed) {
		int err = 0;

		if (kvc_permit_needs_rehearsal(permit))
			err = rehearse(cache, request, attempts);
		if (err != -EAGAIN)
			return err ?: kvc_permit_resume(cache, permit);
	}
	/* Another writer has changed a key, so the next attempt may need other amounts. */
	*permit = (struct kvc_permit){
		.ticket = permit->ticket, .several = permit->several, .evicted = permit->evicted,
	};
	forget_rehearsal(attempts);
	return kvc_retry_again(&cache->turn, &attempts->retry, only_reads(request));
}

/* After an error no operation has taken effect, whatever the results say. */
int kvc_request_run(struct kvcache *cache, struct kvc_request *request)
{
	struct attempts attempts = { .permit.several = request->count > 1 };
	struct kvc_output *output = request->output;
	u64 output_start = output->used;
	struct kvc_step step;
	struct kvc_txn txn;
	int err;

	for (;;) {
		step = (struct kvc_step){ &txn, .output = output, .result = &request->result };
		output->used = output_start;
		kvc_txn_start(&txn, cache, &attempts.permit);
		err = run_steps(request, &step);
		if (!err && output->used > output->len)
			err = -ENOBUFS;
		err = err ?: kvc_commit(&txn, &attempts.retry);
		kvc_txn_finish(&txn);
		if (likely(err != -EAGAIN))
			break;
		err = prepare_again(cache, request, &attempts);
		if (err)
			break;
	}
	forget_rehearsal(&attempts);
	kvc_permit_end(cache, &attempts.permit);
	kvc_retry_done(&cache->turn, &attempts.retry);

	if (err != -ENOBUFS)
		kvc_stats_add(&cache->stats, operations, request->count);
	if (unlikely(err) && (err == -ENOSPC || err == -ENOMEM) && !only_reads(request))
		kvc_stats_add(&cache->stats, rejected_writes, 1);
	if (!err && step.frees_now)
		kvc_cleanup_now(cache);
	return err;
}
