// SPDX-License-Identifier: GPL-2.0-only
/* Running a plan in batches, and managing its buffers. */
#include <errno.h>
#include <stdlib.h>

#include "plan.h"
#include "util.h"

#define OPS_INITIAL		128
#define VALUES_INITIAL_BYTES	(256 << 10)
#define KEPT_MAX_BYTES		(4 << 20)

void plan_reset(struct plan *plan)
{
	plan->count = 0;
	plan->ran = 0;
	plan->values.len = 0;
	plan->err = 0;
	plan->early.bytes.len = 0;
	plan->early.bytes.failed = false;
}

void plan_trim(struct plan *plan)
{
	if (plan->values.size + plan->early.bytes.size > KEPT_MAX_BYTES ||
	    plan->capacity > KVCACHE_BATCH_MAX)
		plan_release(plan);
}

void plan_release(struct plan *plan)
{
	buffer_release(&plan->values);
	buffer_release(&plan->early.bytes);
	free(plan->ops);
	free(plan->results);
	*plan = (struct plan){ .values_max_bytes = plan->values_max_bytes };
}

int plan_check_deadline(const struct plan *plan)
{
	return plan->deadline_ms && clock_ms(CLOCK_MONOTONIC) >= plan->deadline_ms ? -ETIMEDOUT : 0;
}

bool plan_grow(struct plan *plan)
{
	size_t capacity = 2 * plan->capacity ?: OPS_INITIAL;
	struct kvcache_result *results;
	struct kvcache_op *ops;

	if (capacity > KVCACHE_TXN_BATCH_MAX) {
		plan->err = -E2BIG;
		return false;
	}
	ops = reallocarray(plan->ops, capacity, sizeof(*ops));
	plan->ops = ops ?: plan->ops;
	results = reallocarray(plan->results, capacity, sizeof(*results));
	plan->results = results ?: plan->results;
	if (!ops || !results) {
		plan->err = -ENOMEM;
		return false;
	}
	plan->capacity = capacity;
	return true;
}

static int check(const struct plan *plan)
{
	if (plan->err)
		return plan->err;
	if (plan->early.bytes.failed)
		return -ENOMEM;
	return plan->values.len > plan->values_max_bytes ? -EMSGSIZE : 0;
}

/* Runs one batch of the operations that are left. Its values go after those so far. */
static int run_batch(struct plan *plan, struct kvcache *cache, unsigned int flags)
{
	struct buffer *values = &plan->values;
	size_t needed = VALUES_INITIAL_BYTES;

	/* After -ENOBUFS the batch has changed nothing, so it is safe to run again. */
	for (;;) {
		char *room = buffer_reserve(values, needed);
		int ran;

		if (!room)
			return -ENOMEM;
		ran = kvcache_batch(cache, plan->ops + plan->ran, plan->results + plan->ran,
				    plan->count - plan->ran, flags, room,
				    values->size - values->len, &needed);
		if (ran != -ENOBUFS)
			return ran;
		if (needed > plan->values_max_bytes - values->len)
			return -EMSGSIZE;
	}
}

int plan_run(struct plan *plan, struct kvcache *cache)
{
	return check(plan) ?: plan->count ? run_batch(plan, cache, 0) : 0;
}

int plan_run_in(struct plan *plan, struct kvcache *txn, unsigned int flags)
{
	while (plan->ran < plan->count) {
		size_t start = plan->values.len;
		int ran = check(plan) ?: run_batch(plan, txn, flags);

		if (ran < 0)
			return ran;
		for (; ran; ran--, plan->ran++) {
			plan->results[plan->ran].data_offset += start;
			plan->values.len += plan->results[plan->ran].data_len;
		}
	}
	return plan->early.bytes.failed ? -ENOMEM : plan->err;
}
