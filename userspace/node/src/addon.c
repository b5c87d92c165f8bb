// SPDX-License-Identifier: MIT
/* The table of the addon's functions, and the steps that every call on a handle shares. */
#include "addon.h"

#define ARGS_MAX 6

/* What follows the handle in a call. Each number is that of the arguments up to there. */
enum operands { NO_KEY = 1, KEY, KEY_AND_VALUE };

static const struct method {
	const char *name;
	enum operands operands;
	ssize_t (*run)(struct call *call);
} methods[] = {
	{ "close", NO_KEY, call_close },
	{ "keepCopies", NO_KEY, call_keep_copies },
	{ "stats", NO_KEY, call_stats },
	{ "get", KEY, call_get },
	{ "getVersioned", KEY, call_get_versioned },
	{ "set", KEY_AND_VALUE, call_set },
	{ "add", KEY_AND_VALUE, call_add },
	{ "compareAndSet", KEY_AND_VALUE, call_compare_and_set },
	{ "has", KEY, call_has },
	{ "delete", KEY, call_delete },
	{ "deleteIfEqual", KEY_AND_VALUE, call_delete_if_equal },
	{ "expire", KEY, call_expire },
	{ "ttl", KEY, call_ttl },
	{ "increment", KEY, call_increment },
	{ "getMany", NO_KEY, call_get_many },
	{ "setMany", NO_KEY, call_set_many },
	{ "deleteMany", NO_KEY, call_delete_many },
	{ "deletePrefix", KEY, call_delete_prefix },
	{ "flush", NO_KEY, call_flush },
	{ "scan", KEY, call_scan },
	{ "claim", KEY, call_claim },
	{ "settle", KEY_AND_VALUE, call_settle },
	{ "abandon", KEY, call_abandon },
	{ "nextWait", NO_KEY, call_next_wait },
	{ "cancelWait", NO_KEY, call_cancel_wait },
	{ "watch", NO_KEY, call_watch },
	{ "unwatch", NO_KEY, call_unwatch },
};

static ssize_t run(const struct method *method, struct call *call, const napi_value *argv)
{
	ssize_t ret;

	if (napi_get_value_external(call->env, argv[0], (void **)&call->handle))
		return -EINVAL;
	if (!call->handle->cache)
		return ERROR_CLOSED;
	if (method->operands == NO_KEY)
		return method->run(call);

	ret = bytes_read(call->env, argv[1], &call->key);
	if (!ret && method->operands == KEY_AND_VALUE) {
		ret = bytes_read(call->env, argv[2], &call->value) ?: method->run(call);
		bytes_free(&call->value);
	} else if (!ret) {
		ret = method->run(call);
	}
	bytes_free(&call->key);
	return ret;
}

static napi_value dispatch(napi_env env, napi_callback_info info)
{
	const struct method *method;
	napi_value argv[ARGS_MAX];
	size_t argc = ARGS_MAX;
	struct call call;	/* no initializer, which would clear its two buffers */
	ssize_t ret;

	if (napi_get_cb_info(env, info, &argc, argv, NULL, (void **)&method))
		return NULL;
	call.env = env;
	call.args = argv + method->operands;
	call.result = NULL;
	ret = run(method, &call, argv);
	if (ret < 0 || !call.result)
		napi_create_int64(env, ret, &call.result);
	return call.result;
}

/* Takes an error, and whether it came from opening a cache. */
static napi_value describe(napi_env env, napi_callback_info info)
{
	napi_value argv[2], text = NULL;
	struct call call = { .env = env, .args = argv };
	size_t argc = 2;
	int error;

	if (napi_get_cb_info(env, info, &argc, argv, NULL, NULL))
		return NULL;
	error = (int)number_arg(&call, 0);
	napi_create_string_utf8(env, bool_arg(&call, 1) ? kvcache_open_strerror(error) :
				kvcache_strerror(error), NAPI_AUTO_LENGTH, &text);
	return text;
}

static napi_value default_device(napi_env env, napi_callback_info info)
{
	napi_value path = NULL;

	(void)info;
	napi_create_string_utf8(env, kvcache_default_device(), NAPI_AUTO_LENGTH, &path);
	return path;
}

static int export(napi_env env, napi_value exports, const char *name, napi_callback callback,
		  const struct method *method)
{
	napi_value fn;

	if (napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, (void *)method, &fn))
		return -ENOMEM;
	return error_of(napi_set_named_property(env, exports, name, fn));
}

NAPI_MODULE_INIT()
{
	int err = export(env, exports, "open", handle_open, NULL) ?:
		  export(env, exports, "describe", describe, NULL) ?:
		  export(env, exports, "defaultDevice", default_device, NULL);

	for (size_t i = 0; !err && i < sizeof(methods) / sizeof(*methods); i++)
		err = export(env, exports, methods[i].name, dispatch, &methods[i]);
	if (err)
		napi_throw_error(env, "ENOMEM", kvcache_strerror(err));
	return exports;
}
