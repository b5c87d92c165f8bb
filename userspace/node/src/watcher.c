// SPDX-License-Identifier: MIT
/*
 * Has the event loop poll a handle's wait queue. A watcher exists only while a task waits, and
 * keeps the loop, the callback and so the handle alive for that long.
 *
 * libuv finishes closing a poll on a later turn of the loop, so a watcher outlives its handle. If
 * a worker thread ends meanwhile, the cleanup hook makes Node run that turn before it destroys
 * the loop and unloads this code.
 */
#include <stdlib.h>
#include <uv.h>

#include "addon.h"

struct watcher {
	uv_poll_t poll;
	napi_env env;
	napi_ref callback;
	napi_async_cleanup_hook_handle hook;
	struct handle *handle;	/* NULL once the poll is closing */
};

static void on_closed(uv_handle_t *poll)
{
	struct watcher *watcher = poll->data;

	if (watcher->hook)
		napi_remove_async_cleanup_hook(watcher->hook);
	free(watcher);
}

/* The queue may be closed, or watched again, as soon as this returns. */
void watcher_stop(struct handle *handle)
{
	struct watcher *watcher = handle->watcher;

	if (!watcher)
		return;
	handle->watcher = NULL;
	watcher->handle = NULL;
	if (watcher->callback)
		napi_delete_reference(watcher->env, watcher->callback);
	uv_close((uv_handle_t *)&watcher->poll, on_closed);
}

static void on_thread_end(napi_async_cleanup_hook_handle hook, void *arg)
{
	struct watcher *watcher = arg;

	(void)hook;
	if (watcher->handle)
		watcher_stop(watcher->handle);
}

/*
 * The callback throws nothing, but the process.nextTick() callbacks that follow it run within
 * napi_make_callback() too. Node-API would keep an exception of theirs, and throw it from the next
 * call of the addon. If the thread is being terminated, this does nothing.
 */
static void report_uncaught(napi_env env)
{
	bool is_pending = false;
	napi_value error;

	napi_is_exception_pending(env, &is_pending);
	if (is_pending && !napi_get_and_clear_last_exception(env, &error))
		napi_fatal_exception(env, error);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
	struct watcher *watcher = poll->data;
	napi_env env = watcher->env;
	napi_value callback, global;
	napi_handle_scope scope;

	(void)status;
	(void)events;
	if (napi_open_handle_scope(env, &scope))
		return;
	if (!napi_get_reference_value(env, watcher->callback, &callback) &&
	    !napi_get_global(env, &global))
		napi_make_callback(env, NULL, global, callback, 0, NULL, NULL);
	report_uncaught(env);
	napi_close_handle_scope(env, scope);
}

static int watcher_create(napi_env env, struct handle *handle)
{
	struct watcher *watcher = malloc(sizeof(*watcher));
	uv_loop_t *loop;
	int err;

	if (!watcher)
		return -ENOMEM;
	*watcher = (struct watcher){ .poll.data = watcher, .env = env, .handle = handle };
	err = error_of(napi_get_uv_event_loop(env, &loop)) ?:
	      uv_poll_init(loop, &watcher->poll, handle->queue);
	if (err)
		free(watcher);
	else
		handle->watcher = watcher;
	return err;
}

/* Takes the function to call while the queue has a wait that is over. */
ssize_t call_watch(struct call *call)
{
	struct watcher *watcher;
	napi_env env = call->env;
	int err;

	if (call->handle->watcher)
		return 0;
	err = watcher_create(env, call->handle);
	if (err)
		return err;
	watcher = call->handle->watcher;
	err = error_of(napi_create_reference(env, call->args[0], 1, &watcher->callback) ?:
		       napi_add_async_cleanup_hook(env, on_thread_end, watcher, &watcher->hook)) ?:
	      uv_poll_start(&watcher->poll, UV_READABLE, on_readable);
	if (err)
		watcher_stop(call->handle);
	return err;
}

ssize_t call_unwatch(struct call *call)
{
	watcher_stop(call->handle);
	return 0;
}
