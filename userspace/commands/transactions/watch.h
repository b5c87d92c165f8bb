/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session's watched keys, each with the version and deadline that it had at WATCH. A client may
 * watch for as long as it likes, so no transaction is open meanwhile. EXEC's begins with a check
 * of each key.
 *
 * An absent key has no version, so one that is created and deleted again looks untouched at
 * EXEC. The client could have read it in between. To catch that, each command after WATCH also
 * checks the watched keys that it names.
 */
#ifndef COMMANDS_TRANSACTIONS_WATCH_H
#define COMMANDS_TRANSACTIONS_WATCH_H

#include "commands/plan.h"

#define WATCHES_MAX	KVCACHE_TXN_KEYS_MAX

struct watch;

struct watches {
	void *tree;		/* of tsearch(), by key */
	struct watch *list;	/* the same */
	size_t count;
	size_t bytes;		/* about the memory that they take */
	bool changed;
};

/*
 * Takes the key's @state from KVCACHE_OP_DEADLINE. Returns 0, -E2BIG or -ENOMEM. A key that is
 * watched already keeps its first state.
 */
int watches_add(struct watches *watches, struct slice key, const struct kvcache_result *state);
/* These add to @plan a check that @key, if it is watched, or each watched key is as it was. */
void watches_add_check(const struct watches *watches, struct slice key, struct plan *plan);
void watches_add_checks(const struct watches *watches, struct plan *plan);
void watches_release(struct watches *watches);

#endif
