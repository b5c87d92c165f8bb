// SPDX-License-Identifier: GPL-2.0-only
/* Keeping a session's watched keys. */
#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "watch.h"

/* What tsearch() and malloc() add to each watch. */
#define OVERHEAD_BYTES	48

struct watch {
	struct slice key;	/* first, so that slice_compare() takes a watch too */
	struct watch *next;
	uint64_t version;
	int64_t deadline;
	char bytes[];
};

int watches_add(struct watches *watches, struct slice key, const struct kvcache_result *state)
{
	struct watch *watch;

	if (tfind(&key, &watches->tree, slice_compare))
		return 0;
	if (watches->count == WATCHES_MAX)
		return -E2BIG;
	watch = malloc(sizeof(*watch) + key.len);
	if (!watch)
		return -ENOMEM;
	*watch = (struct watch){ { watch->bytes, key.len }, watches->list, state->version,
				 state->number };
	memcpy(watch->bytes, key.data, key.len);
	if (!tsearch(watch, &watches->tree, slice_compare)) {
		free(watch);
		return -ENOMEM;
	}
	watches->list = watch;
	watches->count++;
	watches->bytes += sizeof(*watch) + key.len + OVERHEAD_BYTES;
	return 0;
}

static void add_check(const struct watch *watch, struct plan *plan)
{
	struct kvcache_op *op = plan_add(plan, KVCACHE_OP_CHECK, watch->key);

	op->flags = KVCACHE_F_IF_DEADLINE;
	op->version = watch->version;
	op->time_ms = watch->deadline;
}

void watches_add_check(const struct watches *watches, struct slice key, struct plan *plan)
{
	struct watch *const *found = tfind(&key, &watches->tree, slice_compare);

	if (found)
		add_check(*found, plan);
}

void watches_add_checks(const struct watches *watches, struct plan *plan)
{
	for (const struct watch *watch = watches->list; watch; watch = watch->next)
		add_check(watch, plan);
}

void watches_release(struct watches *watches)
{
	tdestroy(watches->tree, free);
	*watches = (struct watches){ 0 };
}
