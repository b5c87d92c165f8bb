/* SPDX-License-Identifier: GPL-2.0-only */
/* Open transactions. The functions of cache.h take their descriptors too. */
#ifndef SELFTESTS_TXN_H
#define SELFTESTS_TXN_H

#include "cache.h"

#define COMMIT	KVCACHE_BATCH_COMMIT

static inline int begin_for(int fd, unsigned int limit_ms)
{
	long txn = call(fd, KVCACHE_IOC_BEGIN, &(struct kvcache_begin){ limit_ms });

	require(txn >= 0);
	return txn;
}

/* With the longest time limit, for the sake of a busy host. */
static inline int begin(int fd)
{
	return begin_for(fd, KVCACHE_TXN_LIMIT_MAX_MS);
}

static inline long commit(int txn)
{
	return call(txn, KVCACHE_IOC_COMMIT, NULL);
}

static inline long validate(int txn)
{
	return call(txn, KVCACHE_IOC_VALIDATE, NULL);
}

static inline long abort_txn(int txn)
{
	return call(txn, KVCACHE_IOC_ABORT, NULL);
}

/* Runs the operations as one batch of a transaction. Gives how many ran, or an error. */
#define IN_TXN(txn, flags, ...) ({						\
	const struct kvcache_op ops_[] = { __VA_ARGS__ };			\
	struct kvcache_result results_[sizeof(ops_) / sizeof(*ops_)];		\
										\
	run_batch(txn, ops_, results_, sizeof(ops_) / sizeof(*ops_), flags);	\
})

/*
 * Runs @op on the keys "PREFIX:0" and on, as one batch. If @key_len is not 0, each key is padded
 * to that. Gives how many ran, or an error.
 */
long run_on_keys(int fd, struct kvcache_op op, const char *prefix, unsigned int count,
		 size_t key_len, unsigned int flags);

#endif
