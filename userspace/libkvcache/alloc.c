// SPDX-License-Identifier: MIT
/*
 * Reading into a buffer that grows. Each read is a loop, since another process may store a longer
 * value between the call that learns the length and the next.
 */
#include <stdlib.h>

#include "internal.h"

/* Most values fit at the first try, and so does any that a local copy can hold. */
#define FIRST_SIZE	(KVCACHE_COPY_VALUE_MAX + 1)

int kvcache_grow(char **buf, size_t *size, size_t len)
{
	/* The extra half keeps the loops short while a value, or a list of them, grows. */
	size_t wanted = len < FIRST_SIZE ? FIRST_SIZE : len + len / 2;
	char *grown = wanted > len ? realloc(*buf, wanted) : NULL;

	if (!grown)
		return -ENOMEM;
	*buf = grown;
	*size = wanted;
	return 0;
}

ssize_t kvcache_get_alloc(struct kvcache *c, const void *key, size_t key_len,
			  char **buf, size_t *size)
{
	ssize_t len = 0;

	do {
		len = reserve(buf, size, len) ?: kvcache_get(c, key, key_len, *buf, *size - 1);
	} while (must_read_again(*buf, *size, len));
	return len;
}

ssize_t kvcache_get_versioned_alloc(struct kvcache *c, const void *key, size_t key_len,
				    char **buf, size_t *size, uint64_t *version)
{
	ssize_t len = 0;

	*version = 0;
	do {
		len = reserve(buf, size, len) ?:
		      kvcache_get_versioned(c, key, key_len, *buf, *size - 1, version);
	} while (must_read_again(*buf, *size, len));
	return len;
}

int kvcache_scan_alloc(struct kvcache *c, uint64_t *cursor, const void *pattern,
		       size_t pattern_len, unsigned int count, char **buf, size_t *size)
{
	size_t needed = 0;
	int ret;

	do {
		ret = reserve(buf, size, needed) ?:
		      kvcache_scan(c, cursor, pattern, pattern_len, count, *buf, *size, &needed);
	} while (ret == -ENOBUFS);
	return ret;
}
