// SPDX-License-Identifier: MIT
/*
 * Calls on many keys.
 *
 * The arrays that come in are plain copies made by lib/, so reading them runs no getter. Filling
 * one that goes out may run a setter on Array.prototype, which could close the handle. So these
 * calls have buffers of their own, and leave the handle alone by then.
 */
#include <stdlib.h>

#include "addon.h"

#define SCAN_STEP	1024	/* keys to look at in one call */

/* A copy of an array of keys or values. */
struct list {
	struct iovec *items;
	uint32_t count;
};

static int copy_item(napi_env env, napi_value from, struct iovec *item)
{
	struct bytes bytes;
	int err = bytes_read(env, from, &bytes);

	if (!err) {
		item->iov_len = bytes.len;
		item->iov_base = malloc(bytes.len ?: 1);
		if (item->iov_base)
			memcpy(item->iov_base, bytes.data, bytes.len);
		else
			err = -ENOMEM;
	}
	bytes_free(&bytes);
	return err;
}

/* @list starts empty. Call list_free() afterwards, even if this fails. */
static int list_read(napi_env env, napi_value array, struct list *list)
{
	napi_value element;
	uint32_t count;
	int err = 0;

	if (napi_get_array_length(env, array, &count))
		return -EINVAL;
	list->items = calloc(count ?: 1, sizeof(*list->items));
	if (!list->items)
		return -ENOMEM;
	for (; !err && list->count < count; list->count++)
		err = error_of(napi_get_element(env, array, list->count, &element)) ?:
		      copy_item(env, element, &list->items[list->count]);
	return err;
}

static void list_free(struct list *list)
{
	for (uint32_t i = 0; i < list->count; i++)
		free(list->items[i].iov_base);
	free(list->items);
}

/* Puts bytes in the array that the call returns, or undefined if @data is NULL. */
static int put(struct call *call, uint32_t index, const char *data, size_t len, bool as_buffer)
{
	napi_value element;
	int err = data ? bytes_to_js(call->env, data, len, as_buffer, &element) :
			 error_of(napi_get_undefined(call->env, &element));

	return err ?: error_of(napi_set_element(call->env, call->result, index, element));
}

static ssize_t get_listed(struct call *call, const struct list *keys, bool as_buffer)
{
	struct iovec *values = calloc(keys->count ?: 1, sizeof(*values));
	char *buf = NULL;
	size_t size = 0;
	ssize_t ret;

	if (!values)
		return -ENOMEM;
	ret = kvcache_get_many(call->handle->cache, keys->items, values, keys->count, &buf, &size);
	if (ret >= 0)
		ret = error_of(napi_create_array(call->env, &call->result));
	for (uint32_t i = 0; !ret && i < keys->count; i++)
		ret = put(call, i, values[i].iov_base, values[i].iov_len, as_buffer);
	free(buf);
	free(values);
	return ret;
}

ssize_t call_get_many(struct call *call)
{
	struct list keys = { 0 };
	ssize_t ret = list_read(call->env, call->args[0], &keys) ?:
		      get_listed(call, &keys, bool_arg(call, 1));

	list_free(&keys);
	return ret;
}

ssize_t call_set_many(struct call *call)
{
	struct list keys = { 0 }, values = { 0 };
	int err = list_read(call->env, call->args[0], &keys) ?:
		  list_read(call->env, call->args[1], &values);

	if (!err && keys.count != values.count)
		err = -EINVAL;
	err = err ?: kvcache_set_many(call->handle->cache, keys.items, values.items, keys.count,
				      number_arg(call, 2), NULL);
	list_free(&keys);
	list_free(&values);
	return err;
}

ssize_t call_delete_many(struct call *call)
{
	struct list keys = { 0 };
	ssize_t ret = list_read(call->env, call->args[0], &keys) ?:
		      kvcache_del_many(call->handle->cache, keys.items, keys.count);

	list_free(&keys);
	return ret;
}

ssize_t call_delete_prefix(struct call *call)
{
	uint64_t deleted;
	int err = kvcache_delprefix(call->handle->cache, call->key.data, call->key.len, &deleted);

	return err ?: (ssize_t)deleted;
}

/* The keys go at once. The event loop need not wait until their memory is free. */
ssize_t call_flush(struct call *call)
{
	return kvcache_flush(call->handle->cache, KVCACHE_F_ASYNC);
}

static int return_keys(struct call *call, uint64_t cursor, const void *pos, int count)
{
	napi_value bigint;
	int err = error_of(napi_create_array(call->env, &call->result) ?:
			   napi_create_bigint_uint64(call->env, cursor, &bigint) ?:
			   napi_set_element(call->env, call->result, 0, bigint));

	for (int i = 1; !err && i <= count; i++) {
		size_t len;
		const char *key = kvcache_scan_key(&pos, &len);

		err = put(call, i, key, len, true);
	}
	return err;
}

/* Takes a pattern in place of a key. Returns an array of the next cursor, and then some keys. */
ssize_t call_scan(struct call *call)
{
	uint64_t cursor = bigint_arg(call, 0);
	char *buf = NULL;
	size_t size = 0;
	int ret = kvcache_scan_alloc(call->handle->cache, &cursor, call->key.data, call->key.len,
				     SCAN_STEP, &buf, &size);

	if (ret >= 0)
		ret = return_keys(call, cursor, buf, ret);
	free(buf);
	return ret;
}
