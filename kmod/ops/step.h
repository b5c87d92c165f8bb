/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What comes before and after an operation's function, in a request, a rehearsal and an open
 * transaction alike. These are inline because they run for every operation.
 */
#ifndef KVC_STEP_H
#define KVC_STEP_H

#include <linux/sched/signal.h>

#include "ops/request.h"

/* Call between the operations of a list, which may be long. */
static __always_inline int kvc_step_pause(void)
{
	if (fatal_signal_pending(current))
		return -EINTR;
	cond_resched();
	return 0;
}

/* Finds the slot of the operation's key. Returns 0 if the operation's function is to run. */
static __always_inline int kvc_step_begin(struct kvc_step *step, const struct kvc_op *op)
{
	struct kvc_slot *slot;

	*step->result = (struct kvc_result){};
	step->op = op;
	step->slot = NULL;
	step->target = NULL;
	if (step->nr_to_skip) {
		step->nr_to_skip--;
		return -ECANCELED;
	}
	if (!(op->type->fields & KVC_KEY))
		return 0;
	slot = kvc_txn_slot(step->txn, op->key);
	if (IS_ERR(slot))
		return PTR_ERR(slot);
	step->slot = slot;
	step->result->found = kvc_slot_exists(slot);
	return 0;
}

/*
 * For an open transaction, before the operation's function. Its caller may act on what that reads,
 * so no later write of the transaction should evict the key.
 */
static inline void kvc_step_spare(struct kvc_step *step)
{
	if (step->slot && !kvc_op_overwrites(step->op))
		kvc_txn_spare(step->txn, step->slot);
}

/* These errors become one operation's status. Any other fails the whole request. */
static inline bool kvc_concerns_one_op(int err)
{
	return err == -EDOM || err == -EOVERFLOW || err == -ERANGE || err == -EFBIG ||
	       err == -EPROTOTYPE || err == -EOPNOTSUPP || err == -ECANCELED;
}

/* Completes the result of the operation at @index, which returned @err, and reports it. */
static __always_inline int kvc_step_end(struct kvc_step *step, struct kvc_request *request,
					u32 index, int err)
{
	if (err && !kvc_concerns_one_op(err))
		return err;
	if (err)
		step->result->status = err;
	else if (request->status_only)
		step->slot->unchecked = true;
	else
		step->result->view = step->slot ? step->slot->view : KVC_ABSENT;
	return request->report ? request->report(request, index, &step->txn->now) : 0;
}

#endif
