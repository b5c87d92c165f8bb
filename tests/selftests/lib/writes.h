/* SPDX-License-Identifier: GPL-2.0-only */
/* Short names for writes whose size matters, and whose bytes do not. */
#ifndef SELFTESTS_WRITES_H
#define SELFTESTS_WRITES_H

#include "cache.h"

#define SET_OF(name, len, ...)	OP(SET, KEY(name), BYTES(zeroes(), len), __VA_ARGS__)
#define APPEND_OF(name, len)	OP(APPEND, KEY(name), BYTES(zeroes(), len))
#define PATCH_OF(name, at, len)	OP(SETRANGE, KEY(name), BYTES(zeroes(), len), .number = (at))
#define GIVE_TTL(name)		OP(EXPIRE, KEY(name), .flags = F(TTL), .time_ms = HOUR_MS)
#define MOVE(how, from, to)	OP(how, KEY(from), OPERAND(to))

/* Runs the operations as one atomic batch. Gives 0 or the batch's error. */
#define ATOMICALLY(fd, ...) ({						\
	const struct kvcache_op ops_[] = { __VA_ARGS__ };		\
									\
	run_atomically(fd, ops_, sizeof(ops_) / sizeof(*ops_));		\
})

long run_atomically(int fd, const struct kvcache_op *ops, unsigned int count);

/* Gives KVCACHE_VALUE_MAX bytes that take no RAM. */
const void *zeroes(void);

#endif
