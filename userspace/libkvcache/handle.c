// SPDX-License-Identifier: MIT
/* Opening and closing a cache. */
#include <stdlib.h>
#include <unistd.h>

#include "internal.h"

const char *kvcache_default_device(void)
{
	const char *path = secure_getenv("KVCACHE_DEVICE");

	return path && *path ? path : KVCACHE_DEVICE;
}

int kvcache_open(struct kvcache **out, const char *path, int flags)
{
	struct kvcache *c;
	uint64_t features;
	int fd, err;

	*out = NULL;
	flags &= ~O_CLOEXEC;
	if (flags != O_RDONLY && flags != O_WRONLY && flags != O_RDWR)
		return -EINVAL;

	/* A wrong path may name a FIFO or a terminal: do not block on it, or adopt it. */
	fd = open(path ? path : kvcache_default_device(),
		  flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0)
		return errno == ENOENT || errno == ENXIO ? -ENODEV : -errno;

	c = malloc(sizeof(*c));
	if (!c) {
		close(fd);
		return -ENOMEM;
	}
	*c = (struct kvcache){ .fd = fd, .is_read_only = flags == O_RDONLY };

	/* Check that this is kvcache. Other drivers refuse the ioctl with assorted errors. */
	err = kvcache_features(c, &features);
	if (err) {
		kvcache_close(c);
		return -ENOTTY;
	}
	*out = c;
	return 0;
}

void kvcache_close(struct kvcache *c)
{
	if (!c)
		return;
	kvcache_drop_copies(c);
	close(c->fd);
	free(c);
}

int kvcache_fd(const struct kvcache *c)
{
	return c->fd;
}

int kvcache_features(struct kvcache *c, uint64_t *features)
{
	struct kvcache_features arg = { 0 };
	int err = request(c, KVCACHE_IOC_FEATURES, &arg);

	*features = arg.features;
	return err;
}
