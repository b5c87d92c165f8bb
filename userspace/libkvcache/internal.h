/* SPDX-License-Identifier: MIT */
/* What the library's files share: the handle, and the ioctl wrapper. */
#ifndef LIBKVCACHE_INTERNAL_H
#define LIBKVCACHE_INTERNAL_H

#include <errno.h>
#include <stdbool.h>
#include <sys/ioctl.h>

#include "kvcache.h"
#include "table.h"

struct copies {
	_Atomic uint32_t *counters;	/* the cache's, mapped; NULL if no copies are kept */
	size_t counters_bytes;
	struct table table;
};

struct kvcache {
	int fd;
	bool is_txn;
	bool is_read_only;
	struct copies copies;
};

ssize_t kvcache_get_with_copies(struct kvcache *c, const void *key, size_t key_len, void *buf,
				size_t buf_len);
void kvcache_drop_copies(struct kvcache *c);

/* Makes a caller's buffer hold @len bytes and a NUL. Keeps its contents, even if this fails. */
int kvcache_grow(char **buf, size_t *size, size_t len);

static inline int reserve(char **buf, size_t *size, size_t len)
{
	return *buf && len < *size ? 0 : kvcache_grow(buf, size, len);
}

/*
 * Takes the result of a read into the buffer, whose last byte was kept back for the NUL. Returns
 * whether the value did not fit, so that the read must be made again.
 */
static inline bool must_read_again(char *buf, size_t size, ssize_t len)
{
	if (len >= 0 && (size_t)len < size)
		buf[len] = '\0';
	return len >= 0 && (size_t)len >= size;
}

static inline int request(struct kvcache *c, unsigned long number, void *arg)
{
	int ret = ioctl(c->fd, number, arg);

	return ret < 0 ? -errno : ret;
}

/* A plain batch that has no buffer. */
static inline struct kvcache_batch batch_arg(const struct kvcache_op *ops,
					     struct kvcache_result *results, size_t count,
					     size_t op_size, size_t result_size)
{
	return (struct kvcache_batch){
		.ops = kvcache_ptr(ops),
		.results = kvcache_ptr(results),
		.count = kvcache_len(count),
		.op_size = kvcache_len(op_size),
		.result_size = kvcache_len(result_size),
	};
}

/* Runs one operation that returns no bytes. */
static inline int run_op(struct kvcache *c, const struct kvcache_op *op,
			 struct kvcache_result *result)
{
	struct kvcache_batch arg = batch_arg(op, result, 1, sizeof(*op), sizeof(*result));
	int ret = request(c, KVCACHE_IOC_BATCH, &arg);

	return ret < 0 ? ret : result->status;
}

static inline ssize_t get_from_kernel(struct kvcache *c, const void *key, size_t key_len,
				      void *buf, size_t buf_len)
{
	struct kvcache_get arg = {
		.key = kvcache_ptr(key),
		.buf = kvcache_ptr(buf),
		.key_len = kvcache_len(key_len),
		.buf_len = kvcache_len(buf_len),
	};

	return request(c, KVCACHE_IOC_GET, &arg);
}

#endif /* LIBKVCACHE_INTERNAL_H */
