// SPDX-License-Identifier: MIT
/* Transactions that stay open. A handle for them differs from a cache's only in its descriptor. */
#include <stdlib.h>
#include <unistd.h>

#include "internal.h"

static int begin(struct kvcache *c, struct kvcache *txn, uint32_t limit_ms)
{
	struct kvcache_begin arg = { .limit_ms = limit_ms };

	*txn = (struct kvcache){ .fd = request(c, KVCACHE_IOC_BEGIN, &arg), .is_txn = true };
	return txn->fd < 0 ? txn->fd : 0;
}

int kvcache_begin(struct kvcache *c, struct kvcache **out, uint32_t limit_ms)
{
	struct kvcache *txn = malloc(sizeof(*txn));
	int err = txn ? begin(c, txn, limit_ms) : -ENOMEM;

	*out = err ? NULL : txn;
	if (err)
		free(txn);
	return err;
}

int kvcache_commit(struct kvcache *txn)
{
	return request(txn, KVCACHE_IOC_COMMIT, NULL);
}

int kvcache_validate(struct kvcache *txn)
{
	return request(txn, KVCACHE_IOC_VALIDATE, NULL);
}

int kvcache_abort(struct kvcache *txn)
{
	return request(txn, KVCACHE_IOC_ABORT, NULL);
}

static int run_until_settled(struct kvcache *txn, int (*fn)(struct kvcache *txn, void *arg),
			     void *arg)
{
	int ret, err;

	/* A function may have failed only because its reads were of different moments. */
	do {
		ret = fn(txn, arg);
		err = ret < 0 ? kvcache_validate(txn) : kvcache_commit(txn);
	} while (err == -EAGAIN);
	if (ret < 0)
		kvcache_abort(txn);
	return err ? err : ret;
}

int kvcache_transact(struct kvcache *c, int (*fn)(struct kvcache *txn, void *arg), void *arg)
{
	struct kvcache txn;
	int ret;

	if (c->is_txn)
		return run_until_settled(c, fn, arg);
	ret = begin(c, &txn, 0);
	if (ret)
		return ret;
	ret = run_until_settled(&txn, fn, arg);
	close(txn.fd);
	return ret;
}
