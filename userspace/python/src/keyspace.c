// SPDX-License-Identifier: MIT
/* A handle's methods on many keys, and on the whole cache. */
#include "binding.h"

/* To release_gil_for(), the work on one key is worth this many bytes. */
#define KEY_WORK_BYTES	256
#define SCAN_KEYS	256

/* Keys or values as libkvcache takes them. */
struct strings {
	PyObject *owners;	/* a list */
	struct iovec *items;
	Py_ssize_t count;
	size_t work_bytes;
};

static void free_strings(struct strings *strings)
{
	Py_XDECREF(strings->owners);
	PyMem_Free(strings->items);
}

/* The caller frees @strings, even after a failure. */
static bool to_strings(PyObject *iterable, const char *name, struct strings *strings)
{
	/* Each character would be taken for a key. */
	if (PyUnicode_Check(iterable))
		return PyErr_Format(PyExc_TypeError, "keys must be several keys: put one in a list");
	strings->owners = PySequence_List(iterable);
	if (!strings->owners)
		return false;
	strings->count = PyList_GET_SIZE(strings->owners);
	strings->items = PyMem_Calloc(strings->count, sizeof(*strings->items));
	if (!strings->items)
		return PyErr_NoMemory();
	for (Py_ssize_t i = 0; i < strings->count; i++) {
		struct iovec *item = &strings->items[i];
		PyObject *owner = to_bytes(PyList_GET_ITEM(strings->owners, i), name, item);

		if (!owner || PyList_SetItem(strings->owners, i, owner))
			return false;
		strings->work_bytes += KEY_WORK_BYTES + item->iov_len;
	}
	return true;
}

/* Puts bytes in a new @list, or None if @bytes is NULL. Drops the list if that fails. */
static void put_bytes(PyObject **list, Py_ssize_t index, const void *bytes, size_t len)
{
	PyObject *item = bytes ? PyBytes_FromStringAndSize(bytes, len) : Py_NewRef(Py_None);

	if (item)
		PyList_SET_ITEM(*list, index, item);
	else
		Py_CLEAR(*list);
}

static PyObject *get_values(const struct call *call, const struct strings *keys)
{
	struct iovec *values = PyMem_Calloc(keys->count, sizeof(*values));
	PyThreadState *thread;
	char *buf = NULL;
	size_t size = 0;
	PyObject *list;
	ssize_t found;

	if (!values)
		return PyErr_NoMemory();
	thread = release_gil_for(keys->work_bytes);
	found = kvcache_get_many(call->cache, keys->items, values, keys->count, &buf, &size);
	regain_gil(thread);

	list = found < 0 ? raise_error(call->handle, found) : PyList_New(keys->count);
	for (Py_ssize_t i = 0; list && i < keys->count; i++)
		put_bytes(&list, i, values[i].iov_base, values[i].iov_len);
	free(buf);
	PyMem_Free(values);
	return list;
}

static PyObject *delete_keys(const struct call *call, const struct strings *keys)
{
	PyThreadState *thread = release_gil_for(keys->work_bytes);
	ssize_t deleted = kvcache_del_many(call->cache, keys->items, keys->count);

	regain_gil(thread);
	return deleted < 0 ? raise_error(call->handle, deleted) : PyLong_FromSsize_t(deleted);
}

static PyObject *store_values(const struct call *call, const struct strings *keys,
			      const struct strings *values)
{
	PyThreadState *thread;
	int err;

	if (keys->count != values->count)
		return PyErr_Format(PyExc_ValueError, "give one value for each key");
	thread = release_gil_for(values->work_bytes);
	err = kvcache_set_many(call->cache, keys->items, values->items, keys->count, call->ttl_ms,
			       NULL);
	regain_gil(thread);
	return err ? raise_error(call->handle, err) : Py_NewRef(Py_None);
}

static PyObject *run_get_many(const struct call *call)
{
	struct strings keys = { 0 };
	PyObject *result = to_strings(call->keys, "key", &keys) ? get_values(call, &keys) : NULL;

	free_strings(&keys);
	return result;
}

