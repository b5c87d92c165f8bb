// SPDX-License-Identifier: GPL-2.0-only
/* The floor: each operation is an ioctl on /dev/null, which does nothing. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "store.h"

static int null;

static void floor_open(uint64_t cap_bytes)
{
	(void)cap_bytes;
	null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0)
		err(1, "/dev/null");
}

static void floor_close(void)
{
	close(null);
}

static ssize_t floor_get(const struct key *key)
{
	ioctl(null, KVCACHE_IOC_GET, key);
	return VALUE_LEN;
}

static bool floor_set(const struct key *key, size_t len, int64_t ttl_ms)
{
	(void)len;
	(void)ttl_ms;
	ioctl(null, KVCACHE_IOC_SET, key);
	return true;
}

const struct store floor_store = {
	.name = "floor",
	.open = floor_open,
	.close = floor_close,
	.get = floor_get,
	.set = floor_set,
};
