// SPDX-License-Identifier: GPL-2.0-only
/* Running a plan as one batch, and managing its buffers. */
#include <errno.h>

#include "plan.h"

#define VALUES_INITIAL_BYTES	(256 << 10)
#define KEPT_MAX_BYTES		(4 << 20)

void plan_reset(struct plan *plan)
{
	plan->count = 0;
	plan->guard_count = 0;
	plan->overflowed = false;
	plan->early.bytes.len = 0;
	plan->early.bytes.failed = false;
}

void plan_trim(struct plan *plan)
{
	if (plan->values.size + plan->early.bytes.size > KEPT_MAX_BYTES)
		plan_release(plan);
}

void plan_release(struct plan *plan)
{
	buffer_release(&plan->values);
	buffer_release(&plan->early.bytes);
}

int plan_run(struct plan *plan, struct kvcache *cache, unsigned int flags)
{
	size_t needed = VALUES_INITIAL_BYTES;
	int ran;

	if (plan->overflowed)
		return -E2BIG;
	if (plan->early.bytes.failed)
		return -ENOMEM;
	if (!plan->count)
		return 0;
	/* After -ENOBUFS the batch has changed nothing, so it is safe to run again. */
	do {
		if (needed > plan->values_max_bytes)
			return -EMSGSIZE;
		if (!buffer_reserve(&plan->values, needed))
			return -ENOMEM;
		ran = kvcache_batch(cache, plan->ops, plan->results, plan->count, flags,
				    plan->values.data, plan->values.size, &needed);
	} while (ran == -ENOBUFS);
	return ran;
}
