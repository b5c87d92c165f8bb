// SPDX-License-Identifier: MIT
/* Getting, setting and deleting any number of keys, in plain batches. */
#include "internal.h"

/* Operations in one system call. More would save little, and these lie on the caller's stack. */
#define CHUNK	64

struct chunk {
	struct kvcache_op ops[CHUNK];
	struct kvcache_result results[CHUNK];
};

static size_t chunk_len(size_t left)
{
	return left < CHUNK ? left : CHUNK;
}

/* Prepares one operation on each of the first few @keys, and returns their number. */
static size_t prep_chunk(struct chunk *chunk, enum kvcache_opcode opcode, const struct iovec *keys,
			 size_t left)
{
	size_t count = chunk_len(left);

	for (size_t i = 0; i < count; i++)
		kvcache_prep(&chunk->ops[i], opcode, keys[i].iov_base, keys[i].iov_len);
	return count;
}

/* The values lie end to end, in the order of their keys. Returns their number. */
static ssize_t point_into(char *buf, struct iovec *values, size_t count)
{
	ssize_t found = 0;

	for (size_t i = 0; i < count; i++) {
		if (!values[i].iov_base)
			continue;
		values[i].iov_base = buf;
		buf += values[i].iov_len;
		found++;
	}
	return found;
}

ssize_t kvcache_get_many(struct kvcache *c, const struct iovec *keys, struct iovec *values,
			 size_t count, char **buf, size_t *size)
{
	size_t done = 0, used = 0, needed = 0;
	struct chunk chunk;

	while (done < count) {
		size_t len = prep_chunk(&chunk, KVCACHE_OP_GET, keys + done, count - done);
		int ran;

		if (reserve(buf, size, used + needed))
			return -ENOMEM;
		ran = kvcache_batch(c, chunk.ops, chunk.results, len, 0, *buf + used, *size - used,
				    &needed);
		if (ran == -ENOBUFS)
			continue;
		if (ran < 0)
			return ran;
		for (struct kvcache_result *r = chunk.results; r < chunk.results + ran; r++) {
			if (r->status)
				return r->status;
			/* The buffer may still move, so for now the address only marks a hit. */
			values[done].iov_base = r->flags & KVCACHE_R_FOUND ? *buf : NULL;
			values[done++].iov_len = r->data_len;
			used += r->data_len;
		}
		needed = 0;
	}
	return point_into(*buf, values, count);
}

/*
 * Gives each of @count writes a result. In a transaction, one that is refused fails the whole call.
 * Then the rest are run one at a time, so that only the right one gets the error.
 */
static void run_writes(struct kvcache *c, struct chunk *chunk, size_t count)
{
	bool singly = false;

	for (size_t done = 0; done < count;) {
		int ran = kvcache_batch(c, chunk->ops + done, chunk->results + done,
					singly ? 1 : count - done, 0, NULL, 0, NULL);

		if (ran >= 0)
			done += ran;
		else if (singly)
			chunk->results[done++] = (struct kvcache_result){ .status = ran };
		else
			singly = true;
	}
}

int kvcache_set_many(struct kvcache *c, const struct iovec *keys, const struct iovec *values,
		     size_t count, int64_t ttl_ms, int *errors)
{
	struct chunk chunk;
	int first_error = 0;

	for (size_t done = 0; done < count;) {
		size_t len = chunk_len(count - done);

		for (size_t i = 0, at = done; i < len; i++, at++)
			kvcache_prep_set(&chunk.ops[i], keys[at].iov_base, keys[at].iov_len,
					 values[at].iov_base, values[at].iov_len, ttl_ms);
		run_writes(c, &chunk, len);
		for (size_t i = 0; i < len; i++, done++) {
			first_error = first_error ?: chunk.results[i].status;
			if (errors)
				errors[done] = chunk.results[i].status;
		}
	}
	return first_error;
}

ssize_t kvcache_del_many(struct kvcache *c, const struct iovec *keys, size_t count)
{
	ssize_t deleted = 0;
	int first_error = 0;
	struct chunk chunk;

	for (size_t done = 0; done < count;) {
		size_t len = prep_chunk(&chunk, KVCACHE_OP_DEL, keys + done, count - done);

		run_writes(c, &chunk, len);
		for (size_t i = 0; i < len; i++, done++) {
			first_error = first_error ?: chunk.results[i].status;
			deleted += !!(chunk.results[i].flags & KVCACHE_R_FOUND);
		}
	}
	return first_error ?: deleted;
}
