/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The leases that a session has taken.
 *
 * To the kernel, all the sessions of a service are one holder. So each session keeps its own
 * tokens, to give them up when it ends, and so that it never waits for itself.
 */
#ifndef COMMANDS_LEASES_HELD_H
#define COMMANDS_LEASES_HELD_H

#include <sys/queue.h>

#include <kvcache.h>

#include "resp/buffer.h"

/* A zeroed struct is an empty list. */
struct held_leases {
	LIST_HEAD(, held_lease) list;
	void *tree;		/* of tsearch(): the same, by cache and key */
	size_t count;
	size_t count_after_pruning;
	size_t bytes;
};

/* The session must hold no other lease on @key. Returns false when out of memory. */
bool held_add(struct held_leases *held, struct kvcache *cache, struct slice key, uint64_t token);
/* Gives the token of the session's lease on @key if that still stands, or else 0. May fail. */
int held_token(struct held_leases *held, struct kvcache *cache, struct slice key, uint64_t *token);
void held_forget(struct held_leases *held, struct kvcache *cache, struct slice key, uint64_t token);
void held_give_up_all(struct held_leases *held);

#endif
