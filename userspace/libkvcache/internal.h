/* SPDX-License-Identifier: MIT */
#ifndef LIBKVCACHE_INTERNAL_H
#define LIBKVCACHE_INTERNAL_H

#include <errno.h>
#include <sys/ioctl.h>

#include "kvcache.h"

struct kvcache {
	int fd;
};

static inline int request(struct kvcache *c, unsigned long number, void *arg)
{
	int ret = ioctl(c->fd, number, arg);

	return ret < 0 ? -errno : ret;
}

/*
 * A length for a 32-bit field. One that does not fit must not wrap to a valid
 * one: saturated, it is still past every limit, and the module refuses it.
 */
static inline uint32_t len32(size_t len)
{
	return len > UINT32_MAX ? UINT32_MAX : (uint32_t)len;
}

#endif /* LIBKVCACHE_INTERNAL_H */
