// SPDX-License-Identifier: MIT
/* Waiting for leases in an event loop. */
#include "internal.h"

int kvcache_wait_queue(struct kvcache *c)
{
	struct kvcache_wait_queue arg = { 0 };

	return request(c, KVCACHE_IOC_WAIT_QUEUE, &arg);
}

ssize_t kvcache_lease_async(struct kvcache *c, const void *key, size_t key_len,
			    void *buf, size_t buf_len, int queue, uint64_t id,
			    uint32_t lease_ms, uint64_t *token)
{
	struct kvcache_lease_async arg = {
		.key = kvcache_ptr(key),
		.buf = kvcache_ptr(buf),
		.id = id,
		.key_len = kvcache_len(key_len),
		.buf_len = kvcache_len(buf_len),
		.lease_ms = lease_ms,
		.queue = queue,
	};
	int ret = request(c, KVCACHE_IOC_LEASE_ASYNC, &arg);

	*token = ret < 0 ? 0 : arg.token;
	return ret;
}

int kvcache_cancel_wait(struct kvcache *c, int queue, uint64_t id)
{
	struct kvcache_lease_async arg = {
		.id = id,
		.queue = queue,
		.flags = KVCACHE_LEASE_CANCEL,
	};

	return request(c, KVCACHE_IOC_LEASE_ASYNC, &arg);
}
