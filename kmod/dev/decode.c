// SPDX-License-Identifier: GPL-2.0-only
#include <linux/nospec.h>

#include "dev/call.h"
#include "dev/decode.h"

enum field {
	KEY = BIT(0),
	VALUE = BIT(1),
	OPERAND = BIT(2),
	TIME = BIT(3),
	NUMBER = BIT(4),
	END = BIT(5),
	VERSION = BIT(6),
};

#define TIMES		(KVCACHE_F_TTL | KVCACHE_F_EXPIRE_AT)
#define DEADLINES	(TIMES | KVCACHE_F_KEEP_TTL | KVCACHE_F_PERSIST)
#define CONDITIONS	(KVCACHE_F_NX | KVCACHE_F_XX | KVCACHE_F_IF_EQUAL | KVCACHE_F_IF_VERSION | \
			 KVCACHE_F_IF_LEASE)
#define COMPARISONS	(KVCACHE_F_NX | KVCACHE_F_GT | KVCACHE_F_LT)
#define ACCESSES	(KVCACHE_F_TOUCH | KVCACHE_F_PEEK)

/* Flags bring further fields: see fields_of_flags(). */
static const struct syntax {
	fmode_t mode;
	u32 fields;
	u32 flags;
} syntaxes[] = {
	[KVCACHE_OP_GET] = { FMODE_READ, KEY, KVCACHE_F_PEEK },
	[KVCACHE_OP_GETRANGE] = { FMODE_READ, KEY | NUMBER | END },
	[KVCACHE_OP_STAT] = { FMODE_READ, KEY, ACCESSES },
	[KVCACHE_OP_IDLETIME] = { FMODE_READ, KEY },
	[KVCACHE_OP_FREQ] = { FMODE_READ, KEY },
	[KVCACHE_OP_USAGE] = { FMODE_READ, KEY },
	[KVCACHE_OP_RANDOMKEY] = { FMODE_READ },
	[KVCACHE_OP_COUNT] = { FMODE_READ },
	[KVCACHE_OP_CHECK] = { FMODE_READ, KEY | NUMBER | VERSION, KVCACHE_F_EXPIRE_AT },
	[KVCACHE_OP_SET] = { FMODE_WRITE, KEY | VALUE,
			     CONDITIONS | TIMES | KVCACHE_F_KEEP_TTL | KVCACHE_F_GET },
	[KVCACHE_OP_DEL] = { FMODE_WRITE, KEY,
			     KVCACHE_F_GET | KVCACHE_F_IF_VERSION | KVCACHE_F_IF_EQUAL },
	[KVCACHE_OP_EXPIRE] = { FMODE_WRITE, KEY,
				TIMES | KVCACHE_F_PERSIST | COMPARISONS | KVCACHE_F_XX |
				KVCACHE_F_GET },
	[KVCACHE_OP_INCR] = { KVC_READ_WRITE, KEY | NUMBER, TIMES },
	[KVCACHE_OP_APPEND] = { FMODE_WRITE, KEY | VALUE },
	[KVCACHE_OP_SETRANGE] = { FMODE_WRITE, KEY | VALUE | NUMBER },
	[KVCACHE_OP_RENAME] = { FMODE_WRITE, KEY | OPERAND, KVCACHE_F_NX },
	[KVCACHE_OP_COPY] = { FMODE_WRITE, KEY | OPERAND, KVCACHE_F_NX },
	[KVCACHE_OP_FLUSH] = { FMODE_WRITE, 0, KVCACHE_F_ASYNC },
};

static u32 fields_of_flags(u32 flags)
{
	return (flags & TIMES ? TIME : 0) | (flags & KVCACHE_F_IF_EQUAL ? OPERAND : 0) |
	       (flags & (KVCACHE_F_IF_VERSION | KVCACHE_F_IF_LEASE) ? VERSION : 0);
}

static bool has_only(const struct kvcache_op *op, u32 fields)
{
	return !(op->reserved || ((op->key | op->key_len) && !(fields & KEY)) ||
		 ((op->value | op->value_len) && !(fields & VALUE)) ||
		 ((op->operand | op->operand_len) && !(fields & OPERAND)) ||
		 (op->time_ms && !(fields & TIME)) || (op->number && !(fields & NUMBER)) ||
		 (op->end && !(fields & END)) || (op->version && !(fields & VERSION)));
}

static bool several(u32 flags)
{
	return flags & (flags - 1);
}

static bool flags_conflict(u32 flags)
{
	return several(flags) && (several(flags & CONDITIONS) || several(flags & DEADLINES) ||
				  several(flags & COMPARISONS) || several(flags & ACCESSES));
}

static int check_lengths(const struct kvcache_op *op)
{
	if (op->key_len > KVCACHE_KEY_MAX ||
	    (op->operand_len > KVCACHE_KEY_MAX && !(op->flags & KVCACHE_F_IF_EQUAL)))
		return -ENAMETOOLONG;
	return max(op->value_len, op->operand_len) > KVCACHE_VALUE_MAX ? -EFBIG : 0;
}

int kvc_decode_op(const struct kvcache_op *op, const struct file *file, bool atomic)
{
	const struct syntax *syntax;
	fmode_t mode;

	if (!op->opcode || op->opcode >= ARRAY_SIZE(syntaxes))
		return -EINVAL;
	syntax = &syntaxes[array_index_nospec(op->opcode, ARRAY_SIZE(syntaxes))];
	if (op->flags & ~syntax->flags || flags_conflict(op->flags) ||
	    !has_only(op, syntax->fields | fields_of_flags(op->flags)))
		return -EINVAL;
	if ((op->opcode == KVCACHE_OP_EXPIRE && !(op->flags & DEADLINES)) ||
	    (op->opcode == KVCACHE_OP_CHECK && (!atomic || op->number < 0)) ||
	    (op->opcode == KVCACHE_OP_SETRANGE && op->number < 0))
		return -EINVAL;

	mode = syntax->mode;
	if (op->flags & (KVCACHE_F_GET | KVCACHE_F_IF_EQUAL))
		mode |= FMODE_READ;
	return kvc_check_mode(file, mode) ?: check_lengths(op);
}
