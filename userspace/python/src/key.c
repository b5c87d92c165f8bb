// SPDX-License-Identifier: MIT
/* A handle's methods on one key. */
#include "binding.h"

static ssize_t read_into(const struct handle *handle, const struct iovec *key, char *buf,
			 size_t size, uint64_t *version)
{
	if (version)
		return kvcache_get_versioned(handle->cache, key->iov_base, key->iov_len, buf, size,
					     version);
	return kvcache_get(handle->cache, key->iov_base, key->iov_len, buf, size);
}

static PyObject *no_value(const struct handle *handle, int error)
{
	return error == -ENOENT ? Py_NewRef(Py_None) : raise_error(handle, error);
}

/* Reads straight into a bytes object, and again if the value has grown past @len meanwhile. */
static PyObject *read_long_value(const struct handle *handle, const struct iovec *key, ssize_t len,
				 uint64_t *version)
{
	for (;;) {
		PyObject *value = PyBytes_FromStringAndSize(NULL, len);
		PyThreadState *thread;
		ssize_t size = len;

		if (!value)
			return NULL;
		thread = release_gil_for(size);
		len = read_into(handle, key, PyBytes_AS_STRING(value), size, version);
		regain_gil(thread);
		if (len >= 0 && len <= size)
			return _PyBytes_Resize(&value, len) ? NULL : value;
		Py_DECREF(value);
		if (len < 0)
			return no_value(handle, len);
	}
}

PyObject *read_value(const struct handle *handle, const struct iovec *key, uint64_t *version)
{
	/* Threads can share this, because no Python code runs between the read and the copy. */
	static char buf[LONG_WORK_BYTES];
	ssize_t len = read_into(handle, key, buf, sizeof(buf), version);

	if (len < 0)
		return no_value(handle, len);
	if ((size_t)len > sizeof(buf))
		return read_long_value(handle, key, len, version);
	return PyBytes_FromStringAndSize(buf, len);
}

static PyObject *bool_or_error(const struct call *call, int result)
{
	return result < 0 ? raise_error(call->handle, result) : PyBool_FromLong(result);
}

static PyObject *run_get(const struct call *call)
{
	return read_value(call->handle, &call->key, NULL);
}

static PyObject *run_get_versioned(const struct call *call)
{
	uint64_t version;
	PyObject *value = read_value(call->handle, &call->key, &version);

	return value ? Py_BuildValue("NK", value, (unsigned long long)version) : NULL;
}

static PyObject *run_set(const struct call *call)
{
	PyThreadState *thread = release_gil_for(call->value.iov_len);
	int err = kvcache_set(call->cache, call->key.iov_base, call->key.iov_len,
			      call->value.iov_base, call->value.iov_len, call->ttl_ms);

	regain_gil(thread);
	return err ? raise_error(call->handle, err) : Py_NewRef(Py_None);
}

/* Runs a SET with more @flags, among them a condition, and returns whether that held. */
static PyObject *set_if(const struct call *call, uint32_t flags)
{
	struct kvcache_result result = { 0 };
	PyThreadState *thread;
	struct kvcache_op op;
	int ran;

	kvcache_prep_set(&op, call->key.iov_base, call->key.iov_len, call->value.iov_base,
			 call->value.iov_len, call->ttl_ms);
	op.flags |= flags;
	op.version = call->version;
	thread = release_gil_for(call->value.iov_len);
	ran = kvcache_batch(call->cache, &op, &result, 1, 0, NULL, 0, NULL);
	regain_gil(thread);
	if (ran < 0 || result.status)
		return raise_error(call->handle, ran < 0 ? ran : result.status);
	return PyBool_FromLong(result.flags & KVCACHE_R_APPLIED);
}

static PyObject *run_add(const struct call *call)
{
	return set_if(call, KVCACHE_F_NX);
}

static PyObject *run_cas(const struct call *call)
{
	if (call->keep_ttl && call->ttl_ms)
		return PyErr_Format(PyExc_ValueError, "give ttl or keep_ttl, not both");
	return set_if(call, KVCACHE_F_IF_VERSION | (call->keep_ttl ? KVCACHE_F_KEEP_TTL : 0));
}

