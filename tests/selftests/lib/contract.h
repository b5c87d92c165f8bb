/* SPDX-License-Identifier: GPL-2.0-only */
/* What uapi/kvcache.h says of each opcode, as a table. */
#ifndef SELFTESTS_CONTRACT_H
#define SELFTESTS_CONTRACT_H

#include "cache.h"

#define FIRST_OPCODE	KVCACHE_OP_GET
#define LAST_OPCODE	KVCACHE_OP_DEADLINE

enum op_field {
	USES_KEY = 1 << 0,
	USES_VALUE = 1 << 1,
	USES_OPERAND = 1 << 2,
	USES_TIME = 1 << 3,
	USES_NUMBER = 1 << 4,
	USES_END = 1 << 5,
	USES_VERSION = 1 << 6,
};

struct contract {
	const char *name;
	unsigned int fields;
	unsigned int flags;
};

extern const struct contract contracts[LAST_OPCODE + 1];

unsigned int fields_used(unsigned int opcode, unsigned int flags);
bool flags_are_valid(unsigned int opcode, unsigned int flags);
bool needs_read_access(const struct kvcache_op *op);
bool needs_write_access(const struct kvcache_op *op);
/* Whether it returns, compares or patches the key's bytes, and so must name their type. */
bool uses_old_value(const struct kvcache_op *op);
/* Whether it may run on a value of @type, which is as TYPE() gives it. */
bool names_type(const struct kvcache_op *op, unsigned int type);
/* An operation on the key "k" with a harmless value in each field that it uses. */
struct kvcache_op sample_op(unsigned int opcode, unsigned int flags);
/* Flags that @opcode accepts, at random. */
unsigned int random_flags(unsigned int opcode);

#endif
