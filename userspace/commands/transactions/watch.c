// SPDX-License-Identifier: GPL-2.0-only
/* Keeping the list of a session's watched keys. */
#include <errno.h>

#include "watch.h"

static const struct watch *watch_at(const struct watches *watches, size_t index)
{
	return (const struct watch *)watches->list.data + index;
}

static struct slice key_at(const struct watches *watches, size_t index)
{
	const struct watch *watch = watch_at(watches, index);

	return (struct slice){ watches->keys.data + watch->key_start, watch->key_len };
}

int watches_add(struct watches *watches, struct slice key, const struct kvcache_result *state)
{
	struct watch watch = { state->version, state->expire_at_ms, watches->keys.len, key.len };

	for (size_t i = 0; i < watches_count(watches); i++)
		if (slice_equal(key_at(watches, i), key))
			return 0;
	if (watches_count(watches) == WATCHES_MAX)
		return -E2BIG;
	if (!buffer_reserve(&watches->keys, key.len) ||
	    !buffer_reserve(&watches->list, sizeof(watch)))
		return -ENOMEM;
	buffer_append(&watches->keys, key.data, key.len);
	buffer_append(&watches->list, &watch, sizeof(watch));
	return 0;
}

void watches_add_checks(const struct watches *watches, struct plan *plan)
{
	for (size_t i = 0; i < watches_count(watches); i++) {
		const struct watch *watch = watch_at(watches, i);
		struct kvcache_op *op = plan_add(plan, KVCACHE_OP_CHECK, key_at(watches, i));

		op->version = watch->version;
		if (watch->version) {
			op->flags = KVCACHE_F_EXPIRE_AT;
			op->time_ms = watch->expire_at_ms;
		}
	}
}

void watches_release(struct watches *watches)
{
	buffer_release(&watches->list);
	buffer_release(&watches->keys);
	watches->changed = false;
}
