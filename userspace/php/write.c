// SPDX-License-Identifier: MIT
/* The functions that write or delete a key. */
#include "extension.h"

#include <zend_exceptions.h>

/*
 * Takes the result of a write that was to replace the key's value. If the cache refused it, the
 * old value is out of date, so it is deleted. Any other error is thrown.
 */
bool write_succeeded(struct kvcache *cache, const char *key, size_t key_len, int err)
{
	int answer = is_refusal(err) ? kvcache_del(cache, key, key_len) : err;

	if (answer < 0)
		throw_error(answer);
	return !err;
}

/* Returns whether @op was applied, or an error. @number, unless NULL, gets the result's. */
static int apply(struct kvcache *cache, struct kvcache_op *op, int64_t *number)
{
	struct kvcache_result result = { 0 };
	int ran;

	/* In APCu, a negative TTL writes a key that has expired already. */
	if (op->time_ms < 0) {
		op->flags = (op->flags & ~KVCACHE_F_TTL) | KVCACHE_F_EXPIRE_AT;
		op->time_ms = 1;
	}
	ran = kvcache_batch(cache, op, &result, 1, 0, NULL, 0, NULL);
	if (number)
		*number = result.number;
	return ran < 0 ? ran : result.status ?: !!(result.flags & KVCACHE_R_APPLIED);
}

bool write_store(struct kvcache *cache, zend_string *key, zend_string *bytes, int64_t ttl_ms)
{
	int err;

	if (ttl_ms < 0)
		err = kvcache_del(cache, ZSTR_VAL(key), ZSTR_LEN(key));
	else
		err = kvcache_set(cache, ZSTR_VAL(key), ZSTR_LEN(key), ZSTR_VAL(bytes),
				  ZSTR_LEN(bytes), ttl_ms);
	return err >= 0 || write_succeeded(cache, ZSTR_VAL(key), ZSTR_LEN(key), err);
}

bool write_add(struct kvcache *cache, zend_string *key, zend_string *bytes, int64_t ttl_ms)
{
	struct kvcache_op op;
	int applied;

	kvcache_prep_set(&op, ZSTR_VAL(key), ZSTR_LEN(key), ZSTR_VAL(bytes), ZSTR_LEN(bytes),
			 ttl_ms);
	op.flags |= KVCACHE_F_NX;
	applied = apply(cache, &op, NULL);
	return !is_refusal(applied) && is_yes(applied);
}

static zend_always_inline void store_or_add(INTERNAL_FUNCTION_PARAMETERS, bool is_add)
{
	zend_string *key, *bytes;
	struct kvcache *cache;
	zend_long ttl_s = 0;
	zval *value = NULL;
	HashTable *values;

	ZEND_PARSE_PARAMETERS_START(1, 3)
		Z_PARAM_ARRAY_HT_OR_STR(values, key)
		Z_PARAM_OPTIONAL
		Z_PARAM_ZVAL(value)
		Z_PARAM_LONG(ttl_s)
	ZEND_PARSE_PARAMETERS_END();
	if (!values && !value) {
		zend_argument_error(zend_ce_argument_count_error, 2,
				    "must be given, unless argument #1 ($key) is an array");
		RETURN_THROWS();
	}
	cache = cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	if (values) {
		many_write(cache, values, ttl_to_ms(ttl_s), is_add, return_value);
		return;
	}
	bytes = value_encode(value);
	if (!bytes)
		RETURN_THROWS();
	RETVAL_BOOL((is_add ? write_add : write_store)(cache, key, bytes, ttl_to_ms(ttl_s)));
	zend_string_release(bytes);
}

ZEND_FUNCTION(kvcache_store)
{
	store_or_add(INTERNAL_FUNCTION_PARAM_PASSTHRU, false);
}

ZEND_FUNCTION(kvcache_add)
{
	store_or_add(INTERNAL_FUNCTION_PARAM_PASSTHRU, true);
}

static bool increment(struct kvcache *cache, zend_string *key, int64_t step, int64_t ttl_ms,
		      int64_t *sum)
{
	struct kvcache_op op;
	int ret;

	kvcache_prep_incr(&op, ZSTR_VAL(key), ZSTR_LEN(key), step, ttl_ms);
	ret = apply(cache, &op, sum);
	if (ret == -EDOM || ret == -EOVERFLOW)
		return false;
	return write_succeeded(cache, ZSTR_VAL(key), ZSTR_LEN(key), MIN(ret, 0));
}

