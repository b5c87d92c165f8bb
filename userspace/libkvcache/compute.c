// SPDX-License-Identifier: MIT
/*
 * Get or compute, on a lease. The caller wants the value more than it wants it cached. So where
 * there is no lease to be had, or no room for the result, it still gets to compute the value.
 */
#include "internal.h"

/* Who asks for a lease, and how it waits: in the call, or in a queue. */
struct claim {
	uint32_t lease_ms;
	uint32_t wait_ms;
	bool in_queue;
	int queue;
	uint64_t id;
};

static ssize_t lease(struct kvcache *c, const void *key, size_t key_len, char *buf, size_t buf_len,
		     const struct claim *claim, uint64_t *token)
{
	if (claim->in_queue)
		return kvcache_lease_async(c, key, key_len, buf, buf_len, claim->queue, claim->id,
					   claim->lease_ms, token);
	return kvcache_lease(c, key, key_len, buf, buf_len, claim->wait_ms, claim->lease_ms, token);
}

static ssize_t run_claim(struct kvcache *c, const void *key, size_t key_len, char **buf,
			 size_t *size, const struct claim *claim, uint64_t *token)
{
	ssize_t len = -ENOENT;

	*token = 0;
	/* A lease is always a system call, and would make no copy of a hot value. */
	if (c->copies.counters || c->is_read_only)
		len = kvcache_get_alloc(c, key, key_len, buf, size);
	if (len != -ENOENT || c->is_read_only)
		return len;

	len = 0;
	do {
		len = reserve(buf, size, len) ?:
		      lease(c, key, key_len, *buf, *size - 1, claim, token);
	} while (must_read_again(*buf, *size, len));
	return *token || len == -ENOLCK ? -ENOENT : len;
}

ssize_t kvcache_claim(struct kvcache *c, const void *key, size_t key_len,
		      char **buf, size_t *size, uint32_t wait_ms, uint32_t lease_ms,
		      uint64_t *token)
{
	struct claim claim = { .lease_ms = lease_ms, .wait_ms = wait_ms };

	return run_claim(c, key, key_len, buf, size, &claim, token);
}

ssize_t kvcache_claim_async(struct kvcache *c, const void *key, size_t key_len,
			    char **buf, size_t *size, int queue, uint64_t id, uint32_t lease_ms,
			    uint64_t *token)
{
	struct claim claim = { .lease_ms = lease_ms, .in_queue = true, .queue = queue, .id = id };

	return run_claim(c, key, key_len, buf, size, &claim, token);
}

int kvcache_settle(struct kvcache *c, const void *key, size_t key_len,
		   const void *value, size_t value_len, int64_t ttl_ms, uint64_t token)
{
	int err;

	/* Without a lease, the value might overwrite a newer one, or undo a deletion. */
	if (!token)
		return -ESTALE;
	if (!value)
		return kvcache_unlease(c, key, key_len, token);
	err = kvcache_fill(c, key, key_len, value, value_len, ttl_ms, token);
	if (err)
		kvcache_unlease(c, key, key_len, token);
	return err;
}

ssize_t kvcache_get_or_compute(struct kvcache *c, const void *key, size_t key_len,
			       char **buf, size_t *size, int64_t ttl_ms, uint32_t lease_ms,
			       ssize_t (*compute)(char **buf, size_t *size, void *arg), void *arg)
{
	uint64_t token;
	ssize_t len;
	int err;

	if (ttl_ms < 0)
		return -ERANGE;
	len = kvcache_claim(c, key, key_len, buf, size, UINT32_MAX, lease_ms, &token);
	if (len != -ENOENT)
		return len;

	len = compute(buf, size, arg);
	/* As from snprintf() that ran out of room. What lies past the buffer must not be cached. */
	if (len > 0 && (size_t)len > *size)
		len = -ENOBUFS;
	if (len >= 0)
		len = reserve(buf, size, len) ?: len;
	if (len >= 0)
		(*buf)[len] = '\0';
	err = kvcache_settle(c, key, key_len, len < 0 ? NULL : *buf, len, ttl_ms, token);
	return err == -ERANGE ? err : len;
}
