// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "txn.h"

#define SHORT_KEY_MAX 32

long run_on_keys(int fd, struct kvcache_op op, const char *prefix, unsigned int count,
		 size_t key_len, unsigned int flags)
{
	struct kvcache_result *results = calloc(count, sizeof(*results));
	struct kvcache_op *ops = calloc(count, sizeof(*ops));
	size_t stride = key_len ?: SHORT_KEY_MAX;
	char *keys = calloc(count, stride);
	long ran;

	require(results && ops && keys);
	for (unsigned int i = 0; i < count; i++) {
		char *key = keys + i * stride;
		size_t len = snprintf(key, stride, "%s:%u", prefix, i);

		ops[i] = op;
		ops[i].key = address(key);
		ops[i].key_len = key_len ?: len;
	}
	ran = run_batch(fd, ops, results, count, flags);
	for (long i = 0; i < ran; i++)
		require(!results[i].status);
	free(keys);
	free(ops);
	free(results);
	return ran;
}
