/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session's watched keys, each with the version and deadline that it had at WATCH.
 *
 * An absent key has no version, so one that is created and deleted again looks untouched
 * at EXEC. The client could have read it in between. To catch that, the watched keys are
 * checked in every batch that the session runs after WATCH, and not only in EXEC's.
 */
#ifndef COMMANDS_TRANSACTIONS_WATCH_H
#define COMMANDS_TRANSACTIONS_WATCH_H

#include "commands/plan.h"

#define WATCHES_MAX	1024

struct watch {
	uint64_t version;
	int64_t expire_at_ms;
	size_t key_start, key_len;
};

struct watches {
	struct buffer list;	/* struct watch */
	struct buffer keys;
	bool changed;
};

static inline size_t watches_count(const struct watches *watches)
{
	return watches->list.len / sizeof(struct watch);
}

/* Returns 0, -E2BIG or -ENOMEM. A key that is watched already keeps its first state. */
int watches_add(struct watches *watches, struct slice key, const struct kvcache_result *state);
/* Adds to @plan a check that each key still has its version and deadline. */
void watches_add_checks(const struct watches *watches, struct plan *plan);
void watches_release(struct watches *watches);

#endif
