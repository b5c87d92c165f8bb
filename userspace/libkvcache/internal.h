/* SPDX-License-Identifier: MIT */
/* What the library's files share: the handle, and the ioctl wrapper. */
#ifndef LIBKVCACHE_INTERNAL_H
#define LIBKVCACHE_INTERNAL_H

#include <errno.h>
#include <stdbool.h>
#include <sys/ioctl.h>

#include "kvcache.h"
#include "table.h"

struct copies {
	_Atomic uint32_t *counters;	/* the cache's, mapped; NULL if no copies are kept */
	size_t counters_bytes;
	struct table table;
};

struct kvcache {
	int fd;
	bool is_txn;
	struct copies copies;
};

ssize_t kvcache_get_with_copies(struct kvcache *c, const void *key, size_t key_len, void *buf,
				size_t buf_len);
void kvcache_drop_copies(struct kvcache *c);

static inline int request(struct kvcache *c, unsigned long number, void *arg)
{
	int ret = ioctl(c->fd, number, arg);

	return ret < 0 ? -errno : ret;
}

/*
 * Narrows a length to a 32-bit field. One that is too large must not wrap round to a
 * valid one, so it becomes UINT32_MAX, which is past every limit of the module.
 */
static inline uint32_t len32(size_t len)
{
	return len > UINT32_MAX ? UINT32_MAX : (uint32_t)len;
}

static inline ssize_t get_from_kernel(struct kvcache *c, const void *key, size_t key_len,
				      void *buf, size_t buf_len)
{
	struct kvcache_get arg = {
		.key = kvcache_ptr(key),
		.buf = kvcache_ptr(buf),
		.key_len = len32(key_len),
		.buf_len = len32(buf_len),
	};

	return request(c, KVCACHE_IOC_GET, &arg);
}

#endif /* LIBKVCACHE_INTERNAL_H */
