// SPDX-License-Identifier: MIT
/*
 * PHP's values as the bytes in a cache.
 *
 * An integer is stored in decimal, which the module's INCR can add to. A string is stored as it
 * is, so that other programs can read it. Anything else is MARK and then what serialize() gives,
 * and so is a string that would be mistaken for an integer or for such a value. MARK starts with a
 * byte that UTF-8 never uses, so no text from another program has it.
 */
#include "extension.h"

#include <ext/standard/php_var.h>
#include <zend_smart_str.h>

#define MARK		"\377PHP"
#define MARK_LEN	(sizeof(MARK) - 1)

static inline bool is_marked(const zend_string *bytes)
{
	return ZSTR_LEN(bytes) >= MARK_LEN && !memcmp(ZSTR_VAL(bytes), MARK, MARK_LEN);
}

/* Accepts only what "%ld" prints, as the module does. */
static inline bool parse_integer(const zend_string *bytes, zend_long *number)
{
	const char *digit = ZSTR_VAL(bytes), *end = digit + ZSTR_LEN(bytes);
	int sign = *digit == '-' ? -1 : 1;

	digit += sign < 0;
	if (digit == end || (*digit == '0' && ZSTR_LEN(bytes) > 1))
		return false;
	for (*number = 0; digit < end; digit++)
		if (*digit < '0' || *digit > '9' || __builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, sign * (*digit - '0'), number))
			return false;
	return true;
}

/*
 * A call from Serializable::serialize() would share the outer call's list of objects, and store
 * references into that list. serialize_lock gives it a list of its own. The same goes for reading.
 */
static zend_string *serialize(zval *value)
{
	php_serialize_data_t state;
	smart_str bytes = { 0 };

	smart_str_appendl(&bytes, MARK, MARK_LEN);
	BG(serialize_lock)++;
	PHP_VAR_SERIALIZE_INIT(state);
	php_var_serialize(&bytes, value, &state);
	PHP_VAR_SERIALIZE_DESTROY(state);
	BG(serialize_lock)--;
	if (EG(exception)) {
		smart_str_free(&bytes);
		return NULL;
	}
	smart_str_0(&bytes);
	return bytes.s;
}

static bool unserialize(zval *value, const zend_string *bytes)
{
	const unsigned char *at = (const unsigned char *)ZSTR_VAL(bytes) + MARK_LEN;
	const unsigned char *end = (const unsigned char *)ZSTR_VAL(bytes) + ZSTR_LEN(bytes);
	php_unserialize_data_t state;
	bool is_whole;

	ZVAL_NULL(value);
	BG(serialize_lock)++;
	PHP_VAR_UNSERIALIZE_INIT(state);
	is_whole = php_var_unserialize(value, &at, end, &state) && at == end;
	PHP_VAR_UNSERIALIZE_DESTROY(state);
	BG(serialize_lock)--;
	if (!is_whole || EG(exception)) {
		zval_ptr_dtor(value);
		ZVAL_NULL(value);
		return false;
	}
	if (Z_ISREF_P(value))
		zend_unwrap_reference(value);
	/* The value may be a cycle, which the collector would miss if the caller ignores it. */
	if (Z_REFCOUNTED_P(value))
		gc_check_possible_root(Z_COUNTED_P(value));
	return true;
}

/* @value is no reference. Returns a string to release, or throws and returns NULL. */
zend_string *value_encode(zval *value)
{
	zend_long number;

	switch (Z_TYPE_P(value)) {
	case IS_STRING:
		if (is_marked(Z_STR_P(value)) || parse_integer(Z_STR_P(value), &number))
			return serialize(value);
		return zend_string_copy(Z_STR_P(value));
	case IS_LONG:
		return zend_long_to_str(Z_LVAL_P(value));
	case IS_RESOURCE:
		zend_type_error("A resource cannot be cached: store the data that it gives");
		return NULL;
	default:
		return serialize(value);
	}
}

/* Returns false, and leaves null in @value, if the bytes are damaged or a script's code threw. */
bool value_decode(zval *value, zend_string *bytes)
{
	zend_long number;

	if (is_marked(bytes))
		return unserialize(value, bytes);
	if (parse_integer(bytes, &number))
		ZVAL_LONG(value, number);
	else
		ZVAL_STR_COPY(value, bytes);
	return true;
}
