// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "held.h"

#define PRUNE_MIN	16

struct held_lease {
	LIST_ENTRY(held_lease) link;
	struct slice key;
	struct kvcache *cache;
	uint64_t token;
	char bytes[];
};

static int compare_leases(const void *left, const void *right)
{
	const struct held_lease *a = left, *b = right;

	if (a->cache != b->cache)
		return (uintptr_t)a->cache < (uintptr_t)b->cache ? -1 : 1;
	return slice_compare(&a->key, &b->key);
}

/* Returns 0 if the lease stands, -ESTALE if it has ended, or an error. */
static int check(const struct held_lease *lease)
{
	const struct kvcache_op op = {
		.opcode = KVCACHE_OP_CHECK,
		.flags = KVCACHE_F_IF_LEASE,
		.key = kvcache_ptr(lease->key.data),
		.key_len = lease->key.len,
		.version = lease->token,
	};
	struct kvcache_result result = { 0 };
	int ran = kvcache_batch(lease->cache, &op, &result, 1, KVCACHE_BATCH_ATOMIC, NULL, 0, NULL);

	if (ran < 0)
		return ran;
	return result.flags & KVCACHE_R_APPLIED ? 0 : -ESTALE;
}

static void drop(struct held_leases *held, struct held_lease *lease)
{
	tdelete(lease, &held->tree, compare_leases);
	LIST_REMOVE(lease, link);
	held->count--;
	held->bytes -= sizeof(*lease) + lease->key.len;
	free(lease);
}

/*
 * A session is not told when another client's write ends one of its leases. Looking for those
 * each time that the list has doubled keeps it within twice the kernel's limit on leases.
 */
static void prune(struct held_leases *held)
{
	if (held->count < PRUNE_MIN || held->count < 2 * held->count_after_pruning)
		return;
	for (struct held_lease *lease = LIST_FIRST(&held->list), *next; lease; lease = next) {
		next = LIST_NEXT(lease, link);
		if (check(lease) == -ESTALE)
			drop(held, lease);
	}
	held->count_after_pruning = held->count;
}

bool held_add(struct held_leases *held, struct kvcache *cache, struct slice key, uint64_t token)
{
	struct held_lease *lease = malloc(sizeof(*lease) + key.len);

	if (!lease)
		return false;
	prune(held);
	*lease = (struct held_lease){ .key = { lease->bytes, key.len }, .cache = cache,
				      .token = token };
	memcpy(lease->bytes, key.data, key.len);
	if (!tsearch(lease, &held->tree, compare_leases)) {
		free(lease);
		return false;
	}
	LIST_INSERT_HEAD(&held->list, lease, link);
	held->count++;
	held->bytes += sizeof(*lease) + key.len;
	return true;
}

static struct held_lease *find(struct held_leases *held, struct kvcache *cache, struct slice key)
{
	const struct held_lease wanted = { .key = key, .cache = cache };
	struct held_lease **found = tfind(&wanted, &held->tree, compare_leases);

	return found ? *found : NULL;
}

int held_token(struct held_leases *held, struct kvcache *cache, struct slice key, uint64_t *token)
{
	struct held_lease *lease = find(held, cache, key);
	int err = lease ? check(lease) : 0;

	*token = lease && !err ? lease->token : 0;
	if (err != -ESTALE)
		return err;
	drop(held, lease);
	return 0;
}

void held_forget(struct held_leases *held, struct kvcache *cache, struct slice key, uint64_t token)
{
	struct held_lease *lease = find(held, cache, key);

	if (lease && lease->token == token)
		drop(held, lease);
}

void held_give_up_all(struct held_leases *held)
{
	for (struct held_lease *lease = LIST_FIRST(&held->list), *next; lease; lease = next) {
		next = LIST_NEXT(lease, link);
		kvcache_unlease(lease->cache, lease->key.data, lease->key.len, lease->token);
		drop(held, lease);
	}
	held->count_after_pruning = 0;
}
