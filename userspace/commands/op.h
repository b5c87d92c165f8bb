/* SPDX-License-Identifier: GPL-2.0-only */
/* Running one operation at once, with no plan. */
#ifndef COMMANDS_OP_H
#define COMMANDS_OP_H

#include <kvcache.h>

#include "resp/buffer.h"

/* Runs @op on @key. Any value lands in @buf. Returns 0 or a negative errno value. */
static inline int run_on_key(struct kvcache *cache, struct kvcache_op op, struct slice key,
			     struct kvcache_result *result, char *buf, size_t buf_len)
{
	int ran;

	op.key = kvcache_ptr(key.data);
	op.key_len = key.len;
	ran = kvcache_batch(cache, &op, result, 1, 0, buf, buf_len, NULL);
	return ran < 0 ? ran : result->status;
}

#endif
