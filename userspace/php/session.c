// SPDX-License-Identifier: MIT
/*
 * session.save_handler=kvcache.
 *
 * A session's data lie under DATA_PREFIX and the SHA-256 of its id, so that a list of the keys
 * gives away no cookie. Its lock is a lease on a second key, which is never filled. The lease
 * takes no room in the cache, lasts however long the request does, and ends if the worker dies.
 * A flush voids it, and then another request may take it. So each write checks the lease in the
 * same atomic batch.
 *
 * As in PHP's own handlers, an error is a warning and a FAILURE. The mod_data is the cache.
 */
#include "extension.h"

#include <ext/hash/php_hash.h>
#include <ext/hash/php_hash_sha.h>
#include <ext/session/php_session.h>
#include <time.h>

#define DATA_PREFIX		"php-session:"
#define LOCK_PREFIX		"php-session-lock:"
#define DIGEST_BYTES		32
#define LIFETIME_DEFAULT_S	1440	/* PHP's default for session.gc_maxlifetime */

struct key {
	size_t len;
	char bytes[sizeof(LOCK_PREFIX) + 2 * DIGEST_BYTES];
};

struct keys {
	struct key data;
	struct key lock;
};

static void make_key(struct key *key, const char *prefix, const unsigned char *digest)
{
	php_hash_bin2hex(stpcpy(key->bytes, prefix), digest, DIGEST_BYTES);
	key->len = strlen(prefix) + 2 * DIGEST_BYTES;
}

static struct keys keys_of(const zend_string *id)
{
	unsigned char digest[DIGEST_BYTES];
	PHP_SHA256_CTX context;
	struct keys keys;

	PHP_SHA256Init(&context);
	PHP_SHA256Update(&context, (const unsigned char *)ZSTR_VAL(id), ZSTR_LEN(id));
	PHP_SHA256Final(digest, &context);
	make_key(&keys.data, DATA_PREFIX, digest);
	make_key(&keys.lock, LOCK_PREFIX, digest);
	return keys;
}

static int64_t lifetime_ms(zend_long maxlifetime)
{
	return ttl_to_ms(maxlifetime > 0 ? maxlifetime : LIFETIME_DEFAULT_S);
}

#define LOCK_IS_HELD \
	"another request has held the session's lock for kvcache.session_lock_wait: call session_write_close() before slow work, or raise that setting"
#define LOCK_IS_LOST \
	"this request lost the session's lock, as when the cache is cleared: give sessions a cache of their own"
#define LOCK_IS_INHERITED \
	"the session's lock belongs to the parent process: call session_write_close() before forking"

static const char *describe(ssize_t err)
{
	switch (err) {
	case -ETIMEDOUT:
		return LOCK_IS_HELD;
	case -ESTALE:
		return LOCK_IS_LOST;
	case -ECHILD:
		return LOCK_IS_INHERITED;
	default:
		return kvcache_strerror((int)err);
	}
}

static zend_result report(ssize_t err)
{
	if (err >= 0)
		return SUCCESS;
	php_error_docref(NULL, E_WARNING, "kvcache: %s", describe(err));
	return FAILURE;
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * MS_PER_S + now.tv_nsec / 1000000;
}

static int wait_for_lease(struct lease *lease)
{
	int64_t left_ms = G(session_wait_s) * MS_PER_S, deadline_ms = now_ms() + left_ms;

	do {
		ssize_t ret = kvcache_lease(lease->cache, lease->key, lease->key_len, NULL, 0,
					    left_ms, UINT32_MAX, &lease->token);

		if (lease->token)
			return 0;
		/* Somebody has stored a value under the lock's key, which then cannot be leased. */
		if (ret >= 0)
			ret = kvcache_del(lease->cache, lease->key, lease->key_len);
		if (ret < 0 && (ret != -EINTR || zend_atomic_bool_load(&EG(timed_out))))
			return (int)ret;
		left_ms = deadline_ms - now_ms();
	} while (left_ms > 0);
	return -ETIMEDOUT;
}

static void unlock(void)
{
	if (G(session_lock))
		lease_end(G(session_lock), NULL, 0);
	G(session_lock) = NULL;
}

/* session_reset() reads a session again, and a handler in PHP may pass on any id at any time. */
static int lock(struct kvcache *cache, const struct key *key)
{
	struct lease *lease = G(session_lock);
	int err;

	if (lease && lease->cache == cache && !memcmp(lease->key, key->bytes, key->len))
		return 0;
	unlock();
	G(session_lock) = lease_new(cache, key->bytes, key->len);
	err = wait_for_lease(G(session_lock));
	if (err)
		unlock();
	else
		lease_note_owner(G(session_lock));
	return err;
}

/* Runs @op if the lock still stands. Returns whether its key existed, or an error. */
static int run_locked(const struct kvcache_op *op)
{
	const struct lease *lease = G(session_lock);
	struct kvcache_result results[2] = { 0 };
	struct kvcache_op ops[2] = { [1] = *op };
	int ran;

	if (!lease_is_ours(lease))
		return -ECHILD;
	kvcache_prep(&ops[0], KVCACHE_OP_CHECK, lease->key, lease->key_len);
	ops[0].flags = KVCACHE_F_IF_LEASE;
	ops[0].version = lease->token;
	ops[0].number = 1;
	ran = kvcache_batch(lease->cache, ops, results, 2, KVCACHE_BATCH_ATOMIC, NULL, 0, NULL);
	if (ran < 0)
		return ran;
	if (results[1].status == -ECANCELED)
		return -ESTALE;
	return results[1].status ?: !!(results[1].flags & KVCACHE_R_FOUND);
}

