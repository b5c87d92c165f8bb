/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Between the ABI's operations and results, and the core's. These are inline because a batch
 * runs them for each of its operations.
 */
#ifndef KVC_DECODE_H
#define KVC_DECODE_H

#include <linux/nospec.h>

#include "ops/op.h"

/* A field that is added to the structure needs a test here, and a line in kvc_decode_op(). */
static __always_inline bool kvc_op_has_only(const struct kvcache_op *op, u32 fields)
{
	return !(op->reserved || ((op->key | op->key_len) && !(fields & KVC_KEY)) ||
		 ((op->value | op->value_len) && !(fields & KVC_VALUE)) ||
		 ((op->operand | op->operand_len) && !(fields & KVC_OPERAND)) ||
		 (op->time_ms && !(fields & KVC_TIME)) || (op->number && !(fields & KVC_NUMBER)) ||
		 (op->end && !(fields & KVC_END)) || (op->version && !(fields & KVC_VERSION)));
}

static __always_inline bool kvc_op_is_plain_get(const struct kvcache_op *op)
{
	return op->opcode == KVCACHE_OP_GET && !op->flags && kvc_op_has_only(op, KVC_KEY);
}

static inline bool kvc_several(u32 flags)
{
	return flags & (flags - 1);
}

static inline bool kvc_flags_conflict(u32 flags)
{
	return kvc_several(flags) &&
	       (kvc_several(flags & KVC_F_CONDITIONS) || kvc_several(flags & KVC_F_DEADLINES) ||
		kvc_several(flags & KVC_F_COMPARISONS) || kvc_several(flags & KVC_F_ACCESSES) ||
		(flags & KVCACHE_F_ANY_TYPE && flags & KVCACHE_TYPE_MASK));
}

/* The operand is a value to compare with under IF_EQUAL, and otherwise a key. */
static inline int kvc_check_lengths(const struct kvcache_op *op)
{
	if (op->key_len > KVCACHE_KEY_MAX ||
	    (op->operand_len > KVCACHE_KEY_MAX && !(op->flags & KVCACHE_F_IF_EQUAL)))
		return -ENAMETOOLONG;
	return max(op->value_len, op->operand_len) > KVCACHE_VALUE_MAX ? -EFBIG : 0;
}

/* An opcode past the table's end gets row 0, which is empty, even in speculation. */
static inline const struct kvc_op_type *kvc_type_of(const struct kvcache_op *op)
{
	return &kvc_op_types[array_index_nospec(op->opcode, KVC_NR_OP_TYPES)];
}

/* Checks an operation against its row of the table, and against the caller's @access. */
static __always_inline int kvc_check_op(const struct kvcache_op *op, u32 access, bool atomic)
{
	const struct kvc_op_type *type = kvc_type_of(op);
	u32 fields = type->fields, needed = type->access;

	if (!op->opcode || op->opcode >= KVC_NR_OP_TYPES)
		return -EINVAL;
	if (op->flags) {
		if (op->flags & ~type->flags || kvc_flags_conflict(op->flags))
			return -EINVAL;
		fields |= kvc_fields_for_flags(op->flags);
		needed |= kvc_access_for_flags(op->flags);
	}
	if (!kvc_op_has_only(op, fields) ||
	    (type->needs_one_of && !(op->flags & type->needs_one_of)) ||
	    (type->unsigned_number && op->number < 0) || (type->atomic_only && !atomic))
		return -EINVAL;
	if (needed & ~access)
		return -EBADF;
	return kvc_check_lengths(op);
}

/* @from has passed kvc_check_op(). */
static __always_inline struct kvc_op kvc_decode_op(const struct kvcache_op *from)
{
	return (struct kvc_op){
		.type = kvc_type_of(from),
		.flags = from->flags,
		.key = kvc_iobuf_user(from->key, from->key_len),
		.value = kvc_iobuf_user(from->value, from->value_len),
		.operand = kvc_iobuf_user(from->operand, from->operand_len),
		.time_ms = from->time_ms,
		.number = from->number,
		.end = from->end,
		.version = from->version,
	};
}

/* Fills in the fields that describe the key. */
static __always_inline void kvc_encode_view(struct kvcache_result *to, const struct kvc_view *view,
					    struct kvc_now *now)
{
	to->value_len = view->value_len;
	to->version = view->version;
	to->expire_at_ms = kvc_view_expire_at(view);
	if (view->deadline_ms == KVC_NEVER)
		to->ttl_ms = to->expire_at_ms;
	else
		to->ttl_ms = min_t(u64, view->deadline_ms - kvc_now_ms(now), S64_MAX);
}

/* @to is zeroed. */
static inline void kvc_encode_result(struct kvcache_result *to, const struct kvc_result *result,
				     struct kvc_now *now)
{
	to->status = result->status;
	if (result->status)
		return;
	to->flags = (result->found ? KVCACHE_R_FOUND : 0) |
		    (result->applied ? KVCACHE_R_APPLIED : 0) |
		    result->view.type << KVCACHE_TYPE_SHIFT;
	to->data_offset = result->data_offset;
	to->data_len = result->data_len;
	to->number = result->number;
	kvc_encode_view(to, &result->view, now);
}

#endif
