// SPDX-License-Identifier: GPL-2.0-only
#include <linux/nospec.h>

#include "dev/decode.h"

static bool has_only(const struct kvcache_op *op, u32 fields)
{
	return !(op->reserved || ((op->key | op->key_len) && !(fields & KVC_KEY)) ||
		 ((op->value | op->value_len) && !(fields & KVC_VALUE)) ||
		 ((op->operand | op->operand_len) && !(fields & KVC_OPERAND)) ||
		 (op->time_ms && !(fields & KVC_TIME)) || (op->number && !(fields & KVC_NUMBER)) ||
		 (op->end && !(fields & KVC_END)) || (op->version && !(fields & KVC_VERSION)));
}

static bool several(u32 flags)
{
	return flags & (flags - 1);
}

static bool flags_conflict(u32 flags)
{
	return several(flags) &&
	       (several(flags & KVC_F_CONDITIONS) || several(flags & KVC_F_DEADLINES) ||
		several(flags & KVC_F_COMPARISONS) || several(flags & KVC_F_ACCESSES));
}

/* The operand is a value to compare with under IF_EQUAL, and otherwise a key. */
static int check_lengths(const struct kvcache_op *op)
{
	if (op->key_len > KVCACHE_KEY_MAX ||
	    (op->operand_len > KVCACHE_KEY_MAX && !(op->flags & KVCACHE_F_IF_EQUAL)))
		return -ENAMETOOLONG;
	return max(op->value_len, op->operand_len) > KVCACHE_VALUE_MAX ? -EFBIG : 0;
}

/* An opcode past the table's end gets row 0, which is empty, even in speculation. */
static const struct kvc_op_type *type_of(const struct kvcache_op *op)
{
	return &kvc_op_types[array_index_nospec(op->opcode, kvc_nr_op_types)];
}

/* Checks an operation against its row of the table, and against the caller's @access. */
int kvc_check_op(const struct kvcache_op *op, u32 access, bool atomic)
{
	const struct kvc_op_type *type = type_of(op);

	if (op->opcode >= kvc_nr_op_types || !type->run)
		return -EINVAL;
	if (op->flags & ~type->flags || flags_conflict(op->flags) ||
	    !has_only(op, type->fields | kvc_fields_for_flags(op->flags)))
		return -EINVAL;
	if ((type->needs_one_of && !(op->flags & type->needs_one_of)) ||
	    (type->unsigned_number && op->number < 0) || (type->atomic_only && !atomic))
		return -EINVAL;
	if ((type->access | kvc_access_for_flags(op->flags)) & ~access)
		return -EBADF;
	return check_lengths(op);
}

/* @from has passed kvc_check_op(). */
void kvc_decode_op(struct kvc_op *op, const struct kvcache_op *from)
{
	*op = (struct kvc_op){
		.type = type_of(from),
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
