// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "ops/request.h"
#include "reclaim/room.h"
#include "txn/commit.h"

static int run_step(struct kvc_step *step)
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

static int report(struct kvc_request *request, u32 index, struct kvc_step *step, int status)
{
	if (status)
		step->result->status = status;
	else if (request->status_only)
		step->slot->unchecked = true;
	else
		step->result->view = step->slot ? step->slot->view : KVC_ABSENT;
	return request->report ? request->report(request, index, &step->txn->now) : 0;
}

/* For a SET that is sure to apply, the least memory that it takes. Otherwise 0. */
static u32 sure_bytes(struct kvc_txn *txn, const struct kvc_op *op)
{
	u64 deadline_ms;

	if (op->type != &kvc_op_types[KVCACHE_OP_SET] ||
	    op->flags & ~(KVCACHE_F_TTL | KVCACHE_F_KEEP_TTL) ||
	    kvc_write_deadline(op, &txn->now, &deadline_ms))
		return 0;
	return sizeof(struct kvc_entry) + op->key.len + op->value.len;
}

/*
 * An MSET that is too large for the cache would evict every key, one SET after another, and
 * then fail. So this adds up the plain SETs from @start on, and fails with ENOSPC if they can
 * never fit. A key that is set twice counts once. *@end is set to the end of those SETs.
 */
static int check_room(struct kvc_txn *txn, const struct kvc_request *request, u32 start, u32 *end)
{
	s64 bytes = 0, replaced_bytes = 0;

	for (*end = start; *end < request->count; ++*end) {
		u32 op_bytes = sure_bytes(txn, &request->ops[*end]);

		if (!op_bytes)
			break;
		bytes += op_bytes;
	}
	if (*end - start < 2 || bytes < kvc_budget_headroom(&txn->cache->budget))
		return 0;
	kvc_for_each_slot(slot, txn)
		slot->planned_bytes = 0;
	for (const struct kvc_op *op = request->ops + start; op < request->ops + *end; op++) {
		struct kvc_slot *slot = kvc_txn_slot(txn, op->key);

		if (IS_ERR(slot))
			return PTR_ERR(slot);
		if (slot->new_entry && !slot->planned_bytes)
			replaced_bytes += slot->cost;
		bytes -= slot->planned_bytes;
		slot->planned_bytes = sure_bytes(txn, op);
	}
	/* Slots that share a blob each count it in full, so their sum may be too high. */
	bytes -= min(replaced_bytes, txn->built_bytes);
	return kvc_room_check_total(txn->cache, bytes, txn->built_bytes, &txn->now);
}

/* Runs each operation once, in the step's transaction, which is then ready to commit. */
static int attempt(struct kvc_request *request, struct kvc_step *step)
{
	u32 checked = 0;
	int err = 0;

	for (u32 i = 0; i < request->count && !err; i++) {
		step->op = &request->ops[i];
		if (i + 1 < request->count) {
			if (fatal_signal_pending(current))
				return -EINTR;
			if (i >= checked && !step->nr_to_skip)
				err = check_room(step->txn, request, i, &checked);
			cond_resched();
		}
		err = err ?: run_step(step);
		if (!err || concerns_one_op(err))
			err = report(request, i, step, err);
	}
	if (!err && request->output->used > request->output->len)
		return -ENOBUFS;
	return err;
}

static bool only_reads(const struct kvc_request *request)
{
	for (u32 i = 0; i < request->count; i++)
		if (request->ops[i].type->access & KVC_WRITES)
			return false;
	return true;
}

/* After an error no operation has taken effect, whatever the results say. */
int kvc_request_run(struct kvcache *cache, struct kvc_request *request)
{
	u64 output_start = request->output->used;
	struct kvc_retry retry = {};
	struct kvc_step step;
	struct kvc_txn txn;
	int err;

	for (;;) {
		step = (struct kvc_step){
			.txn = &txn, .output = request->output, .result = &request->result,
		};
		request->output->used = output_start;
		kvc_txn_start(&txn, cache);
		err = attempt(request, &step) ?: kvc_commit(&txn, &retry);
		kvc_txn_finish(&txn);
		if (likely(err != -EAGAIN))
			break;
		err = kvc_retry_again(&cache->turn, &retry, only_reads(request));
		if (err)
			break;
	}
	kvc_retry_done(&cache->turn, &retry);

	if (err != -ENOBUFS)
		kvc_stats_add(&cache->stats, operations, request->count);
	if (err == -ENOSPC)
		kvc_stats_add(&cache->stats, rejected_writes, 1);
	if (!err && step.frees_now)
		kvc_cleanup_now(cache);
	return err;
}
