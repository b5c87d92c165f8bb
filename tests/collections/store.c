// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <sys/param.h>

#include "store.h"

struct stored stored;

void store_set(enum kvcache_type type, struct slice value)
{
	stored.type = type;
	stored.value.len = 0;
	buffer_append(&stored.value, value.data, value.len);
}

static size_t get_range(const struct kvcache_op *op, char *buf, size_t buf_len)
{
	size_t start = op->number, end = MIN((size_t)op->end + 1, stored.value.len);

	if (start >= end)
		return 0;
	assert(end - start <= buf_len);
	memcpy(buf, stored.value.data + start, end - start);
	stored.read_bytes += end - start;
	return end - start;
}

static void set_range(const struct kvcache_op *op)
{
	struct buffer *value = &stored.value;
	size_t end = op->number + op->value_len;

	/* A gap would be a page that nothing has written. */
	assert((size_t)op->number <= value->len && end <= KVCACHE_VALUE_MAX);
	buffer_reserve(value, op->value_len);
	memcpy(value->data + op->number, (const void *)(uintptr_t)op->value, op->value_len);
	if (end > value->len || op->flags & KVCACHE_F_TRUNCATE)
		value->len = end;
	stored.type = (op->flags & KVCACHE_TYPE_MASK) >> KVCACHE_TYPE_SHIFT;
	stored.written_bytes += op->value_len;
}

int kvcache_batch_sized(struct kvcache *c, const struct kvcache_op *ops,
			struct kvcache_result *results, size_t count, unsigned int flags, void *buf,
			size_t buf_len, size_t *buf_needed, size_t op_size, size_t result_size)
{
	assert(!c && !flags && !buf_needed);
	assert(op_size == sizeof(*ops) && result_size == sizeof(*results));
	for (size_t i = 0; i < count; i++) {
		results[i] = (struct kvcache_result){ .flags = stored.type ? KVCACHE_R_FOUND : 0 };
		if (ops[i].opcode == KVCACHE_OP_GETRANGE)
			results[i].data_len = get_range(&ops[i], buf, buf_len);
		else if (ops[i].opcode == KVCACHE_OP_SETRANGE)
			set_range(&ops[i]);
		else
			store_set(KVCACHE_TYPE_STRING, slice_of(""));
		results[i].flags |= stored.type << KVCACHE_TYPE_SHIFT;
		results[i].value_len = stored.value.len;
	}
	return (int)count;
}
