// SPDX-License-Identifier: GPL-2.0-only
#include "contract.h"

#define SET_CONDITIONS	(F(NX) | F(XX) | F(IF_EQUAL) | F(IF_VERSION) | F(IF_LEASE))
#define DEADLINES	(F(TTL) | F(EXPIRE_AT))
#define COMPARISONS	(F(XX) | F(GT) | F(LT))
#define TYPES		KVCACHE_TYPE_MASK
#define READ_TYPES	(TYPES | F(ANY_TYPE))

const struct contract contracts[] = {
	[KVCACHE_OP_GET] = { "GET", USES_KEY, F(PEEK) | READ_TYPES },
	[KVCACHE_OP_GETRANGE] = { "GETRANGE", USES_KEY | USES_NUMBER | USES_END,
				  F(TOUCH) | F(PEEK) | READ_TYPES },
	[KVCACHE_OP_STAT] = { "STAT", USES_KEY, F(TOUCH) | F(PEEK) },
	[KVCACHE_OP_IDLETIME] = { "IDLETIME", USES_KEY },
	[KVCACHE_OP_FREQ] = { "FREQ", USES_KEY },
	[KVCACHE_OP_USAGE] = { "USAGE", USES_KEY },
	[KVCACHE_OP_RANDOMKEY] = { "RANDOMKEY" },
	[KVCACHE_OP_COUNT] = { "COUNT" },
	[KVCACHE_OP_CHECK] = { "CHECK", USES_KEY | USES_NUMBER | USES_VERSION,
			       F(EXPIRE_AT) | F(IF_DEADLINE) | F(IF_LEASE) },
	[KVCACHE_OP_SET] = { "SET", USES_KEY | USES_VALUE,
			     SET_CONDITIONS | DEADLINES | F(KEEP_TTL) | F(GET) | TYPES },
	[KVCACHE_OP_DEL] = { "DEL", USES_KEY, F(GET) | F(IF_VERSION) | F(IF_EQUAL) },
	[KVCACHE_OP_EXPIRE] = { "EXPIRE", USES_KEY,
				DEADLINES | F(PERSIST) | F(NX) | COMPARISONS | F(GET) },
	[KVCACHE_OP_INCR] = { "INCR", USES_KEY | USES_NUMBER, DEADLINES },
	[KVCACHE_OP_APPEND] = { "APPEND", USES_KEY | USES_VALUE },
	[KVCACHE_OP_SETRANGE] = { "SETRANGE", USES_KEY | USES_VALUE | USES_NUMBER,
				  F(TRUNCATE) | F(PEEK) | TYPES },
	[KVCACHE_OP_RENAME] = { "RENAME", USES_KEY | USES_OPERAND, F(NX) },
	[KVCACHE_OP_COPY] = { "COPY", USES_KEY | USES_OPERAND, F(NX) },
	[KVCACHE_OP_FLUSH] = { "FLUSH", 0, F(ASYNC) },
	[KVCACHE_OP_DEADLINE] = { "DEADLINE", USES_KEY },
};

unsigned int fields_used(unsigned int opcode, unsigned int flags)
{
	unsigned int fields = contracts[opcode].fields;

	if (flags & (DEADLINES | F(IF_DEADLINE)))
		fields |= USES_TIME;
	if (flags & F(IF_EQUAL))
		fields |= USES_OPERAND;
	if (flags & (F(IF_VERSION) | F(IF_LEASE)))
		fields |= USES_VERSION;
	return fields;
}

static bool several(unsigned int flags)
{
	return flags & (flags - 1);
}

bool flags_are_valid(unsigned int opcode, unsigned int flags)
{
	unsigned int lifetime = flags & (DEADLINES | F(KEEP_TTL) | F(PERSIST) | F(IF_DEADLINE));

	if (flags & ~contracts[opcode].flags || several(lifetime) ||
	    several(flags & (F(TOUCH) | F(PEEK))) || (flags & F(ANY_TYPE) && flags & TYPES))
		return false;
	if (opcode != KVCACHE_OP_EXPIRE)
		return !several(flags & SET_CONDITIONS);
	return lifetime && !several(flags & (F(NX) | F(GT) | F(LT))) &&
	       !several(flags & (F(NX) | F(XX)));
}

bool needs_write_access(const struct kvcache_op *op)
{
	return op->opcode >= KVCACHE_OP_SET && op->opcode <= KVCACHE_OP_FLUSH;
}

bool needs_read_access(const struct kvcache_op *op)
{
	return !needs_write_access(op) || op->opcode == KVCACHE_OP_INCR ||
	       op->flags & (F(GET) | F(IF_EQUAL));
}

bool uses_old_value(const struct kvcache_op *op)
{
	return op->opcode == KVCACHE_OP_GET || op->opcode == KVCACHE_OP_GETRANGE ||
	       op->opcode == KVCACHE_OP_INCR || op->opcode == KVCACHE_OP_APPEND ||
	       op->opcode == KVCACHE_OP_SETRANGE || op->flags & (F(GET) | F(IF_EQUAL));
}

bool names_type(const struct kvcache_op *op, unsigned int type)
{
	return !uses_old_value(op) || op->flags & F(ANY_TYPE) || (op->flags & TYPES) == type;
}

struct kvcache_op sample_op(unsigned int opcode, unsigned int flags)
{
	unsigned int fields = fields_used(opcode, flags);
	struct kvcache_op op = {
		.opcode = opcode,
		.flags = flags,
		.key = fields & USES_KEY ? address("k") : 0,
		.key_len = !!(fields & USES_KEY),
		.value = fields & USES_VALUE ? address("7") : 0,
		.value_len = !!(fields & USES_VALUE),
		.operand = fields & USES_OPERAND ? address("o") : 0,
		.operand_len = !!(fields & USES_OPERAND),
		.version = !!(fields & USES_VERSION),
	};

	if (fields & USES_TIME)
		op.time_ms = flags & F(TTL) ? HOUR_MS : INT64_MAX / 2;
	return op;
}

unsigned int random_flags(unsigned int opcode)
{
	unsigned int flags;

	do {
		flags = contracts[opcode].flags & random_bits();
		flags &= random_bits();
		/* With many types about, few operations would get past that check. */
		if (!one_in(4))
			flags &= ~TYPES;
	} while (!flags_are_valid(opcode, flags));
	return flags;
}
