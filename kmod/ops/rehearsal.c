// SPDX-License-Identifier: GPL-2.0-only
#include "ops/rehearsal.h"
#include "ops/step.h"
#include "reclaim/permit.h"
#include "txn/commit.h"

/* It is kept while the batch runs, because its slots may tell which keys to spare. */
struct rehearsal {
	struct kvc_txn txn;
	struct kvc_rehearsed outcome;
};

void kvc_rehearsal_free(struct kvc_rehearsed *outcome)
{
	struct rehearsal *rehearsal = container_of(outcome, struct rehearsal, outcome);

	kvc_txn_finish(&rehearsal->txn);
	kfree(rehearsal);
}

static int run_silently(struct kvc_txn *txn, const struct kvc_op *ops, u32 count)
{
	struct kvc_output output = { .measure = true };
	struct kvc_result result;
	struct kvc_step step = { txn, .output = &output, .result = &result };

	for (const struct kvc_op *op = ops; op < ops + count; op++) {
		int err = kvc_step_pause() ?: kvc_step_begin(&step, op);

		if (!err && txn->parent)
			kvc_step_spare(&step);
		err = err ?: op->type->run(&step);
		if (err && !kvc_concerns_one_op(err))
			return err;
	}
	return 0;
}

/*
 * An open transaction goes on sparing keys as it runs, so its own list must be the one that
 * eviction uses. This adds to that list the keys that the rest of its batch will depend on.
 */
static int spare_in_parent(struct kvc_txn *txn)
{
	kvc_for_each_slot(slot, txn) {
		struct kvc_slot *own;

		if (!slot->spared)
			continue;
		own = kvc_txn_slot_of(txn->parent, slot->copy.key.bytes, slot->copy.key.len);
		if (IS_ERR(own))
			return PTR_ERR(own);
		kvc_txn_spare(txn->parent, own);
		cond_resched();
	}
	return 0;
}

/*
 * Rehearses @ops, and leaves the outcome in @permit until kvc_rehearsal_forget(). If they are to
 * run in an open transaction, that is @parent.
 */
int kvc_rehearse(struct kvcache *cache, struct kvc_permit *permit, struct kvc_txn *parent,
		 const struct kvc_op *ops, u32 count)
{
	struct rehearsal *rehearsal = kzalloc(sizeof(*rehearsal), GFP_KERNEL_ACCOUNT);
	struct kvc_txn *txn;
	int err;

	if (!rehearsal)
		return -ENOMEM;
	txn = &rehearsal->txn;
	kvc_txn_start(txn, cache, permit);
	txn->forecast = &rehearsal->outcome.forecast;
	if (parent) {
		kvc_txn_continue(txn, parent);
		rehearsal->outcome.held_bytes = parent->claim.built_bytes;
	}
	err = run_silently(txn, ops, count);
	if (!err && parent)
		err = spare_in_parent(txn);
	if (err) {
		kvc_rehearsal_free(&rehearsal->outcome);
		return err;
	}
	kvc_commit_rehearse(txn);
	kvc_permit_judge(cache, &(parent ?: txn)->claim, &rehearsal->outcome, &txn->now);
	return 0;
}
