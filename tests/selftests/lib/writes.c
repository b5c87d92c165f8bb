// SPDX-License-Identifier: GPL-2.0-only
#include "writes.h"

long run_atomically(int fd, const struct kvcache_op *ops, unsigned int count)
{
	static struct kvcache_result results[KVCACHE_BATCH_MAX];
	long done = run_batch(fd, ops, results, count, ATOMIC);

	return done < 0 ? done : 0;
}

const void *zeroes(void)
{
	static const void *bytes;

	if (!bytes)
		bytes = map_read_only(KVCACHE_VALUE_MAX);
	return bytes;
}
