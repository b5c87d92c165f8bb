// SPDX-License-Identifier: MIT
/* The steps of get-or-compute, none of which sleeps. lib/leases.js puts them together. */
#include <unistd.h>

#include "addon.h"

/* A handle that may only read takes no leases, so it never waits. */
static int open_queue(struct handle *handle)
{
	int fd;

	if (handle->queue >= 0 || handle->is_read_only)
		return 0;
	fd = kvcache_wait_queue(handle->cache);
	if (fd < 0)
		return fd;
	handle->queue = fd;
	return 0;
}

/* Returns the value or, if the caller is to compute it, a token as a bigint. */
ssize_t call_claim(struct call *call)
{
	struct handle *handle = call->handle;
	uint64_t token = 0;
	void *mark;
	ssize_t ret;

	if (napi_get_typedarray_info(call->env, call->args[3], NULL, NULL, &mark, NULL, NULL))
		return -EINVAL;
	ret = open_queue(handle) ?:
	      kvcache_claim_async(handle->cache, call->key.data, call->key.len, &handle->buf,
				  &handle->buf_size, handle->queue, number_arg(call, 1),
				  number_arg(call, 2), mark, &token);
	ret = return_value(call, ret, bool_arg(call, 0));
	if (ret != -ENOENT)
		return ret;
	return error_of(napi_create_bigint_uint64(call->env, token, &call->result));
}

ssize_t call_settle(struct call *call)
{
	return kvcache_settle(call->handle->cache, call->key.data, call->key.len, call->value.data,
			      call->value.len, number_arg(call, 0), bigint_arg(call, 1));
}

ssize_t call_abandon(struct call *call)
{
	return kvcache_settle(call->handle->cache, call->key.data, call->key.len, NULL, 0, 0,
			      bigint_arg(call, 0));
}

/* Returns the id of a wait that is over, or -EAGAIN. */
ssize_t call_next_wait(struct call *call)
{
	uint64_t id;

	if (read(call->handle->queue, &id, sizeof(id)) < 0)
		return -errno;
	return error_of(napi_create_double(call->env, (double)id, &call->result));
}

ssize_t call_cancel_wait(struct call *call)
{
	return kvcache_cancel_wait(call->handle->cache, call->handle->queue, number_arg(call, 0));
}
