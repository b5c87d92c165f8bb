// SPDX-License-Identifier: MIT
/* A handle's life, its buffer, and the calls that concern it as a whole. */
#include <stdlib.h>
#include <unistd.h>

#include "addon.h"

/* A larger buffer is freed after use, so that one huge value does not hold memory for good. */
#define KEPT_BUF_MAX	(256 << 10)	/* bytes */

static void drop_buffer(struct handle *handle)
{
	free(handle->buf);
	handle->buf = NULL;
	handle->buf_size = 0;
}

/* Closing the cache also ends the leases that were taken through it. */
static void shut(struct handle *handle)
{
	watcher_stop(handle);
	if (handle->queue >= 0)
		close(handle->queue);
	handle->queue = -1;
	kvcache_close(handle->cache);
	handle->cache = NULL;
	drop_buffer(handle);
}

/* Runs when the handle is garbage, or its worker thread ends. */
static void finalize(napi_env env, void *handle, void *hint)
{
	(void)env;
	(void)hint;
	shut(handle);
	free(handle);
}

static int create(napi_env env, const char *path, bool is_read_only, napi_value *out)
{
	struct handle *handle = malloc(sizeof(*handle));
	int err;

	if (!handle)
		return -ENOMEM;
	*handle = (struct handle){ .is_read_only = is_read_only, .queue = -1 };
	err = kvcache_open(&handle->cache, path, is_read_only ? O_RDONLY : O_RDWR) ?:
	      error_of(napi_create_external(env, handle, finalize, NULL, out));
	if (err)
		finalize(env, handle, NULL);
	return err;
}

/* Takes a path, as a string, and whether the handle may only read. */
napi_value handle_open(napi_env env, napi_callback_info info)
{
	napi_value argv[2];
	struct call call = { .env = env, .args = argv };
	struct bytes path;
	size_t argc = 2;
	int err;

	if (napi_get_cb_info(env, info, &argc, argv, NULL, NULL))
		return NULL;
	err = bytes_read(env, argv[0], &path) ?:
	      create(env, path.data, bool_arg(&call, 1), &call.result);
	bytes_free(&path);
	if (err)
		napi_create_int32(env, err, &call.result);
	return call.result;
}

ssize_t call_close(struct call *call)
{
	shut(call->handle);
	return 0;
}

ssize_t call_keep_copies(struct call *call)
{
	return kvcache_keep_copies(call->handle->cache, number_arg(call, 0));
}

ssize_t call_stats(struct call *call)
{
	uint64_t fields[sizeof(struct kvcache_stats) / sizeof(uint64_t)];
	int err = kvcache_stats(call->handle->cache, (struct kvcache_stats *)fields) ?:
		  error_of(napi_create_object(call->env, &call->result));
	const char *name;
	napi_value number;

	for (size_t i = 0; !err && (name = kvcache_stat_name(i)); i++)
		err = error_of(napi_create_double(call->env, (double)fields[i], &number) ?:
			       napi_set_named_property(call->env, call->result, name, number));
	return err;
}

/* Ends a read into the handle's buffer, which returned @len. */
ssize_t return_value(struct call *call, ssize_t len, bool as_buffer)
{
	struct handle *handle = call->handle;

	if (len >= 0)
		len = bytes_to_js(call->env, handle->buf, len, as_buffer, &call->result);
	if (handle->buf_size > KEPT_BUF_MAX)
		drop_buffer(handle);
	return len;
}
