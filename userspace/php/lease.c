// SPDX-License-Identifier: MIT
/*
 * The leases of the current request. The module ends a lease when its process dies, but a worker
 * outlives its requests. So every lease is listed here, and the end of the request gives up those
 * that are left, as after a fatal error while another fiber was computing a value.
 */
#include "extension.h"

#include <unistd.h>

/* Call this before asking for the lease, since running out of memory here does not return. */
struct lease *lease_new(struct kvcache *cache, const char *key, size_t key_len)
{
	struct lease *lease = emalloc(sizeof(*lease) + key_len);

	*lease = (struct lease){ .next = G(leases), .cache = cache, .key_len = key_len };
	memcpy(lease->key, key, key_len);
	G(leases) = lease;
	return lease;
}

/* Call this once the lease has its token. */
void lease_note_owner(struct lease *lease)
{
	lease->pid = getpid();
	lease->fiber = EG(active_fiber);
}

/* A forked child has a copy of its parent's tokens. They would work, but are not its to use. */
bool lease_is_ours(const struct lease *lease)
{
	return lease->token && lease->pid == getpid();
}

/* Returns a lease on the same key that this process holds, or NULL. */
const struct lease *lease_find_rival(const struct lease *lease)
{
	for (const struct lease *other = G(leases); other; other = other->next)
		if (other != lease && other->cache == lease->cache &&
		    other->key_len == lease->key_len &&
		    !memcmp(other->key, lease->key, lease->key_len) && lease_is_ours(other))
			return other;
	return NULL;
}

/* Stores @bytes if they are not NULL and the cache takes them, ends the lease, and frees it. */
void lease_end(struct lease *lease, const zend_string *bytes, int64_t ttl_ms)
{
	struct lease **link = &G(leases);

	if (lease_is_ours(lease))
		kvcache_settle(lease->cache, lease->key, lease->key_len,
			       bytes ? ZSTR_VAL(bytes) : NULL, bytes ? ZSTR_LEN(bytes) : 0, ttl_ms,
			       lease->token);
	while (*link != lease)
		link = &(*link)->next;
	*link = lease->next;
	efree(lease);
}

void lease_end_all(void)
{
	while (G(leases))
		lease_end(G(leases), NULL, 0);
}
