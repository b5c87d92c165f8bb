// SPDX-License-Identifier: MIT
/*
 * kvcache_entry(): get a value or compute it, once however many callers ask.
 *
 * The functions that ask for the value return as kvcache_claim() does: its length in the read
 * buffer, or -ENOENT if the caller is to compute it. If they have thrown, the result is THROWN.
 */
#include "extension.h"

#include <poll.h>
#include <unistd.h>
#include <zend_exceptions.h>

#define THROWN	(-ECANCELED)

struct callback {
	zend_fcall_info info;
	zend_fcall_info_cache cache;
};

static void call(struct callback *callback, zval *argument, zval *result)
{
	callback->info.params = argument;
	callback->info.param_count = 1;
	callback->info.retval = result;
	zend_call_function(&callback->info, &callback->cache);
}

/* As PHP does between two instructions, enforces the time limit, or runs signal handlers. */
static void handle_signals(void)
{
	if (!zend_atomic_bool_load(&EG(vm_interrupt)))
		return;
	zend_atomic_bool_store(&EG(vm_interrupt), false);
	if (zend_atomic_bool_load(&EG(timed_out)))
		zend_timeout();
	if (zend_interrupt_function)
		zend_interrupt_function(EG(current_execute_data));
}

static uint32_t lease_ms(void)
{
	return G(lease_s) * MS_PER_S;
}

/*
 * Returns whether the wait is over, and was not just interrupted. Closes @queue before it handles
 * signals, since the time limit's fatal error does not return.
 */
static bool sleep_on(int queue)
{
	int ready = poll(&(struct pollfd){ .fd = queue, .events = POLLIN }, 1, -1);

	close(queue);
	handle_signals();
	return ready > 0;
}

/* Hands @queue to the script's @wait as a stream, which closes it once the script lets go. */
static void wait_in_script(int queue, struct callback *wait)
{
	php_stream *stream = php_stream_fopen_from_fd(queue, "r", NULL);
	zval argument, ignored;

	php_stream_to_zval(stream, &argument);
	call(wait, &argument, &ignored);
	zval_ptr_dtor(&ignored);
	zval_ptr_dtor(&argument);
}

/* Each wait has a queue of its own, since the script may close or keep the stream. */
static ssize_t wait_and_claim(struct lease *lease, struct callback *wait)
{
	uint64_t mark = 0;

	while (!EG(exception)) {
		int queue = kvcache_wait_queue(lease->cache);
		ssize_t len;

		if (queue < 0)
			return queue;
		len = kvcache_claim_async(lease->cache, lease->key, lease->key_len, &G(buf),
					  &G(buf_size), queue, 0, lease_ms(), &mark, &lease->token);
		if (len != -EINPROGRESS) {
			close(queue);
			return len == -EUSERS ? -ENOENT : len;
		}
		if (wait)
			wait_in_script(queue, wait);
		else if (!sleep_on(queue))
			mark = 0;
	}
	return THROWN;
}

/* @wait is NULL to sleep while another caller computes the value. */
static ssize_t ask(struct lease *lease, struct callback *wait)
{
	ssize_t len = kvcache_claim(lease->cache, lease->key, lease->key_len, &G(buf), &G(buf_size),
				    lease_ms(), &lease->token);
	const struct lease *rival;

	if (len != -ETIMEDOUT)
		return len;
	rival = lease_find_rival(lease);
	if (rival && rival->fiber == EG(active_fiber)) {
		zend_throw_exception(exception_class, "the callback asked for the key that it is computing: compute the value without that key",
				     EDEADLK);
		return THROWN;
	}
	/* Sleeping would also stop the fiber that has the lease, so this one computes too. */
	return rival && !wait ? -ENOENT : wait_and_claim(lease, wait);
}

/* A damaged value is a miss. It is deleted, since a key that has a value cannot be leased. */
static bool decode(struct lease *lease, size_t len, zval *value)
{
	zend_string *bytes = buffer_take(len);
	bool is_sound = value_decode(value, bytes);

	if (!is_sound && !EG(exception))
		kvcache_del_if_equal(lease->cache, lease->key, lease->key_len, ZSTR_VAL(bytes),
				     ZSTR_LEN(bytes));
	zend_string_release(bytes);
	return is_sound;
}

/* Returns whether @value was read. If not, it is to be computed, unless this has thrown. */
static bool read_value(struct lease *lease, struct callback *wait, zval *value)
{
	ssize_t len = ask(lease, wait);

	if (len >= 0) {
		if (decode(lease, len, value))
			return true;
		len = EG(exception) ? THROWN : ask(lease, wait);
	}
	if (len >= 0)
		return decode(lease, len, value);
	if (lease->token)
		lease_note_owner(lease);
	if (len != -ENOENT && len != THROWN)
		throw_error(len);
	return false;
}

/* Returns the bytes to store, or NULL if the callback or the serializer threw. */
static zend_string *compute(struct callback *callback, zend_string *key, zval *value)
{
	zval argument;

	ZVAL_STR(&argument, key);
	call(callback, &argument, value);
	if (Z_ISREF_P(value))
		zend_unwrap_reference(value);
	return EG(exception) ? NULL : value_encode(value);
}

/*
 * exit() and the destruction of a fiber unwind as exceptions do. A fatal error does not, and the
 * lease must not outlast it while the script's shutdown functions run.
 */
static void fill(struct lease *lease, struct callback *callback, zend_string *key, int64_t ttl_ms,
		 zval *value)
{
	zend_try {
		zend_string *bytes = compute(callback, key, value);

		lease_end(lease, ttl_ms < 0 ? NULL : bytes, ttl_ms);
		if (bytes)
			zend_string_release(bytes);
	} zend_catch {
		lease_end(lease, NULL, 0);
		zend_bailout();
	} zend_end_try();
}

ZEND_FUNCTION(kvcache_entry)
{
	struct callback callback, waiter = { 0 }, *wait;
	struct kvcache *cache;
	zend_long ttl_s = 0;
	struct lease *lease;
	zend_string *key;

	ZEND_PARSE_PARAMETERS_START(2, 4)
		Z_PARAM_STR(key)
		Z_PARAM_FUNC(callback.info, callback.cache)
		Z_PARAM_OPTIONAL
		Z_PARAM_LONG(ttl_s)
		Z_PARAM_FUNC_OR_NULL(waiter.info, waiter.cache)
	ZEND_PARSE_PARAMETERS_END();
	cache = cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	wait = ZEND_FCI_INITIALIZED(waiter.info) ? &waiter : NULL;
	lease = lease_new(cache, ZSTR_VAL(key), ZSTR_LEN(key));
	if (read_value(lease, wait, return_value) || EG(exception))
		lease_end(lease, NULL, 0);
	else
		fill(lease, &callback, key, ttl_to_ms(ttl_s), return_value);
}
