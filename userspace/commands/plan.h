/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A plan collects the operations of one or more calls, runs them in one kvcache_batch(),
 * and holds the results.
 */
#ifndef COMMANDS_PLAN_H
#define COMMANDS_PLAN_H

#include <kvcache.h>

#include "resp/reply.h"

struct plan {
	size_t count;
	size_t guard_count;	/* leading checks, for watched keys and snapshots */
	bool overflowed;
	struct reply early;	/* replies that were known before the batch ran */
	struct buffer values;	/* what the kernel returned */
	size_t values_max_bytes;
	/* The extra slot absorbs operations past the limit, so that plan_add() cannot fail. */
	struct kvcache_op ops[KVCACHE_BATCH_MAX + 1];
	struct kvcache_result results[KVCACHE_BATCH_MAX];
};

void plan_reset(struct plan *plan);
/* Gives back the memory that a large batch took. */
void plan_trim(struct plan *plan);
void plan_release(struct plan *plan);

/* Appends an operation, whose @key must stay in place until plan_run(). */
static inline struct kvcache_op *plan_add(struct plan *plan, enum kvcache_opcode opcode,
					  struct slice key)
{
	struct kvcache_op *op = &plan->ops[plan->count];

	if (plan->count < KVCACHE_BATCH_MAX)
		plan->count++;
	else
		plan->overflowed = true;
	/* Set field by field: zeroing the whole struct compiles to a slower block fill. */
	op->opcode = opcode;
	op->flags = 0;
	op->key = kvcache_ptr(key.data);
	op->value = 0;
	op->operand = 0;
	op->key_len = key.len;
	op->value_len = 0;
	op->operand_len = 0;
	op->reserved = 0;
	op->time_ms = 0;
	op->number = 0;
	op->end = 0;
	op->version = 0;
	return op;
}

/* If the check at @index fails, the kernel is to skip every operation added after it so far. */
static inline void plan_guard_rest(struct plan *plan, size_t index)
{
	plan->ops[index].number = (int64_t)(plan->count - index - 1);
}

/*
 * Returns how many operations ran, or a negative errno value: the kernel's, -E2BIG if too
 * many were added, or -EMSGSIZE if the values to return exceed @values_max_bytes.
 */
int plan_run(struct plan *plan, struct kvcache *cache, unsigned int flags);

#endif
