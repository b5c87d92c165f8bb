// SPDX-License-Identifier: MIT
/*
 * Finding and opening caches. A handle stays open from its first use until the process ends. A
 * forked child goes on with its parent's, as it may no longer have the right to open the device.
 */
#include "extension.h"

#include <zend_exceptions.h>

#define NAMED_PREFIX	KVCACHE_DEVICE "-"
#define NAME_CHARACTERS	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

struct handle {
	struct kvcache *cache;
	zend_long copies_bytes;
};

static void close_handle(zval *entry)
{
	struct handle *handle = Z_PTR_P(entry);

	kvcache_close(handle->cache);
	pefree(handle, true);
}

void caches_init(HashTable *handles)
{
	zend_hash_init(handles, 0, NULL, close_handle, true);
}

const char *cache_default_path(void)
{
	if (*G(device))
		return G(device);
	/* session.auto_start and upload progress open a session before this module's RINIT. */
	return G(environment_device) ?: kvcache_default_device();
}

/*
 * Returns the path for a @name that a script gave, or NULL if that breaks CACHE_NAME_RULE. So a
 * script can open nothing but a cache, and open_basedir need not list /dev.
 */
zend_string *cache_path(const char *name, size_t len)
{
	if (len != strlen(name))
		return NULL;
	if (!strcmp(name, KVCACHE_DEVICE))
		return zend_string_init(name, len, false);
	if (!strncmp(name, NAMED_PREFIX, strlen(NAMED_PREFIX))) {
		name += strlen(NAMED_PREFIX);
		len -= strlen(NAMED_PREFIX);
	}
	if (!len || len > KVCACHE_NAME_MAX || strspn(name, NAME_CHARACTERS) != len)
		return NULL;
	return zend_string_concat2(NAMED_PREFIX, strlen(NAMED_PREFIX), name, len);
}

/* Returns a negative errno value for kvcache_open_strerror(), or 0. */
int cache_open(const char *path, struct kvcache **out)
{
	struct handle *handle = zend_hash_str_find_ptr(&G(handles), path, strlen(path));

	if (!handle) {
		struct handle opened = { 0 };
		int err = kvcache_open(&opened.cache, path, O_RDWR);

		/* The node's mode refuses with EACCES, and a device policy with EPERM. */
		if (err == -EACCES || err == -EPERM)
			err = kvcache_open(&opened.cache, path, O_RDONLY);
		if (err)
			return err;
		handle = zend_hash_str_add_mem(&G(handles), path, strlen(path), &opened,
					       sizeof(opened));
	}
	/* A full cache may lack room for the counters that copies need. Later requests retry. */
	if (handle->copies_bytes != G(copies_bytes) &&
	    !kvcache_keep_copies(handle->cache, G(copies_bytes)))
		handle->copies_bytes = G(copies_bytes);
	*out = handle->cache;
	return 0;
}

struct kvcache *cache_open_or_throw(const char *path)
{
	struct kvcache *cache = NULL;
	int err = cache_open(path, &cache);

	if (err)
		zend_throw_exception_ex(exception_class, -err, "%s: %s", path,
					kvcache_open_strerror(err));
	return cache;
}

ZEND_FUNCTION(kvcache_enabled)
{
	struct kvcache *cache;

	ZEND_PARSE_PARAMETERS_NONE();
	RETURN_BOOL(!cache_open(cache_default_path(), &cache));
}
