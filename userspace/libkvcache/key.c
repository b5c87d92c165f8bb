// SPDX-License-Identifier: MIT
/* Requests on one key, leases included. */
#include "internal.h"

ssize_t kvcache_get(struct kvcache *c, const void *key, size_t key_len,
		    void *buf, size_t buf_len)
{
	if (c->copies.counters)
		return kvcache_get_with_copies(c, key, key_len, buf, buf_len);
	return get_from_kernel(c, key, key_len, buf, buf_len);
}

int kvcache_set(struct kvcache *c, const void *key, size_t key_len,
		const void *value, size_t value_len, int64_t ttl_ms)
{
	struct kvcache_set arg = {
		.key = kvcache_ptr(key),
		.value = kvcache_ptr(value),
		.key_len = len32(key_len),
		.value_len = len32(value_len),
		.ttl_ms = ttl_ms,
	};

	return request(c, KVCACHE_IOC_SET, &arg);
}

static struct kvcache_op key_op(enum kvcache_opcode opcode, const void *key,
				size_t key_len)
{
	return (struct kvcache_op){
		.opcode = opcode,
		.key = kvcache_ptr(key),
		.key_len = len32(key_len),
	};
}

static int add_ttl(struct kvcache_op *op, int64_t ttl_ms)
{
	if (ttl_ms < 0)
		return -ERANGE;
	if (ttl_ms)
		op->flags |= KVCACHE_F_TTL;
	op->time_ms = ttl_ms;
	return 0;
}

static int run(struct kvcache *c, const struct kvcache_op *op,
	       struct kvcache_result *result)
{
	int ret = kvcache_batch(c, op, result, 1, 0, NULL, 0, NULL);

	return ret < 0 ? ret : result->status;
}

/* Returns whether the key existed. */
static int run_found(struct kvcache *c, const struct kvcache_op *op)
{
	struct kvcache_result result = { 0 };
	int err = run(c, op, &result);

	return err ? err : !!(result.flags & KVCACHE_R_FOUND);
}

/* Stores a value under the condition in @op, or returns @unmet. */
static int set_if(struct kvcache *c, struct kvcache_op *op, const void *value,
		  size_t value_len, int64_t ttl_ms, int unmet)
{
	struct kvcache_result result = { 0 };
	int err = add_ttl(op, ttl_ms);

	if (err)
		return err;
	op->value = kvcache_ptr(value);
	op->value_len = len32(value_len);
	err = run(c, op, &result);
	if (err)
		return err;
	return result.flags & KVCACHE_R_APPLIED ? 0 : unmet;
}

int kvcache_add(struct kvcache *c, const void *key, size_t key_len,
		const void *value, size_t value_len, int64_t ttl_ms)
{
	struct kvcache_op op = key_op(KVCACHE_OP_SET, key, key_len);

	op.flags = KVCACHE_F_NX;
	return set_if(c, &op, value, value_len, ttl_ms, -EEXIST);
}

int kvcache_exists(struct kvcache *c, const void *key, size_t key_len)
{
	struct kvcache_op op = key_op(KVCACHE_OP_STAT, key, key_len);

	return run_found(c, &op);
}

int kvcache_del(struct kvcache *c, const void *key, size_t key_len)
{
	struct kvcache_op op = key_op(KVCACHE_OP_DEL, key, key_len);

	return run_found(c, &op);
}

int kvcache_persist(struct kvcache *c, const void *key, size_t key_len)
{
	struct kvcache_op op = key_op(KVCACHE_OP_EXPIRE, key, key_len);

	op.flags = KVCACHE_F_PERSIST;
	return run_found(c, &op);
}

int kvcache_expire(struct kvcache *c, const void *key, size_t key_len,
		   int64_t ttl_ms)
{
	struct kvcache_op op = key_op(KVCACHE_OP_EXPIRE, key, key_len);

	op.flags = KVCACHE_F_TTL;
	op.time_ms = ttl_ms;
	return run_found(c, &op);
}

int kvcache_ttl(struct kvcache *c, const void *key, size_t key_len,
		int64_t *ttl_ms)
{
	struct kvcache_op op = key_op(KVCACHE_OP_STAT, key, key_len);
	struct kvcache_result result = { 0 };
	int err = run(c, &op, &result);

	if (err)
		return err;
	*ttl_ms = result.ttl_ms;
	return result.flags & KVCACHE_R_FOUND ? 0 : -ENOENT;
}

int kvcache_incr(struct kvcache *c, const void *key, size_t key_len,
		 int64_t delta, int64_t ttl_ms, int64_t *sum)
{
	struct kvcache_op op = key_op(KVCACHE_OP_INCR, key, key_len);
	struct kvcache_result result = { 0 };
	int err = add_ttl(&op, ttl_ms);

	if (err)
		return err;
	op.number = delta;
	err = run(c, &op, &result);
	if (!err && sum)
		*sum = result.number;
	return err;
}

ssize_t kvcache_get_versioned(struct kvcache *c, const void *key,
			      size_t key_len, void *buf, size_t buf_len,
			      uint64_t *version)
{
	struct kvcache_op op = key_op(KVCACHE_OP_GET, key, key_len);
	struct kvcache_result result = { 0 };
	size_t needed = 0;
	int ret = kvcache_batch(c, &op, &result, 1, 0, buf, buf_len, &needed);

	*version = 0;
	if (ret == -ENOBUFS)
		return (ssize_t)needed;
	if (ret < 0)
		return ret;
	if (result.status)
		return result.status;
	if (!(result.flags & KVCACHE_R_FOUND))
		return -ENOENT;
	*version = result.version;
	return (ssize_t)result.data_len;
}

int kvcache_cas(struct kvcache *c, const void *key, size_t key_len,
		const void *value, size_t value_len, int64_t ttl_ms,
		uint64_t version)
{
	struct kvcache_op op = key_op(KVCACHE_OP_SET, key, key_len);

	op.flags = KVCACHE_F_IF_VERSION;
	op.version = version;
	return set_if(c, &op, value, value_len, ttl_ms, -ESTALE);
}

ssize_t kvcache_lease(struct kvcache *c, const void *key, size_t key_len,
		      void *buf, size_t buf_len, uint32_t wait_ms,
		      uint32_t lease_ms, uint64_t *token)
{
	struct kvcache_lease arg = {
		.key = kvcache_ptr(key),
		.buf = kvcache_ptr(buf),
		.key_len = len32(key_len),
		.buf_len = len32(buf_len),
		.wait_ms = wait_ms,
		.lease_ms = lease_ms,
	};
	int ret = request(c, KVCACHE_IOC_LEASE, &arg);

	*token = ret < 0 ? 0 : arg.token;
	return ret;
}

int kvcache_fill(struct kvcache *c, const void *key, size_t key_len,
		 const void *value, size_t value_len, int64_t ttl_ms,
		 uint64_t token)
{
	struct kvcache_op op = key_op(KVCACHE_OP_SET, key, key_len);

	op.flags = KVCACHE_F_IF_LEASE;
	op.version = token;
	return set_if(c, &op, value, value_len, ttl_ms, -ESTALE);
}

int kvcache_unlease(struct kvcache *c, const void *key, size_t key_len,
		    uint64_t token)
{
	struct kvcache_lease arg = {
		.key = kvcache_ptr(key),
		.token = token,
		.key_len = len32(key_len),
	};

	return request(c, KVCACHE_IOC_UNLEASE, &arg);
}
