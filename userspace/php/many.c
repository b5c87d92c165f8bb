// SPDX-License-Identifier: MIT
/*
 * The functions' forms for an array of keys. Each first turns its whole argument into strings, so
 * that one of a wrong type, or a value that cannot be serialized, changes nothing.
 */
#include "extension.h"

/* Strings, and the same ones as libkvcache takes them. */
struct list {
	zend_string **strings;
	struct iovec *iovecs;
	size_t count;
};

static struct list list_new(size_t capacity)
{
	return (struct list){
		.strings = safe_emalloc(capacity, sizeof(zend_string *), 0),
		.iovecs = safe_emalloc(capacity, sizeof(struct iovec), 0),
	};
}

/* Takes over the caller's reference to @string. */
static void list_add(struct list *list, zend_string *string)
{
	list->strings[list->count] = string;
	list->iovecs[list->count++] = (struct iovec){ ZSTR_VAL(string), ZSTR_LEN(string) };
}

static void list_free(struct list *list)
{
	for (size_t i = 0; i < list->count; i++)
		zend_string_release(list->strings[i]);
	efree(list->strings);
	efree(list->iovecs);
}

/* Integers are taken too, since array_keys() gives one for a key such as "5". May throw. */
static struct list list_keys(HashTable *array)
{
	struct list keys = list_new(zend_hash_num_elements(array));
	zval *key;

	ZEND_HASH_FOREACH_VAL(array, key) {
		ZVAL_DEREF(key);
		if (Z_TYPE_P(key) != IS_STRING && Z_TYPE_P(key) != IS_LONG) {
			zend_argument_type_error(1, "must hold only strings and integers, %s given",
						 zend_zval_type_name(key));
			break;
		}
		list_add(&keys, zval_get_string(key));
	} ZEND_HASH_FOREACH_END();
	return keys;
}

/* Adds to @keys and @values those of the keys in @wanted that the cache has. */
static void read_all(struct kvcache *cache, const struct list *wanted, struct list *keys,
		     struct list *values)
{
	struct iovec *found = safe_emalloc(wanted->count, sizeof(*found), 0);
	ssize_t ret = kvcache_get_many(cache, wanted->iovecs, found, wanted->count, &G(buf),
				       &G(buf_size));

	for (size_t i = 0; ret > 0 && i < wanted->count; i++) {
		if (!found[i].iov_base)
			continue;
		list_add(keys, zend_string_copy(wanted->strings[i]));
		list_add(values, zend_string_init(found[i].iov_base, found[i].iov_len, false));
	}
	buffer_trim();
	efree(found);
	if (ret < 0)
		throw_error(ret);
}

void many_fetch(struct kvcache *cache, HashTable *keys, zval *result)
{
	struct list wanted = list_keys(keys);
	struct list found = list_new(wanted.count), values = list_new(wanted.count);
	zval value;

	if (!EG(exception))
		read_all(cache, &wanted, &found, &values);
	array_init_size(result, found.count);
	for (size_t i = 0; i < found.count && !EG(exception); i++)
		if (value_decode(&value, values.strings[i]))
			zend_symtable_update(Z_ARRVAL_P(result), found.strings[i], &value);
	list_free(&wanted);
	list_free(&found);
	list_free(&values);
}

void many_exist(struct kvcache *cache, HashTable *keys, zval *result)
{
	struct list list = list_keys(keys);

	array_init(result);
	for (size_t i = 0; i < list.count && !EG(exception); i++) {
		const struct iovec *key = &list.iovecs[i];

		if (is_yes(kvcache_exists(cache, key->iov_base, key->iov_len)))
			add_assoc_bool_ex(result, key->iov_base, key->iov_len, true);
	}
	list_free(&list);
}

/* One key at a time, since kvcache_del_many() does not say which ones were missing. */
void many_delete(struct kvcache *cache, HashTable *keys, zval *result)
{
	struct list list = list_keys(keys);

	array_init(result);
	for (size_t i = 0; i < list.count && !EG(exception); i++)
		if (!is_yes(kvcache_del(cache, list.iovecs[i].iov_base, list.iovecs[i].iov_len)))
			add_next_index_str(result, zend_string_copy(list.strings[i]));
	list_free(&list);
}

static void note_failure(zval *result, const struct iovec *key)
{
	add_assoc_long_ex(result, key->iov_base, key->iov_len, -1);
}

static void store_all(struct kvcache *cache, const struct list *keys, const struct list *values,
		      int64_t ttl_ms, zval *result)
{
	int *errors = safe_emalloc(keys->count, sizeof(*errors), 0);
	int mistake = 0;

	kvcache_set_many(cache, keys->iovecs, values->iovecs, keys->count, ttl_ms, errors);
	/* Every refused key must lose its old value, so a mistake is thrown only at the end. */
	for (size_t i = 0; i < keys->count; i++) {
		const struct iovec *key = &keys->iovecs[i];

		if (!is_refusal(errors[i]))
			mistake = mistake ?: errors[i];
		else if (!write_succeeded(cache, key->iov_base, key->iov_len, errors[i]))
			note_failure(result, key);
	}
	efree(errors);
	if (mistake)
		throw_error(mistake);
}

static void encode_all(HashTable *array, struct list *keys, struct list *values)
{
	zend_string *key;
	zend_ulong index;
	zval *value;

	ZEND_HASH_FOREACH_KEY_VAL(array, index, key, value) {
		zend_string *bytes;
		zval held;

		/* Through a reference, __serialize() could free the value while it is read. */
		ZVAL_COPY_DEREF(&held, value);
		bytes = value_encode(&held);
		zval_ptr_dtor(&held);
		if (!bytes)
			break;
		list_add(keys, key ? zend_string_copy(key) : zend_long_to_str((zend_long)index));
		list_add(values, bytes);
	} ZEND_HASH_FOREACH_END();
}

void many_write(struct kvcache *cache, HashTable *values, int64_t ttl_ms, bool is_add,
		zval *result)
{
	struct list keys = list_new(zend_hash_num_elements(values));
	struct list encoded = list_new(zend_hash_num_elements(values));

	encode_all(values, &keys, &encoded);
	array_init(result);
	if (is_add || ttl_ms < 0) {
		for (size_t i = 0; i < keys.count && !EG(exception); i++)
			if (!(is_add ? write_add : write_store)(cache, keys.strings[i],
								encoded.strings[i], ttl_ms))
				note_failure(result, &keys.iovecs[i]);
	} else if (!EG(exception)) {
		store_all(cache, &keys, &encoded, ttl_ms, result);
	}
	list_free(&keys);
	list_free(&encoded);
}
