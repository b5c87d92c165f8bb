// SPDX-License-Identifier: MIT
/* The functions on a whole cache: scanning, deleting in bulk, and statistics. */
#include "extension.h"

static void list_scanned(zval *list, int count)
{
	const void *at = G(buf);

	array_init_size(list, count);
	while (count--) {
		size_t len;
		const char *key = kvcache_scan_key(&at, &len);

		add_next_index_stringl(list, key, len);
	}
}

ZEND_FUNCTION(kvcache_scan)
{
	zend_long count = SCAN_COUNT_DEFAULT;
	zval *reference, *given;
	struct kvcache *cache;
	size_t pattern_len = 0;
	char *pattern = NULL;
	uint64_t cursor;
	int found;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "z|s!l", &reference, &pattern, &pattern_len,
				  &count) == FAILURE)
		RETURN_THROWS();
	given = reference;
	ZVAL_DEREF(given);
	if (Z_TYPE_P(given) != IS_NULL && Z_TYPE_P(given) != IS_LONG)
		zend_argument_type_error(1, "must be of type ?int, %s given",
					 zend_zval_type_name(given));
	else if (count < 1)
		zend_argument_value_error(3, "must be greater than 0");
	cache = EG(exception) ? NULL : cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	cursor = zval_get_long(given);
	found = kvcache_scan_alloc(cache, &cursor, pattern, pattern_len, MIN(count, INT_MAX),
				   &G(buf), &G(buf_size));
	if (found >= 0)
		list_scanned(return_value, found);
	buffer_trim();
	if (found < 0)
		throw_error(found);
	else
		ZEND_TRY_ASSIGN_REF_LONG(reference, (zend_long)cursor);
}

ZEND_FUNCTION(kvcache_delete_prefix)
{
	struct kvcache *cache;
	zend_string *prefix;
	uint64_t deleted;
	int err;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &prefix) == FAILURE)
		RETURN_THROWS();
	if (!ZSTR_LEN(prefix)) {
		zend_argument_value_error(1, "must not be empty: to delete every key, clear the cache");
		RETURN_THROWS();
	}
	cache = cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	err = kvcache_delprefix(cache, ZSTR_VAL(prefix), ZSTR_LEN(prefix), &deleted);
	if (err)
		throw_error(err);
	RETURN_LONG((zend_long)deleted);
}

ZEND_FUNCTION(kvcache_clear_cache)
{
	struct kvcache *cache;
	int err;

	ZEND_PARSE_PARAMETERS_NONE();
	cache = cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	err = kvcache_flush(cache, 0);
	if (err)
		throw_error(err);
	RETURN_TRUE;
}

ZEND_FUNCTION(kvcache_stats)
{
	union {
		struct kvcache_stats named;
		uint64_t fields[sizeof(struct kvcache_stats) / sizeof(uint64_t)];
	} stats;
	struct kvcache *cache;
	int err;

	ZEND_PARSE_PARAMETERS_NONE();
	cache = cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	err = kvcache_stats(cache, &stats.named);
	if (err) {
		throw_error(err);
		RETURN_THROWS();
	}
	array_init(return_value);
	for (size_t i = 0; kvcache_stat_name(i); i++)
		add_assoc_long(return_value, kvcache_stat_name(i), (zend_long)stats.fields[i]);
}
