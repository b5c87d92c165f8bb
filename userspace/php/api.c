// SPDX-License-Identifier: MIT
/* The signatures of the functions and methods. A test compares them with kvcache.stub.php. */
#include "extension.h"

#define RETURNS(name, required, types) \
	ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(name, 0, required, types)
#define REQUIRED(name, types)		ZEND_ARG_TYPE_MASK(0, name, types, NULL)
#define OPTIONAL(name, types, initial)	ZEND_ARG_TYPE_MASK(0, name, types, initial)
#define KEY				REQUIRED(key, MAY_BE_STRING)
#define KEY_OR_KEYS			REQUIRED(key, MAY_BE_STRING | MAY_BE_ARRAY)
#define SUCCESS_OUT			ZEND_ARG_INFO_WITH_DEFAULT_VALUE(1, success, "null")
#define TTL				OPTIONAL(ttl, MAY_BE_LONG, "0")

RETURNS(fetch_args, 1, MAY_BE_ANY)
	KEY_OR_KEYS
	SUCCESS_OUT
ZEND_END_ARG_INFO()

RETURNS(store_args, 1, MAY_BE_ARRAY | MAY_BE_BOOL)
	KEY_OR_KEYS
	OPTIONAL(value, MAY_BE_ANY, "null")
	TTL
ZEND_END_ARG_INFO()

RETURNS(keys_args, 1, MAY_BE_ARRAY | MAY_BE_BOOL)
	KEY_OR_KEYS
ZEND_END_ARG_INFO()

RETURNS(step_args, 1, MAY_BE_LONG | MAY_BE_FALSE)
	KEY
	OPTIONAL(step, MAY_BE_LONG, "1")
	SUCCESS_OUT
	TTL
ZEND_END_ARG_INFO()

RETURNS(cas_args, 3, MAY_BE_BOOL)
	KEY
	REQUIRED(old, MAY_BE_ANY)
	REQUIRED(new, MAY_BE_ANY)
ZEND_END_ARG_INFO()

RETURNS(entry_args, 2, MAY_BE_ANY)
	KEY
	REQUIRED(callback, MAY_BE_CALLABLE)
	TTL
	OPTIONAL(wait, MAY_BE_CALLABLE | MAY_BE_NULL, "null")
ZEND_END_ARG_INFO()

RETURNS(ttl_args, 1, MAY_BE_LONG | MAY_BE_FALSE)
	KEY
ZEND_END_ARG_INFO()

RETURNS(expire_args, 2, MAY_BE_BOOL)
	KEY
	REQUIRED(ttl, MAY_BE_LONG)
ZEND_END_ARG_INFO()

RETURNS(delete_if_equal_args, 2, MAY_BE_BOOL)
	KEY
	REQUIRED(value, MAY_BE_ANY)
ZEND_END_ARG_INFO()

RETURNS(delete_prefix_args, 1, MAY_BE_LONG)
	REQUIRED(prefix, MAY_BE_STRING)
ZEND_END_ARG_INFO()

RETURNS(scan_args, 1, MAY_BE_ARRAY)
	ZEND_ARG_TYPE_INFO(1, cursor, IS_LONG, 1)
	OPTIONAL(pattern, MAY_BE_STRING | MAY_BE_NULL, "null")
	OPTIONAL(count, MAY_BE_LONG, ZEND_TOSTR(SCAN_COUNT_DEFAULT))
ZEND_END_ARG_INFO()

RETURNS(stats_args, 0, MAY_BE_ARRAY)
ZEND_END_ARG_INFO()

RETURNS(bool_args, 0, MAY_BE_BOOL)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(construct_args, 0, 0, 0)
	OPTIONAL(name, MAY_BE_STRING | MAY_BE_NULL, "null")
ZEND_END_ARG_INFO()

/* X(function, the method of KVCache\Cache that does the same, signature) */
#define CALLS(X)							\
	X(kvcache_fetch, fetch, fetch_args)				\
	X(kvcache_store, store, store_args)				\
	X(kvcache_add, add, store_args)					\
	X(kvcache_exists, exists, keys_args)				\
	X(kvcache_delete, delete, keys_args)				\
	X(kvcache_inc, inc, step_args)					\
	X(kvcache_dec, dec, step_args)					\
	X(kvcache_cas, cas, cas_args)					\
	X(kvcache_entry, entry, entry_args)				\
	X(kvcache_ttl, ttl, ttl_args)					\
	X(kvcache_expire, expire, expire_args)				\
	X(kvcache_delete_if_equal, deleteIfEqual, delete_if_equal_args)	\
	X(kvcache_delete_prefix, deletePrefix, delete_prefix_args)	\
	X(kvcache_clear_cache, clearCache, bool_args)			\
	X(kvcache_scan, scan, scan_args)				\
	X(kvcache_stats, stats, stats_args)

#define DECLARATION(function, method, args)	ZEND_FUNCTION(function);
#define AS_FUNCTION(function, method, args)	ZEND_FE(function, args)
#define AS_METHOD(function, method, args) \
	ZEND_ME_MAPPING(method, function, args, ZEND_ACC_PUBLIC)

CALLS(DECLARATION)
ZEND_FUNCTION(kvcache_enabled);
ZEND_METHOD(Cache, __construct);

const zend_function_entry api_functions[] = {
	CALLS(AS_FUNCTION)
	ZEND_FE(kvcache_enabled, bool_args)
	ZEND_FE_END
};

const zend_function_entry api_methods[] = {
	ZEND_ME(Cache, __construct, construct_args, ZEND_ACC_PUBLIC)
	CALLS(AS_METHOD)
	ZEND_FE_END
};
