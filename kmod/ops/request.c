// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "base/compat.h"
#include "txn/commit.h"
#include "ops/request.h"
#include "reclaim/room.h"
#include "reclaim/cleanup.h"

static int dispatch(struct kvc_step *step)
{
	switch (step->op->opcode) {
	case KVCACHE_OP_SET:
		return kvc_op_set(step);
	case KVCACHE_OP_GET:
		return kvc_op_get(step);
	case KVCACHE_OP_GETRANGE:
		return kvc_op_getrange(step);
	case KVCACHE_OP_STAT:
		return kvc_op_stat(step);
	case KVCACHE_OP_IDLETIME:
	case KVCACHE_OP_FREQ:
		return kvc_op_object(step);
	case KVCACHE_OP_USAGE:
		return kvc_op_usage(step);
	case KVCACHE_OP_RANDOMKEY:
		return kvc_op_randomkey(step);
	case KVCACHE_OP_COUNT:
		return kvc_op_count(step);
	case KVCACHE_OP_CHECK:
		return kvc_op_check(step);
	case KVCACHE_OP_DEL:
		return kvc_op_del(step);
	case KVCACHE_OP_EXPIRE:
		return kvc_op_expire(step);
	case KVCACHE_OP_INCR:
		return kvc_op_incr(step);
	case KVCACHE_OP_APPEND:
		return kvc_op_append(step);
	case KVCACHE_OP_SETRANGE:
		return kvc_op_setrange(step);
	case KVCACHE_OP_RENAME:
	case KVCACHE_OP_COPY:
		return kvc_op_move(step);
	case KVCACHE_OP_FLUSH:
		return kvc_op_flush(step);
	default:
		return -EINVAL;
	}
}

static int run_step(struct kvc_step *step)
{
	const struct kvcache_op *op = step->op;

	step->result = (struct kvcache_result){};
	step->slot = NULL;
	if (step->nr_to_skip) {
		step->nr_to_skip--;
		return -ECANCELED;
	}
	if (kvc_op_takes_key(op->opcode)) {
		step->slot = kvc_txn_slot(step->txn, op->key, op->key_len);
		if (IS_ERR(step->slot))
			return PTR_ERR(step->slot);
		if (kvc_slot_exists(step->slot))
			step->result.flags = KVCACHE_R_FOUND;
	}
	return dispatch(step);
}

static bool concerns_one_op(int err)
{
	return err == -EDOM || err == -EOVERFLOW || err == -ERANGE || err == -EFBIG ||
	       err == -EOPNOTSUPP || err == -ECANCELED;
}

static int report(struct kvc_request *request, u32 index, struct kvc_step *step, int status)
{
	if (status)
		step->result = (struct kvcache_result){ .status = status };
	else if (request->blind)
		step->slot->unchecked = true;
	else
		kvc_result_describe(&step->result, step->slot ? &step->slot->view : &KVC_ABSENT,
				    &step->txn->now);
	if (!request->result_size) {
		request->result = step->result;
		return 0;
	}
	return kvc_struct_to_user(request->results + (size_t)index * request->result_size,
				  request->result_size, &step->result, sizeof(step->result));
}

/* A lower bound on the memory that the operation takes. */
static u32 sure_bytes(struct kvc_txn *txn, const struct kvcache_op *op)
{
	u64 deadline_ms;

	if (op->opcode != KVCACHE_OP_SET || op->flags & ~(KVCACHE_F_TTL | KVCACHE_F_KEEP_TTL) ||
	    kvc_op_write_deadline(op, &txn->now, &deadline_ms))
		return 0;
	return sizeof(struct kvc_entry) + op->key_len + op->value_len;
}

/*
 * Refuses a run of plain SETs that can never fit, before the first one evicts.
 * Gives the end of the run in *@end. A key that is set twice counts once.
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
	for (const struct kvcache_op *op = request->ops + start; op < request->ops + *end; op++) {
		struct kvc_slot *slot = kvc_txn_slot(txn, op->key, op->key_len);

		if (IS_ERR(slot))
			return PTR_ERR(slot);
		if (slot->unborn && !slot->planned_bytes)
			replaced_bytes += slot->cost;
		bytes -= slot->planned_bytes;
		slot->planned_bytes = sure_bytes(txn, op);
	}
	/* Each cost counts a shared blob in full. */
	bytes -= min(replaced_bytes, txn->built_bytes);
	return kvc_room_check(txn->cache, bytes, txn->built_bytes, &txn->now);
}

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
	return err ?: request->output->used > request->output->len ? -ENOBUFS : 0;
}

static bool only_reads(const struct kvc_request *request)
{
	for (u32 i = 0; i < request->count; i++)
		if (request->ops[i].opcode >= KVCACHE_OP_SET)
			return false;
	return true;
}

/* After any error nothing has taken effect, whatever the results say. */
int kvc_request_run(struct kvcache *cache, struct kvc_request *request)
{
	u64 output_start = request->output->used;
	struct kvc_retry retry = {};
	struct kvc_step step;
	struct kvc_txn txn;
	int err;

	for (;;) {
		step = (struct kvc_step){ .txn = &txn, .output = request->output };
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
		kvc_tidy_now(cache);
	return err;
}