static PyObject *run_delete_many(const struct call *call)
{
	struct strings keys = { 0 };
	PyObject *result = to_strings(call->keys, "key", &keys) ? delete_keys(call, &keys) : NULL;

	free_strings(&keys);
	return result;
}

static PyObject *run__set_many(const struct call *call)
{
	struct strings keys = { 0 }, values = { 0 };
	PyObject *result = NULL;

	if (to_strings(call->keys, "key", &keys) && to_strings(call->values, "value", &values))
		result = store_values(call, &keys, &values);
	free_strings(&keys);
	free_strings(&values);
	return result;
}

static PyObject *run_delete_prefix(const struct call *call)
{
	PyThreadState *thread;
	uint64_t deleted;
	int err;

	if (!call->key.iov_len)
		return PyErr_Format(PyExc_ValueError,
				    "the prefix is empty: to delete every key, call flush()");
	thread = PyEval_SaveThread();
	err = kvcache_delprefix(call->cache, call->key.iov_base, call->key.iov_len, &deleted);
	PyEval_RestoreThread(thread);
	return err ? raise_error(call->handle, err) : PyLong_FromUnsignedLongLong(deleted);
}

static PyObject *run_flush(const struct call *call)
{
	PyThreadState *thread = PyEval_SaveThread();
	int err = kvcache_flush(call->cache, 0);

	PyEval_RestoreThread(thread);
	return err ? raise_error(call->handle, err) : Py_NewRef(Py_None);
}

static PyObject *run__scan(const struct call *call)
{
	uint64_t cursor = call->version;
	char *buf = NULL;
	size_t size = 0;
	int count = kvcache_scan_alloc(call->cache, &cursor, call->key.iov_base, call->key.iov_len,
				       SCAN_KEYS, &buf, &size);
	PyObject *keys = count < 0 ? raise_error(call->handle, count) : PyList_New(count);
	const void *pos = buf;

	for (int i = 0; keys && i < count; i++) {
		size_t len;
		const void *key = kvcache_scan_key(&pos, &len);

		put_bytes(&keys, i, key, len);
	}
	free(buf);
	return keys ? Py_BuildValue("KN", (unsigned long long)cursor, keys) : NULL;
}

static PyObject *run_stats(const struct call *call)
{
	union {
		struct kvcache_stats stats;
		uint64_t fields[sizeof(struct kvcache_stats) / sizeof(uint64_t)];
	} all;
	int err = kvcache_stats(call->cache, &all.stats);
	PyObject *dict = err ? raise_error(call->handle, err) : PyDict_New();

	for (size_t i = 0; dict && i < Py_ARRAY_LENGTH(all.fields); i++) {
		PyObject *number = PyLong_FromUnsignedLongLong(all.fields[i]);

		if (!number || PyDict_SetItemString(dict, kvcache_stat_name(i), number))
			Py_CLEAR(dict);
		Py_XDECREF(number);
	}
	return dict;
}

DEFINE_METHOD(get_many, 1, ARG_KEYS)
DEFINE_METHOD(delete_many, 1, ARG_KEYS)
DEFINE_METHOD(_set_many, 3, ARG_KEYS, ARG_VALUES, ARG_TTL)
DEFINE_METHOD(delete_prefix, 1, ARG_PREFIX)
DEFINE_METHOD(flush, 0, ARG_END)
DEFINE_METHOD(_scan, 2, ARG_CURSOR, ARG_PATTERN)
DEFINE_METHOD(stats, 0, ARG_END)

PyMethodDef keyspace_methods[] = {
	METHOD(get_many, ", keys", "Return a list with the value of each key, or None for it."),
	METHOD(delete_many, ", keys", "Delete the keys. Return how many existed."),
	METHOD(_set_many, ", keys, values, ttl", "Store each value under its key."),
	METHOD(delete_prefix, ", prefix", "Delete the keys that start so. Return their number."),
	METHOD(flush, "", "Delete every key of the cache, whichever program stored it."),
	METHOD(_scan, ", cursor, pattern", "Return the next cursor, 0 at the end, and some keys."),
	METHOD(stats, "", "Return the cache's statistics by name."),
	{ 0 }
};
