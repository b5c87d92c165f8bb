/* SPDX-License-Identifier: GPL-2.0-only */
/* The operations of enum kvcache_opcode, each as one step of a transaction. */
#ifndef KVC_OPS_H
#define KVC_OPS_H

#include "txn/txn.h"

/* The caller's buffer for returned bytes. */
struct kvc_output {
	u8 __user *buf;
	u64 len;
	u64 used;	/* past @len, what would have been needed */
	bool measure;	/* go on when it is full, to learn the size of the whole */
};

/* @op has passed kvc_decode_op(). A step that fails for itself alone changes nothing. */
struct kvc_step {
	struct kvc_txn *txn;
	const struct kvcache_op *op;
	struct kvc_slot *slot;		/* of the operation's key, if it takes one */
	struct kvc_output *output;
	struct kvcache_result result;
	u64 nr_to_skip;
	bool frees_now;			/* the request is to wait for a flush's memory */
};

static inline bool kvc_op_takes_key(u32 opcode)
{
	return opcode != KVCACHE_OP_RANDOMKEY && opcode != KVCACHE_OP_COUNT &&
	       opcode != KVCACHE_OP_FLUSH;
}

static inline void kvc_step_touch(struct kvc_step *step)
{
	step->slot->touches += kvc_slot_exists(step->slot);
}

int kvc_step_return_value(struct kvc_step *step);
int kvc_op_write_deadline(const struct kvcache_op *op, struct kvc_now *now, u64 *deadline_ms);

int kvc_op_get(struct kvc_step *step);
int kvc_op_getrange(struct kvc_step *step);
int kvc_op_stat(struct kvc_step *step);
int kvc_op_object(struct kvc_step *step);
int kvc_op_usage(struct kvc_step *step);
int kvc_op_randomkey(struct kvc_step *step);
int kvc_op_count(struct kvc_step *step);
int kvc_op_check(struct kvc_step *step);

int kvc_op_set(struct kvc_step *step);
int kvc_op_del(struct kvc_step *step);
int kvc_op_expire(struct kvc_step *step);
int kvc_op_incr(struct kvc_step *step);
int kvc_op_append(struct kvc_step *step);
int kvc_op_setrange(struct kvc_step *step);
int kvc_op_move(struct kvc_step *step);
int kvc_op_flush(struct kvc_step *step);

#endif