static void inc_or_dec(INTERNAL_FUNCTION_PARAMETERS, int sign)
{
	zend_long step = 1, ttl_s = 0;
	struct kvcache *cache;
	zval *success = NULL;
	zend_string *key;
	int64_t sum;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|lzl", &key, &step, &success,
				  &ttl_s) == FAILURE)
		RETURN_THROWS();
	cache = cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	RETVAL_FALSE;
	if (!__builtin_mul_overflow(step, sign, &step) &&
	    increment(cache, key, step, ttl_to_ms(ttl_s), &sum))
		RETVAL_LONG(sum);
	if (success && !EG(exception))
		ZEND_TRY_ASSIGN_REF_BOOL(success, Z_TYPE_P(return_value) == IS_LONG);
}

ZEND_FUNCTION(kvcache_inc)
{
	inc_or_dec(INTERNAL_FUNCTION_PARAM_PASSTHRU, 1);
}

ZEND_FUNCTION(kvcache_dec)
{
	inc_or_dec(INTERNAL_FUNCTION_PARAM_PASSTHRU, -1);
}

static bool delete_if_equal(struct kvcache *cache, zend_string *key, zend_string *bytes)
{
	return is_yes(kvcache_del_if_equal(cache, ZSTR_VAL(key), ZSTR_LEN(key), ZSTR_VAL(bytes),
					   ZSTR_LEN(bytes)));
}

static bool swap(struct kvcache *cache, zend_string *key, zend_string *old, zend_string *new)
{
	struct kvcache_op op;
	int applied;

	kvcache_prep_set(&op, ZSTR_VAL(key), ZSTR_LEN(key), ZSTR_VAL(new), ZSTR_LEN(new), 0);
	op.flags = KVCACHE_F_IF_EQUAL | KVCACHE_F_KEEP_TTL;
	op.operand = kvcache_ptr(ZSTR_VAL(old));
	op.operand_len = kvcache_len(ZSTR_LEN(old));
	applied = apply(cache, &op, NULL);
	if (!is_refusal(applied))
		return is_yes(applied);
	/* As in write_succeeded(), but only @old was to be replaced. */
	delete_if_equal(cache, key, old);
	return false;
}

ZEND_FUNCTION(kvcache_cas)
{
	zend_string *key, *old_bytes, *new_bytes;
	struct kvcache *cache;
	zval *old, *new;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "Szz", &key, &old, &new) == FAILURE)
		RETURN_THROWS();
	cache = cache_of(execute_data);
	old_bytes = cache ? value_encode(old) : NULL;
	if (!old_bytes)
		RETURN_THROWS();

	new_bytes = value_encode(new);
	if (new_bytes) {
		RETVAL_BOOL(swap(cache, key, old_bytes, new_bytes));
		zend_string_release(new_bytes);
	}
	zend_string_release(old_bytes);
}

ZEND_FUNCTION(kvcache_expire)
{
	struct kvcache *cache;
	zend_string *key;
	zend_long ttl_s;
	int answer;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "Sl", &key, &ttl_s) == FAILURE)
		RETURN_THROWS();
	cache = cache_of(execute_data);
	if (!cache)
		RETURN_THROWS();

	if (ttl_s)
		answer = kvcache_expire(cache, ZSTR_VAL(key), ZSTR_LEN(key), ttl_to_ms(ttl_s));
	else
		answer = kvcache_persist(cache, ZSTR_VAL(key), ZSTR_LEN(key));
	RETURN_BOOL(write_succeeded(cache, ZSTR_VAL(key), ZSTR_LEN(key), MIN(answer, 0)) && answer);
}

ZEND_FUNCTION(kvcache_delete)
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
		many_delete(cache, keys, return_value);
	else
		RETURN_BOOL(is_yes(kvcache_del(cache, ZSTR_VAL(key), ZSTR_LEN(key))));
}

ZEND_FUNCTION(kvcache_delete_if_equal)
{
	zend_string *key, *bytes;
	struct kvcache *cache;
	zval *value;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "Sz", &key, &value) == FAILURE)
		RETURN_THROWS();
	cache = cache_of(execute_data);
	bytes = cache ? value_encode(value) : NULL;
	if (!bytes)
		RETURN_THROWS();

	RETVAL_BOOL(delete_if_equal(cache, key, bytes));
	zend_string_release(bytes);
}
