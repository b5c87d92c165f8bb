// SPDX-License-Identifier: MIT
/* The functions that read a key. */
#include "extension.h"

static bool fetch(struct kvcache *cache, zend_string *key, zval *value)
{
	ssize_t len = kvcache_get_alloc(cache, ZSTR_VAL(key), ZSTR_LEN(key), &G(buf), &G(buf_size));
	zend_string *bytes;
	bool is_sound;

	if (len < 0) {
		buffer_trim();
		if (len != -ENOENT)
			throw_error(len);
		return false;
	}
	bytes = buffer_take(len);
	is_sound = value_decode(value, bytes);
	zend_string_release(bytes);
	return is_sound;
}

ZEND_FUNCTION(kvcache_fetch)
{
	struct kvcache *cache;
	zval *success = NULL;
	bool found = true;
	zend_string *key;
	HashTable *keys;

	ZEND_PARSE_PARAMETERS_START(1, 2)
		Z_PARAM_ARRAY_HT_OR_STR(keys, key)
		Z_PARAM_OPTIONAL
		Z_PARAM_ZVAL(success)
	ZEND_PARSE_PARAMETERS_END();
	cache = cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	if (keys)
		many_fetch(cache, keys, return_value);
	else
		found = fetch(cache, key, return_value);
	if (!found)
		RETVAL_FALSE;
	if (success && !EG(exception))
		ZEND_TRY_ASSIGN_REF_BOOL(success, found);
}

ZEND_FUNCTION(kvcache_exists)
{
	struct kvcache *cache;
	zend_string *key;
	HashTable *keys;

	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_ARRAY_HT_OR_STR(keys, key)
	ZEND_PARSE_PARAMETERS_END();
	cache = cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	if (keys)
		many_exist(cache, keys, return_value);
	else
		RETURN_BOOL(is_yes(kvcache_exists(cache, ZSTR_VAL(key), ZSTR_LEN(key))));
}

ZEND_FUNCTION(kvcache_ttl)
{
	struct kvcache *cache;
	zend_string *key;
	int64_t ttl_ms;
	int err;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &key) == FAILURE)
		RETURN_THROWS();
	cache = cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	err = kvcache_ttl(cache, ZSTR_VAL(key), ZSTR_LEN(key), &ttl_ms);
	if (err && err != -ENOENT)
		throw_error(err);
	if (err)
		RETURN_FALSE;
	/* Rounded up, since 0 stands for no TTL. */
	RETURN_LONG(ttl_ms == KVCACHE_NO_DEADLINE ? 0 : (MAX(ttl_ms, 1) - 1) / MS_PER_S + 1);
}
