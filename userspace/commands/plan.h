/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A plan collects the operations of one or more calls, runs them in as few batches as it can,
 * and holds the results.
 */
#ifndef COMMANDS_PLAN_H
#define COMMANDS_PLAN_H

#include <kvcache.h>

#include "resp/reply.h"

struct plan {
	size_t count;
	size_t ran;		/* how many of them plan_run_in() has run */
	size_t capacity;	/* of @ops and @results */
	int err;		/* -E2BIG or -ENOMEM if an operation could not be added */
	struct kvcache_op *ops;
	struct kvcache_result *results;
	struct reply early;	/* replies that were known before the batch ran */
	struct buffer values;	/* what the kernel returned */
	size_t values_max_bytes;
	int64_t deadline_ms;	/* when a command that takes long is to give up; 0 for never */
	/* Absorbs operations that do not fit, so that plan_add() cannot fail. */
	struct kvcache_op spare;
};

void plan_reset(struct plan *plan);
/* Gives back the memory that a large batch took. */
void plan_trim(struct plan *plan);
void plan_release(struct plan *plan);

/* Returns -ETIMEDOUT once @deadline_ms has come, and 0 before. */
int plan_check_deadline(const struct plan *plan);

/* The slow path of plan_add(). */
bool plan_grow(struct plan *plan);

/*
 * Appends an operation, whose @key must stay in place until it has run. The result is valid until
 * the next one is added.
 */
static inline struct kvcache_op *plan_add(struct plan *plan, enum kvcache_opcode opcode,
					  struct slice key)
{
	struct kvcache_op *op = &plan->spare;

	if (plan->count < plan->capacity || plan_grow(plan))
		op = &plan->ops[plan->count++];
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
 * Runs up to KVCACHE_BATCH_MAX operations as a plain batch, and returns how many ran. An error is a
 * negative errno value: the kernel's, -E2BIG if too many were added, or -EMSGSIZE if the values
 * to return exceed @values_max_bytes.
 */
int plan_run(struct plan *plan, struct kvcache *cache);
/* Runs all that were added since the last call, atomically. Returns 0, or an error as above. */
int plan_run_in(struct plan *plan, struct kvcache *txn, unsigned int flags);

#endif
