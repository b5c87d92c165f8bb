/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells whether libkvcache answered from a copy, by standing in for the C library's ioctl(). */
#ifndef LIBRARY_LOCAL_H
#define LIBRARY_LOCAL_H

#include <kvcache.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "../selftests/lib/cache.h"

/* This thread's ioctls, and those of them that were KVCACHE_IOC_GET_COPY. */
static _Thread_local unsigned long ioctls, copy_ioctls;
/* A request to refuse, as a module does that does not know it. */
static unsigned long unknown_request;

/* C libraries declare the request with different types. The kernel reads 32 bits of it. */
int counted_ioctl(int fd, unsigned int request, ...) __asm__("ioctl");

int counted_ioctl(int fd, unsigned int request, ...)
{
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	ioctls++;
	copy_ioctls += request == KVCACHE_IOC_GET_COPY;
	if (request == unknown_request) {
		errno = ENOTTY;
		return -1;
	}
	return (int)syscall(SYS_ioctl, fd, request, argument);
}

static inline struct kvcache *open_with_copies(int mode, size_t bytes)
{
	struct kvcache *c;

	require(!kvcache_open(&c, NULL, mode) && !kvcache_keep_copies(c, bytes));
	return c;
}

/* What fetch() has read last in this thread. */
static _Thread_local struct {
	char value[8 * KB + 1];	/* with a NUL after it */
	bool was_local;
} fetched;

static inline ssize_t fetch(struct kvcache *c, const char *key)
{
	unsigned long before = ioctls;
	ssize_t len = kvcache_get(c, key, strlen(key), fetched.value, sizeof(fetched.value) - 1);

	require(len == -ENOENT || (len >= 0 && len < (ssize_t)sizeof(fetched.value)));
	fetched.was_local = ioctls == before;
	fetched.value[len < 0 ? 0 : len] = '\0';
	return len;
}

/* Reads the key until a copy answers. It takes a few reads, and more if the epoch moves. */
static inline bool becomes_local(struct kvcache *c, const char *key)
{
	for (int i = 0; i < 100; i++)
		if (fetch(c, key) >= 0 && fetched.was_local)
			return true;
	return false;
}

#endif