static PyObject *run_exists(const struct call *call)
{
	return bool_or_error(call, kvcache_exists(call->cache, call->key.iov_base,
						  call->key.iov_len));
}

static PyObject *run_delete(const struct call *call)
{
	return bool_or_error(call, kvcache_del(call->cache, call->key.iov_base, call->key.iov_len));
}

static PyObject *run_delete_if_equal(const struct call *call)
{
	PyThreadState *thread = release_gil_for(call->value.iov_len);
	int deleted = kvcache_del_if_equal(call->cache, call->key.iov_base, call->key.iov_len,
					   call->value.iov_base, call->value.iov_len);

	regain_gil(thread);
	return bool_or_error(call, deleted);
}

static PyObject *run_incr(const struct call *call)
{
	int64_t sum;
	int err = kvcache_incr(call->cache, call->key.iov_base, call->key.iov_len, call->delta,
			       call->ttl_ms, &sum);

	return err ? raise_error(call->handle, err) : PyLong_FromLongLong(sum);
}

static PyObject *run_expire(const struct call *call)
{
	const struct iovec *key = &call->key;
	int found = call->ttl_ms ?
		    kvcache_expire(call->cache, key->iov_base, key->iov_len, call->ttl_ms) :
		    kvcache_persist(call->cache, key->iov_base, key->iov_len);

	return bool_or_error(call, found);
}

static PyObject *run_ttl(const struct call *call)
{
	int64_t ttl_ms;
	int err = kvcache_ttl(call->cache, call->key.iov_base, call->key.iov_len, &ttl_ms);

	if (err)
		return no_value(call->handle, err);
	return PyFloat_FromDouble(ttl_ms == KVCACHE_NO_DEADLINE ? INFINITY : (double)ttl_ms / 1000);
}

DEFINE_METHOD(get, 1, ARG_KEY)
DEFINE_METHOD(get_versioned, 1, ARG_KEY)
DEFINE_METHOD(set, 2, ARG_KEY, ARG_VALUE, ARG_TTL)
DEFINE_METHOD(add, 2, ARG_KEY, ARG_VALUE, ARG_TTL)
DEFINE_METHOD(cas, 3, ARG_KEY, ARG_VALUE, ARG_VERSION, ARG_TTL, ARG_KEEP_TTL)
DEFINE_METHOD(exists, 1, ARG_KEY)
DEFINE_METHOD(delete, 1, ARG_KEY)
DEFINE_METHOD(delete_if_equal, 2, ARG_KEY, ARG_VALUE)
DEFINE_METHOD(incr, 1, ARG_KEY, ARG_DELTA, ARG_TTL)
DEFINE_METHOD(expire, 2, ARG_KEY, ARG_TTL)
DEFINE_METHOD(ttl, 1, ARG_KEY)

PyMethodDef key_methods[] = {
	METHOD(get, ", key", "Return the value, or None if the key is missing."),
	METHOD(get_versioned, ", key", "Return the value and its version for cas(), or (None, 0)."),
	METHOD(set, ", key, value, ttl=None", "Store the value for ttl seconds, or for good."),
	METHOD(add, ", key, value, ttl=None",
	       "Store the value only if the key is missing. Return whether it was stored."),
	METHOD(cas, ", key, value, version, ttl=None, keep_ttl=False",
	       "Store the value only if the key is at this version. Return whether it was stored."),
	METHOD(exists, ", key", "Return whether the key exists."),
	METHOD(delete, ", key", "Delete the key. Return whether it existed."),
	METHOD(delete_if_equal, ", key, value",
	       "Delete the key only if it has this value. Return whether it was deleted."),
	METHOD(incr, ", key, delta=1, ttl=None",
	       "Add to a counter, and return the sum. Only a new counter gets the ttl."),
	METHOD(expire, ", key, ttl",
	       "Give the key a new TTL or, with None, none. Return whether it exists."),
	METHOD(ttl, ", key",
	       "Return the seconds left: math.inf if there is no TTL, None if there is no key."),
	{ 0 }
};
