// SPDX-License-Identifier: MIT
/* Calls on one key. */
#include <math.h>

#include "addon.h"

ssize_t call_get(struct call *call)
{
	struct handle *handle = call->handle;
	ssize_t len = kvcache_get_alloc(handle->cache, call->key.data, call->key.len, &handle->buf,
					&handle->buf_size);

	return return_value(call, len, bool_arg(call, 0));
}

ssize_t call_get_versioned(struct call *call)
{
	struct handle *handle = call->handle;
	napi_value value, bigint;
	napi_env env = call->env;
	uint64_t version;
	ssize_t ret = kvcache_get_versioned_alloc(handle->cache, call->key.data, call->key.len,
						  &handle->buf, &handle->buf_size, &version);

	ret = return_value(call, ret, bool_arg(call, 0));
	if (ret)
		return ret;
	value = call->result;
	return error_of(napi_create_bigint_uint64(env, version, &bigint) ?:
			napi_create_object(env, &call->result) ?:
			napi_set_named_property(env, call->result, "value", value) ?:
			napi_set_named_property(env, call->result, "version", bigint));
}

ssize_t call_set(struct call *call)
{
	return kvcache_set(call->handle->cache, call->key.data, call->key.len, call->value.data,
			   call->value.len, number_arg(call, 0));
}

ssize_t call_add(struct call *call)
{
	int err = kvcache_add(call->handle->cache, call->key.data, call->key.len, call->value.data,
			      call->value.len, number_arg(call, 0));

	return err == -EEXIST ? 0 : err ?: 1;
}

ssize_t call_compare_and_set(struct call *call)
{
	int err = kvcache_cas(call->handle->cache, call->key.data, call->key.len, call->value.data,
			      call->value.len, number_arg(call, 0), bigint_arg(call, 1));

	return err == -ESTALE ? 0 : err ?: 1;
}

ssize_t call_has(struct call *call)
{
	return kvcache_exists(call->handle->cache, call->key.data, call->key.len);
}

ssize_t call_delete(struct call *call)
{
	return kvcache_del(call->handle->cache, call->key.data, call->key.len);
}

ssize_t call_delete_if_equal(struct call *call)
{
	return kvcache_del_if_equal(call->handle->cache, call->key.data, call->key.len,
				    call->value.data, call->value.len);
}

/* A TTL of 0 means none, as in the other calls. */
ssize_t call_expire(struct call *call)
{
	int64_t ttl_ms = number_arg(call, 0);

	if (!ttl_ms)
		return kvcache_persist(call->handle->cache, call->key.data, call->key.len);
	return kvcache_expire(call->handle->cache, call->key.data, call->key.len, ttl_ms);
}

ssize_t call_ttl(struct call *call)
{
	int64_t ttl_ms;
	int err = kvcache_ttl(call->handle->cache, call->key.data, call->key.len, &ttl_ms);

	if (err)
		return err;
	return error_of(napi_create_double(call->env, ttl_ms < 0 ? INFINITY : (double)ttl_ms,
					   &call->result));
}

ssize_t call_increment(struct call *call)
{
	int64_t sum;
	int err = kvcache_incr(call->handle->cache, call->key.data, call->key.len,
			       (int64_t)bigint_arg(call, 0), number_arg(call, 1), &sum);

	return err ?: error_of(napi_create_bigint_int64(call->env, sum, &call->result));
}
