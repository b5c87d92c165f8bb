/* SPDX-License-Identifier: MIT */
/*
 * What the addon's files share. lib/addon.d.ts lists the functions that JavaScript sees.
 *
 * They are private to lib/, which checks the arguments and words the errors. So they throw
 * nothing, and a failure is a negative errno value. Three of those are the addon's own.
 */
#ifndef KVCACHE_NODE_ADDON_H
#define KVCACHE_NODE_ADDON_H

#define NAPI_VERSION 8

#include <errno.h>
#include <kvcache.h>
#include <node_api.h>
#include <stdbool.h>

#define ERROR_CLOSED	(-EPIPE)
#define ERROR_SURROGATE	(-EILSEQ)	/* a string has no UTF-8 form */
#define ERROR_DETACHED	(-ENODATA)	/* a Uint8Array's memory was transferred */

/* An open cache. Only the thread that opened it can reach it. */
struct handle {
	struct kvcache *cache;		/* NULL once it is closed */
	bool is_read_only;
	int queue;			/* of waits for leases; -1 until it is needed */
	struct watcher *watcher;	/* NULL unless the event loop polls the queue */
	char *buf;			/* for a value on its way to JavaScript */
	size_t buf_size;
};

/* The bytes of a string or a Uint8Array. Those of the latter last only until JavaScript runs. */
struct bytes {
	const char *data;
	size_t len;
	char *allocated;
	char room[1024];		/* spares most strings an allocation */
};

/* One call from JavaScript. Its arguments are a handle, perhaps a key and a value, and the rest. */
struct call {
	napi_env env;
	struct handle *handle;
	const napi_value *args;		/* the rest */
	napi_value result;		/* if set, it stands in for the number that is returned */
	struct bytes key;
	struct bytes value;
};

/* convert.c */
int bytes_read(napi_env env, napi_value from, struct bytes *bytes);
void bytes_free(struct bytes *bytes);
int bytes_to_js(napi_env env, const char *data, size_t len, bool as_buffer, napi_value *out);
bool bool_arg(const struct call *call, int index);
int64_t number_arg(const struct call *call, int index);
uint64_t bigint_arg(const struct call *call, int index);

/* With checked arguments, Node-API fails only for lack of memory, or as its thread ends. */
static inline int error_of(napi_status status)
{
	return status == napi_ok ? 0 : -ENOMEM;
}

/* handle.c */
napi_value handle_open(napi_env env, napi_callback_info info);
ssize_t call_close(struct call *call);
ssize_t call_keep_copies(struct call *call);
ssize_t call_stats(struct call *call);
ssize_t return_value(struct call *call, ssize_t len, bool as_buffer);

/* key.c */
ssize_t call_get(struct call *call);
ssize_t call_get_versioned(struct call *call);
ssize_t call_set(struct call *call);
ssize_t call_add(struct call *call);
ssize_t call_compare_and_set(struct call *call);
ssize_t call_has(struct call *call);
ssize_t call_delete(struct call *call);
ssize_t call_delete_if_equal(struct call *call);
ssize_t call_expire(struct call *call);
ssize_t call_ttl(struct call *call);
ssize_t call_increment(struct call *call);

/* many.c */
ssize_t call_get_many(struct call *call);
ssize_t call_set_many(struct call *call);
ssize_t call_delete_many(struct call *call);
ssize_t call_delete_prefix(struct call *call);
ssize_t call_flush(struct call *call);
ssize_t call_scan(struct call *call);

/* lease.c */
ssize_t call_claim(struct call *call);
ssize_t call_settle(struct call *call);
ssize_t call_abandon(struct call *call);
ssize_t call_next_wait(struct call *call);
ssize_t call_cancel_wait(struct call *call);

/* watcher.c */
ssize_t call_watch(struct call *call);
ssize_t call_unwatch(struct call *call);
void watcher_stop(struct handle *handle);

#endif /* KVCACHE_NODE_ADDON_H */
