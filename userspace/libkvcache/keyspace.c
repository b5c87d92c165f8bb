// SPDX-License-Identifier: MIT
/* Batches, scans, bulk deletion and events. */
#include <string.h>

#include "internal.h"

int kvcache_batch_sized(struct kvcache *c, const struct kvcache_op *ops,
			struct kvcache_result *results, size_t count,
			unsigned int flags, void *buf, size_t buf_len,
			size_t *buf_needed, size_t op_size, size_t result_size)
{
	struct kvcache_batch arg = batch_arg(ops, results, count, op_size, result_size);
	int ret;

	arg.buf = kvcache_ptr(buf);
	arg.buf_len = buf_len;
	arg.flags = flags;
	ret = request(c, KVCACHE_IOC_BATCH, &arg);
	if (ret == -ENOBUFS && buf_needed)
		*buf_needed = arg.buf_needed > SIZE_MAX ? SIZE_MAX : arg.buf_needed;
	return ret;
}

int kvcache_scan(struct kvcache *c, uint64_t *cursor, const void *pattern,
		 size_t pattern_len, unsigned int count, void *buf,
		 size_t buf_len, size_t *buf_used)
{
	struct kvcache_scan arg = {
		.cursor = *cursor,
		.pattern = kvcache_ptr(pattern),
		.buf = kvcache_ptr(buf),
		.pattern_len = kvcache_len(pattern_len),
		.buf_len = kvcache_len(buf_len),
		.count = count,
		.flags = pattern ? KVCACHE_SCAN_MATCH : 0,
	};
	int ret = request(c, KVCACHE_IOC_SCAN, &arg);

	if (ret >= 0)
		*cursor = arg.cursor;
	if (buf_used)
		*buf_used = arg.buf_used;
	return ret;
}

const void *kvcache_scan_key(const void **pos, size_t *key_len)
{
	const char *key = (const char *)*pos + sizeof(uint32_t);
	uint32_t len;

	memcpy(&len, *pos, sizeof(len));
	*key_len = len;
	*pos = key + len;
	return key;
}

int kvcache_delprefix(struct kvcache *c, const void *prefix, size_t prefix_len,
		      uint64_t *deleted)
{
	struct kvcache_delprefix arg = {
		.prefix = kvcache_ptr(prefix),
		.prefix_len = kvcache_len(prefix_len),
	};
	/* An empty prefix is more often an unset variable than a wish to flush. */
	int err = prefix_len ? request(c, KVCACHE_IOC_DELPREFIX, &arg) : -EINVAL;

	if (deleted)
		*deleted = arg.deleted;
	return err;
}

int kvcache_flush(struct kvcache *c, unsigned int flags)
{
	struct kvcache_op op = { .opcode = KVCACHE_OP_FLUSH, .flags = flags };
	struct kvcache_result result = { 0 };

	return run_op(c, &op, &result);
}

int kvcache_watch(struct kvcache *c, const void *prefix, size_t prefix_len,
		  unsigned int kinds, size_t queue_len, unsigned int flags)
{
	struct kvcache_watch arg = {
		.prefix = kvcache_ptr(prefix),
		.prefix_len = kvcache_len(prefix_len),
		.kinds = kinds,
		.buf_len = kvcache_len(queue_len),
		.flags = flags,
	};

	return request(c, KVCACHE_IOC_WATCH, &arg);
}

const struct kvcache_event *kvcache_event_next(const void *buf, size_t len,
					       const struct kvcache_event *prev)
{
	const char *next = prev ? (const char *)prev + prev->size : buf;
	size_t offset = (size_t)(next - (const char *)buf);

	return offset + sizeof(*prev) <= len ? (const void *)next : NULL;
}
