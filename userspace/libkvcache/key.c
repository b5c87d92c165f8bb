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
		.key_len = kvcache_len(key_len),
		.value_len = kvcache_len(value_len),
		.ttl_ms = ttl_ms,
	};

	return request(c, KVCACHE_IOC_SET, &arg);
}

/* Returns whether the operation's result has the KVCACHE_R_* @flag. */
static int run_for_flag(struct kvcache *c, const struct kvcache_op *op, uint32_t flag)
{
	struct kvcache_result result = { 0 };
	int err = run_op(c, op, &result);

	return err ? err : !!(result.flags & flag);
}

/* Runs a SET under a @condition, and returns @unmet if that does not hold. */
static int set_if(struct kvcache *c, struct kvcache_op *op, uint32_t condition, uint64_t version,
		  int unmet)
{
	int applied;

	op->flags |= condition;
	op->version = version;
	applied = run_for_flag(c, op, KVCACHE_R_APPLIED);
	if (applied < 0)
		return applied;
	return applied ? 0 : unmet;
}

int kvcache_add(struct kvcache *c, const void *key, size_t key_len,
		const void *value, size_t value_len, int64_t ttl_ms)
{
	struct kvcache_op op;

	kvcache_prep_set(&op, key, key_len, value, value_len, ttl_ms);
	return set_if(c, &op, KVCACHE_F_NX, 0, -EEXIST);
}

int kvcache_exists(struct kvcache *c, const void *key, size_t key_len)
{
	struct kvcache_op op;

	kvcache_prep(&op, KVCACHE_OP_STAT, key, key_len);
	return run_for_flag(c, &op, KVCACHE_R_FOUND);
}

int kvcache_del(struct kvcache *c, const void *key, size_t key_len)
{
	struct kvcache_op op;

	kvcache_prep(&op, KVCACHE_OP_DEL, key, key_len);
	return run_for_flag(c, &op, KVCACHE_R_FOUND);
}

int kvcache_del_if_equal(struct kvcache *c, const void *key, size_t key_len,
			 const void *value, size_t value_len)
{
	struct kvcache_op op;

	kvcache_prep(&op, KVCACHE_OP_DEL, key, key_len);
	op.flags = KVCACHE_F_IF_EQUAL;
	op.operand = kvcache_ptr(value);
	op.operand_len = kvcache_len(value_len);
	return run_for_flag(c, &op, KVCACHE_R_APPLIED);
}

int kvcache_persist(struct kvcache *c, const void *key, size_t key_len)
{
	struct kvcache_op op;

	kvcache_prep(&op, KVCACHE_OP_EXPIRE, key, key_len);
	op.flags = KVCACHE_F_PERSIST;
	return run_for_flag(c, &op, KVCACHE_R_FOUND);
}

int kvcache_expire(struct kvcache *c, const void *key, size_t key_len,
		   int64_t ttl_ms)
{
	struct kvcache_op op;

	kvcache_prep_expire(&op, key, key_len, ttl_ms);
	return run_for_flag(c, &op, KVCACHE_R_FOUND);
}

int kvcache_ttl(struct kvcache *c, const void *key, size_t key_len,
		int64_t *ttl_ms)
{
	struct kvcache_result result = { 0 };
	struct kvcache_op op;
	int err;

	kvcache_prep(&op, KVCACHE_OP_STAT, key, key_len);
	err = run_op(c, &op, &result);
	if (err)
		return err;
	*ttl_ms = result.ttl_ms;
	return result.flags & KVCACHE_R_FOUND ? 0 : -ENOENT;
}

int kvcache_incr(struct kvcache *c, const void *key, size_t key_len,
		 int64_t delta, int64_t ttl_ms, int64_t *sum)
{
	struct kvcache_result result = { 0 };
	struct kvcache_op op;
	int err;

	kvcache_prep_incr(&op, key, key_len, delta, ttl_ms);
	err = run_op(c, &op, &result);
	if (!err && sum)
		*sum = result.number;
	return err;
}

ssize_t kvcache_get_versioned(struct kvcache *c, const void *key,
			      size_t key_len, void *buf, size_t buf_len,
			      uint64_t *version)
{
	struct kvcache_result result = { 0 };
	struct kvcache_op op;
	size_t needed = 0;
	int ret;

	kvcache_prep(&op, KVCACHE_OP_GET, key, key_len);
	ret = kvcache_batch(c, &op, &result, 1, 0, buf, buf_len, &needed);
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
	struct kvcache_op op;

	kvcache_prep_set(&op, key, key_len, value, value_len, ttl_ms);
	return set_if(c, &op, KVCACHE_F_IF_VERSION, version, -ESTALE);
}

ssize_t kvcache_lease(struct kvcache *c, const void *key, size_t key_len,
		      void *buf, size_t buf_len, uint32_t wait_ms,
		      uint32_t lease_ms, uint64_t *token)
{
	struct kvcache_lease arg = {
		.key = kvcache_ptr(key),
		.buf = kvcache_ptr(buf),
		.key_len = kvcache_len(key_len),
		.buf_len = kvcache_len(buf_len),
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
	struct kvcache_op op;

	kvcache_prep_set(&op, key, key_len, value, value_len, ttl_ms);
	return set_if(c, &op, KVCACHE_F_IF_LEASE, token, -ESTALE);
}

int kvcache_unlease(struct kvcache *c, const void *key, size_t key_len,
		    uint64_t token)
{
	struct kvcache_lease arg = {
		.key = kvcache_ptr(key),
		.token = token,
		.key_len = kvcache_len(key_len),
	};

	return request(c, KVCACHE_IOC_UNLEASE, &arg);
}
