/* SPDX-License-Identifier: MIT */
/* What the library's files share: the handle, and the ioctl wrapper. */
#ifndef LIBKVCACHE_INTERNAL_H
#define LIBKVCACHE_INTERNAL_H

#include <errno.h>
#include <stdbool.h>
#include <sys/ioctl.h>

#include "kvcache.h"

struct kvcache {
	int fd;
	bool is_txn;
};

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

#endif /* LIBKVCACHE_INTERNAL_H */
