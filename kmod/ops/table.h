/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one table that describes the operations.
 *
 * To add one, give it an opcode in uapi/kvcache.h, a row here, and a function in read.c or
 * write.c. Decoding, access checks and dispatch all follow from the row. A write that reveals
 * anything of a value needs KVC_READS too.
 *
 * The function gets a struct kvc_step (op.h). It calls kvc_step_touch() if the policy is to see
 * a use of the key. A read calls count_read(), for the hits and misses. A write that stores a
 * value starts with begin_write(), and any write ends with mark_applied() if it took effect.
 * Whatever needs the old value's bytes first calls kvc_step_check_type().
 */
#ifndef KVC_OPS_TABLE_H
#define KVC_OPS_TABLE_H

#include <linux/bits.h>
#include <linux/types.h>

#include "kvcache.h"

struct kvc_step;

/* What an operation does to the cache, and so the access that its caller needs. */
enum kvc_op_access {
	KVC_READS = BIT(0),
	KVC_WRITES = BIT(1),
};

/* The fields of an operation. */
enum kvc_op_field {
	KVC_KEY = BIT(0),
	KVC_VALUE = BIT(1),
	KVC_OPERAND = BIT(2),
	KVC_TIME = BIT(3),
	KVC_NUMBER = BIT(4),
	KVC_END = BIT(5),
	KVC_VERSION = BIT(6),
};

#define KVC_F_TIMES		(KVCACHE_F_TTL | KVCACHE_F_EXPIRE_AT)
#define KVC_F_READ_TYPES	(KVCACHE_TYPE_MASK | KVCACHE_F_ANY_TYPE)

/* An operation may have at most one flag from each of these groups. */
#define KVC_F_DEADLINES		(KVC_F_TIMES | KVCACHE_F_KEEP_TTL | KVCACHE_F_PERSIST | \
				 KVCACHE_F_IF_DEADLINE)
#define KVC_F_CONDITIONS	(KVCACHE_F_NX | KVCACHE_F_XX | KVCACHE_F_IF_EQUAL | \
				 KVCACHE_F_IF_VERSION | KVCACHE_F_IF_LEASE)
#define KVC_F_COMPARISONS	(KVCACHE_F_NX | KVCACHE_F_GT | KVCACHE_F_LT)
#define KVC_F_ACCESSES		(KVCACHE_F_TOUCH | KVCACHE_F_PEEK)

struct kvc_op_type {
	int (*run)(struct kvc_step *step);
	u8 access;		/* see also kvc_access_for_flags() */
	u8 fields;		/* those that may be nonzero; see also kvc_fields_for_flags() */
	bool unsigned_number;	/* its number must not be negative */
	bool atomic_only;	/* it is refused in a plain batch */
	u32 flags;		/* those that it takes */
	u32 needs_one_of;	/* if not 0, it must have one of these flags */
};

/* X(opcode, function, access, fields, any other members of struct kvc_op_type) */
#define KVC_OPERATIONS(X)									\
	X(GET, kvc_op_get, KVC_READS, KVC_KEY, .flags = KVCACHE_F_PEEK | KVC_F_READ_TYPES)	\
	X(GETRANGE, kvc_op_getrange, KVC_READS, KVC_KEY | KVC_NUMBER | KVC_END,			\
	  .flags = KVC_F_ACCESSES | KVC_F_READ_TYPES)						\
	X(STAT, kvc_op_stat, KVC_READS, KVC_KEY, .flags = KVC_F_ACCESSES)			\
	X(IDLETIME, kvc_op_idletime, KVC_READS, KVC_KEY)					\
	X(FREQ, kvc_op_freq, KVC_READS, KVC_KEY)						\
	X(USAGE, kvc_op_usage, KVC_READS, KVC_KEY)						\
	X(RANDOMKEY, kvc_op_randomkey, KVC_READS, 0)						\
	X(COUNT, kvc_op_count, KVC_READS, 0)							\
	X(CHECK, kvc_op_check, KVC_READS, KVC_KEY | KVC_NUMBER | KVC_VERSION,			\
	  .flags = KVCACHE_F_EXPIRE_AT | KVCACHE_F_IF_DEADLINE | KVCACHE_F_IF_LEASE,		\
	  .unsigned_number = true, .atomic_only = true)						\
	X(SET, kvc_op_set, KVC_WRITES, KVC_KEY | KVC_VALUE,					\
	  .flags = KVC_F_CONDITIONS | KVC_F_TIMES | KVCACHE_F_KEEP_TTL | KVCACHE_F_GET |	\
		   KVCACHE_TYPE_MASK)								\
	X(DEL, kvc_op_del, KVC_WRITES, KVC_KEY,							\
	  .flags = KVCACHE_F_GET | KVCACHE_F_IF_VERSION | KVCACHE_F_IF_EQUAL)			\
	X(EXPIRE, kvc_op_expire, KVC_WRITES, KVC_KEY,						\
	  .flags = KVC_F_TIMES | KVCACHE_F_PERSIST | KVC_F_COMPARISONS | KVCACHE_F_XX |		\
		   KVCACHE_F_GET,								\
	  .needs_one_of = KVC_F_TIMES | KVCACHE_F_PERSIST)					\
	X(INCR, kvc_op_incr, KVC_READS | KVC_WRITES, KVC_KEY | KVC_NUMBER,			\
	  .flags = KVC_F_TIMES)									\
	X(APPEND, kvc_op_append, KVC_WRITES, KVC_KEY | KVC_VALUE)				\
	X(SETRANGE, kvc_op_setrange, KVC_WRITES, KVC_KEY | KVC_VALUE | KVC_NUMBER,		\
	  .flags = KVCACHE_F_TRUNCATE | KVCACHE_F_PEEK | KVCACHE_TYPE_MASK,			\
	  .unsigned_number = true)								\
	X(RENAME, kvc_op_rename, KVC_WRITES, KVC_KEY | KVC_OPERAND, .flags = KVCACHE_F_NX)	\
	X(COPY, kvc_op_copy, KVC_WRITES, KVC_KEY | KVC_OPERAND, .flags = KVCACHE_F_NX)		\
	X(FLUSH, kvc_op_flush, KVC_WRITES, 0, .flags = KVCACHE_F_ASYNC)				\
	X(DEADLINE, kvc_op_deadline, KVC_READS, KVC_KEY)

#define KVC_DECLARE_OP(opcode, function, ...) int function(struct kvc_step *step);
KVC_OPERATIONS(KVC_DECLARE_OP)

/* Opcodes start at 1 and have no gaps. The table is indexed by them, so its row 0 is empty. */
#define KVC_COUNT_OP(...) + 1
enum { KVC_NR_OP_TYPES = 1 KVC_OPERATIONS(KVC_COUNT_OP) };

extern const struct kvc_op_type kvc_op_types[KVC_NR_OP_TYPES];

/* Some flags bring a field with them, whichever operation they are on. */
static inline u32 kvc_fields_for_flags(u32 flags)
{
	return (flags & (KVC_F_TIMES | KVCACHE_F_IF_DEADLINE) ? KVC_TIME : 0) |
	       (flags & KVCACHE_F_IF_EQUAL ? KVC_OPERAND : 0) |
	       (flags & (KVCACHE_F_IF_VERSION | KVCACHE_F_IF_LEASE) ? KVC_VERSION : 0);
}

/* Some flags make a write reveal the old value. */
static inline u32 kvc_access_for_flags(u32 flags)
{
	return flags & (KVCACHE_F_GET | KVCACHE_F_IF_EQUAL) ? KVC_READS : 0;
}

#endif
