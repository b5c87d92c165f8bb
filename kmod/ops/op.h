/* SPDX-License-Identifier: GPL-2.0-only */
/* One operation, its result, and the step of a transaction that runs it. */
#ifndef KVC_OP_H
#define KVC_OP_H

#include "ops/table.h"
#include "txn/txn.h"

/*
 * uapi/kvcache.h says what each field means to each operation. Whoever makes one has checked
 * it against its type, as dev/decode.h does for a process.
 */
struct kvc_op {
	const struct kvc_op_type *type;
	u32 flags;		/* KVCACHE_F_* */
	struct kvc_iobuf key, value, operand;
	s64 time_ms, number, end;
	u64 version;
};

struct kvc_result {
	int status;		/* if it is an error, the rest means nothing */
	bool found;		/* the key existed beforehand */
	bool applied;		/* the write took effect */
	u32 data_len;		/* with @data_offset: the returned bytes, in the output */
	u64 data_offset;
	s64 number;
	struct kvc_view view;	/* the key as the operation left it */
};

/* The caller's buffer for the bytes that operations return, end to end. */
struct kvc_output {
	struct kvc_iobuf start;	/* its length is not used, as @len may be over 32 bits */
	u64 len;
	u64 used;		/* if above @len, what would have been needed */
	bool measure;		/* go on when it is full, to learn how much all would need */
};

/*
 * What an operation's function works on. It returns 0 or an error. The errors that
 * kvc_concerns_one_op() in step.h lists become the operation's status, and the transaction
 * goes on, so the function must return those before it changes anything. An open transaction
 * also runs the function again after ENOBUFS, or a wait for room: see run_or_undo() in open.c.
 * Any other error ends the transaction.
 */
struct kvc_step {
	struct kvc_txn *txn;
	const struct kvc_op *op;
	struct kvc_slot *slot;		/* of the operation's key, if it takes one */
	struct kvc_slot *target;	/* of a RENAME or COPY, once its first try has found it */
	struct kvc_output *output;
	struct kvc_result *result;	/* step.h sets @status, @view, and a key's @found */
	u64 nr_to_skip;			/* operations that a failed CHECK cancels */
	bool frees_now;			/* the request is to wait for a flush's memory */
};

/* Counts as a use of the key, if it exists, for the eviction policy. */
static inline void kvc_step_touch(struct kvc_step *step)
{
	if (kvc_slot_exists(step->slot) && step->slot->touches < KVC_TOUCHES_MAX)
		step->slot->touches++;
}

/* The enum kvcache_type that the operation names. */
static inline u8 kvc_op_value_type(const struct kvc_op *op)
{
	return FIELD_GET(KVCACHE_TYPE_MASK, op->flags);
}

/* Comes first in an operation that returns, compares or patches the bytes of the key's value. */
static inline int kvc_step_check_type(const struct kvc_step *step)
{
	const struct kvc_op *op = step->op;

	if (step->slot->view.type == kvc_op_value_type(op) || op->flags & KVCACHE_F_ANY_TYPE ||
	    !kvc_slot_exists(step->slot))
		return 0;
	return -EPROTOTYPE;
}

static inline bool kvc_op_is_set_with_only(const struct kvc_op *op, u32 flags)
{
	return op->type == &kvc_op_types[KVCACHE_OP_SET] && !(op->flags & ~flags);
}

/* Whether it is a SET with no condition, to which the key's old value makes no difference. */
static inline bool kvc_op_overwrites(const struct kvc_op *op)
{
	return kvc_op_is_set_with_only(op, KVC_F_TIMES | KVCACHE_TYPE_MASK);
}

int kvc_op_write_deadline(const struct kvc_op *op, struct kvc_now *now, u64 *deadline_ms);
int kvc_step_return_value(struct kvc_step *step);

#endif
