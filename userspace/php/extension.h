/* SPDX-License-Identifier: MIT */
/*
 * What the files of the PHP extension share.
 *
 * Two things about PHP shape the code. A fatal error leaves by longjmp(), from any call that
 * allocates or runs a script's code, and the worker then goes on to its next request. So whatever
 * is not in the request's own memory hangs from the module's globals. And serializing,
 * unserializing or freeing a value may run a script's code, which may call the extension again.
 * So bytes are copied out of the read buffer before any of those.
 */
#ifndef PHP_KVCACHE_EXTENSION_H
#define PHP_KVCACHE_EXTENSION_H

#include <errno.h>
#include <php.h>

#include <kvcache.h>

#if PHP_VERSION_ID < 80200 || SIZEOF_ZEND_LONG < 8
#error "kvcache needs a 64-bit build of PHP 8.2 or later"
#endif

#define PHP_KVCACHE_VERSION	"1.0.0"

#define MS_PER_S		1000
#define SCAN_COUNT_DEFAULT	1000

/* A lease that this request holds, or is about to ask for. */
struct lease {
	struct lease *next;
	struct kvcache *cache;
	uint64_t token;		/* 0 until it is granted */
	pid_t pid;		/* of the process that it was granted to */
	zend_fiber *fiber;	/* likewise; NULL outside any fiber */
	size_t key_len;
	char key[];
};

ZEND_BEGIN_MODULE_GLOBALS(kvcache)
	/* The ini settings. */
	char *device;
	zend_long copies_bytes;
	zend_long lease_s;
	zend_long session_wait_s;

	/* These last as long as the process, or the thread in a threaded PHP. */
	HashTable handles;		/* by path */
	char *buf;			/* that libkvcache reads values into */
	size_t buf_size;

	/* These last for one request. */
	char *environment_device;	/* kvcache_default_device(), before the script ran */
	struct kvcache *default_cache;	/* NULL until it is first used */
	struct lease *leases;
	struct lease *session_lock;	/* one of @leases, or NULL */
ZEND_END_MODULE_GLOBALS(kvcache)

ZEND_EXTERN_MODULE_GLOBALS(kvcache)
#define G(field) ZEND_MODULE_GLOBALS_ACCESSOR(kvcache, field)

#ifdef ZTS
ZEND_TSRMLS_CACHE_EXTERN()
#endif

/* api.c: the signatures */

extern const zend_function_entry api_functions[];
extern const zend_function_entry api_methods[];

/* caches.c: the open caches */

#define CACHE_NAME_RULE \
	"a cache's name, of 1 to 32 letters, digits, \"_\", \"-\" and \".\", or its path in /dev"

void caches_init(HashTable *handles);
const char *cache_default_path(void);
zend_string *cache_path(const char *name, size_t len);
int cache_open(const char *path, struct kvcache **out);
struct kvcache *cache_open_or_throw(const char *path);

/* classes.c: KVCache\Cache and the exceptions */

struct cache_object {
	struct kvcache *cache;
	zend_object std;
};

extern zend_class_entry *exception_class;

void classes_register(void);
void throw_error(ssize_t err);

/* Takes an answer of 1, 0 or an error from libkvcache, and throws the error. */
static inline bool is_yes(int answer)
{
	if (answer < 0)
		throw_error(answer);
	return answer > 0;
}

static inline struct cache_object *cache_object_of(zend_object *object)
{
	return (struct cache_object *)((char *)object - offsetof(struct cache_object, std));
}

/*
 * Each function is also a method of KVCache\Cache. This returns the cache that a call is for, or
 * throws and returns NULL.
 */
static inline struct kvcache *cache_of(zend_execute_data *execute_data)
{
	if (Z_TYPE(EX(This)) == IS_OBJECT)
		return cache_object_of(Z_OBJ(EX(This)))->cache;
	if (!G(default_cache))
		G(default_cache) = cache_open_or_throw(cache_default_path());
	return G(default_cache);
}

/* value.c: PHP's values as bytes */

zend_string *value_encode(zval *value);
bool value_decode(zval *value, zend_string *bytes);

/* Past this size, the read buffer is freed after each use. */
#define BUFFER_KEEP_BYTES	(1 << 20)

static inline void buffer_trim(void)
{
	if (G(buf_size) <= BUFFER_KEEP_BYTES)
		return;
	free(G(buf));
	G(buf) = NULL;
	G(buf_size) = 0;
}

/* Returns a copy of the value that was just read. */
static inline zend_string *buffer_take(size_t len)
{
	zend_string *bytes = zend_string_init(G(buf), len, false);

	buffer_trim();
	return bytes;
}

/* A TTL that is too long for the module becomes one of 35,000 years. */
static inline int64_t ttl_to_ms(zend_long ttl_s)
{
	return ttl_s < 0 ? -1 : MIN(ttl_s, INT64_C(1) << 40) * MS_PER_S;
}

/* write.c: writing one key */

/* Whether a write failed for the state of the cache, and not for a mistake of its caller. */
static inline bool is_refusal(int err)
{
	return err == -ENOSPC || err == -ENOMEM || err == -EFBIG || err == -EBUSY;
}

bool write_succeeded(struct kvcache *cache, const char *key, size_t key_len, int err);
bool write_store(struct kvcache *cache, zend_string *key, zend_string *bytes, int64_t ttl_ms);
bool write_add(struct kvcache *cache, zend_string *key, zend_string *bytes, int64_t ttl_ms);

/* many.c: arrays of keys. Each sets @result as APCu does, or throws. */

void many_fetch(struct kvcache *cache, HashTable *keys, zval *result);
void many_exist(struct kvcache *cache, HashTable *keys, zval *result);
void many_delete(struct kvcache *cache, HashTable *keys, zval *result);
void many_write(struct kvcache *cache, HashTable *values, int64_t ttl_ms, bool is_add,
		zval *result);

/* lease.c: the leases of this request */

struct lease *lease_new(struct kvcache *cache, const char *key, size_t key_len);
void lease_note_owner(struct lease *lease);
bool lease_is_ours(const struct lease *lease);
const struct lease *lease_find_rival(const struct lease *lease);
void lease_end(struct lease *lease, const zend_string *bytes, int64_t ttl_ms);
void lease_end_all(void);

/* session.c: session.save_handler=kvcache */

zend_result session_register(void);

#endif /* PHP_KVCACHE_EXTENSION_H */