/* If the cache refuses @data, the old data are out of date and go. That may also make room. */
static int write_locked(const struct key *key, const zend_string *data, zend_long maxlifetime)
{
	struct kvcache_op set, del;
	int ret;

	kvcache_prep_set(&set, key->bytes, key->len, ZSTR_VAL(data), ZSTR_LEN(data),
			 lifetime_ms(maxlifetime));
	ret = run_locked(&set);
	if (!is_refusal(ret))
		return ret;
	kvcache_prep(&del, KVCACHE_OP_DEL, key->bytes, key->len);
	return run_locked(&del) > 0 ? run_locked(&set) : ret;
}

/* Any other path is one that was set for another handler, as Debian's default is. */
static bool names_a_cache(const char *save_path)
{
	if (strchr(save_path, '/'))
		return !strncmp(save_path, KVCACHE_DEVICE, strlen(KVCACHE_DEVICE));
	return *save_path;
}

static zend_result open_path(void **mod_data, const char *path)
{
	struct kvcache *cache;
	int err = cache_open(path, &cache);

	if (err) {
		php_error_docref(NULL, E_WARNING, "%s: %s", path, kvcache_open_strerror(err));
		return FAILURE;
	}
	*mod_data = cache;
	return SUCCESS;
}

static PS_OPEN_FUNC(kvcache)
{
	zend_result result;
	zend_string *path;

	if (!names_a_cache(save_path))
		return open_path(mod_data, cache_default_path());
	path = cache_path(save_path, strlen(save_path));
	if (!path) {
		php_error_docref(NULL, E_WARNING, "session.save_path must be " CACHE_NAME_RULE);
		return FAILURE;
	}
	result = open_path(mod_data, ZSTR_VAL(path));
	zend_string_release(path);
	return result;
}

static PS_CLOSE_FUNC(kvcache)
{
	unlock();
	*mod_data = NULL;
	return SUCCESS;
}

static PS_READ_FUNC(kvcache)
{
	struct keys keys = keys_of(key);
	struct kvcache *cache = *mod_data;
	ssize_t len;

	/* Any id would do here, but scripts count on the check that the files handler makes. */
	if (php_session_valid_key(ZSTR_VAL(key)) == FAILURE) {
		php_error_docref(NULL, E_WARNING, "The session id is too long or has illegal characters: use only letters, digits, \",\" and \"-\"");
		return FAILURE;
	}
	len = lock(cache, &keys.lock) ?:
	      kvcache_get_alloc(cache, keys.data.bytes, keys.data.len, &G(buf), &G(buf_size));
	if (len == -ENOENT) {
		/* In strict mode, the next request may bring the id before this one writes. */
		kvcache_add(cache, keys.data.bytes, keys.data.len, "", 0, lifetime_ms(maxlifetime));
		len = 0;
	}
	if (len >= 0)
		*val = buffer_take(len);
	else
		unlock();
	return report(len);
}

static PS_WRITE_FUNC(kvcache)
{
	struct keys keys = keys_of(key);

	return report(lock(*mod_data, &keys.lock) ?: write_locked(&keys.data, val, maxlifetime));
}

/* With session.lazy_write, this takes the place of a write that would change nothing. */
static PS_UPDATE_TIMESTAMP_FUNC(kvcache)
{
	struct keys keys = keys_of(key);
	struct kvcache_op op;
	int found;

	kvcache_prep_expire(&op, keys.data.bytes, keys.data.len, lifetime_ms(maxlifetime));
	found = lock(*mod_data, &keys.lock) ?: run_locked(&op);
	/* The data may have expired or been evicted while the request ran. */
	if (!found)
		found = write_locked(&keys.data, val, maxlifetime);
	/* Without the lock, there is still no change to lose. */
	return found == -ESTALE || found == -ECHILD ? SUCCESS : report(found);
}

/* A logout takes effect even if the lock was lost. */
static PS_DESTROY_FUNC(kvcache)
{
	struct keys keys = keys_of(key);

	return report(kvcache_del(*mod_data, keys.data.bytes, keys.data.len));
}

/* The module expires sessions itself. */
static PS_GC_FUNC(kvcache)
{
	*nrdels = 0;
	return 0;
}

static PS_CREATE_SID_FUNC(kvcache)
{
	return php_session_create_id(mod_data);
}

static PS_VALIDATE_SID_FUNC(kvcache)
{
	struct keys keys = keys_of(key);

	return kvcache_exists(*mod_data, keys.data.bytes, keys.data.len) > 0 ? SUCCESS : FAILURE;
}

zend_result session_register(void)
{
	static const ps_module handler = { PS_MOD_UPDATE_TIMESTAMP(kvcache) };

	return php_session_register_module(&handler);
}
