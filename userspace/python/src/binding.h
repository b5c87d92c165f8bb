/* SPDX-License-Identifier: MIT */
/*
 * What the files of the extension module kvcache._kvcache share. The GIL protects all of its state.
 * A function that returns NULL or false has set a Python exception.
 */
#ifndef KVCACHE_PYTHON_BINDING_H
#define KVCACHE_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <structmember.h>

#include <kvcache.h>

/* handle.c */

/*
 * An open cache. close() can be called in the middle of another call: by a second thread, a signal
 * handler or a finalizer. So each call pins the handle, and the last one to end frees @cache.
 */
struct handle {
	PyObject ob_base;
	struct kvcache *cache;
	PyObject *path;
	unsigned long long device;	/* the same for every handle on this cache */
	Py_ssize_t copies_bytes;
	size_t pins;
	bool is_open;
};

extern PyTypeObject handle_type;

bool handle_pin(struct handle *handle);
void handle_unpin(struct handle *handle);

/* errors.c */

extern PyObject *wrong_type_error;

bool errors_init(PyObject *module);

/* These take a negative errno value, and return NULL. */
PyObject *raise_error(const struct handle *handle, int error);
PyObject *raise_open_error(PyObject *path, int error);

/* convert.c */

bool convert_init(void);

/*
 * Points @bytes at the contents of a str or a bytes-like object. Returns a reference to an
 * immutable object that holds them, so that they can be used without the GIL.
 */
PyObject *to_bytes(PyObject *object, const char *name, struct iovec *bytes);

/* Takes seconds or a timedelta. None and infinity give 0. */
bool to_milliseconds(PyObject *object, const char *name, int64_t *ms);
bool to_int64(PyObject *object, const char *name, int64_t *number);
bool to_uint64(PyObject *object, const char *name, uint64_t *number);

/* call.c */

enum parameter {
	ARG_END,
	ARG_KEY,
	ARG_PREFIX,
	ARG_PATTERN,
	ARG_VALUE,
	ARG_KEYS,
	ARG_VALUES,
	ARG_TTL,
	ARG_KEEP_TTL,
	ARG_LEASE,
	ARG_DELTA,
	ARG_VERSION,
	ARG_CURSOR,
};

#define PARAMETERS_MAX	5

/* A call of one of a handle's methods, with its arguments as libkvcache takes them. */
struct call {
	struct handle *handle;
	struct kvcache *cache;
	struct iovec key;	/* or the prefix, or the pattern */
	struct iovec value;
	PyObject *key_owner;
	PyObject *value_owner;
	PyObject *keys;
	PyObject *values;
	int64_t ttl_ms;
	int64_t lease_ms;
	int64_t delta;
	uint64_t version;	/* or the cursor */
	bool keep_ttl;
};

struct signature {
	const char *name;
	PyObject *(*run)(const struct call *call);
	int required;
	enum parameter parameters[PARAMETERS_MAX + 1];
};

PyObject *dispatch(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords,
		   const struct signature *signature);

/* Makes a method of run_NAME(), which is given the converted arguments and a pinned handle. */
#define DEFINE_METHOD(name, required, ...)							\
static PyObject *call_##name(PyObject *self, PyObject *const *args, Py_ssize_t count,		\
			     PyObject *keywords)						\
{												\
	static const struct signature signature = {						\
		#name, run_##name, required, { __VA_ARGS__ }					\
	};											\
												\
	return dispatch(self, args, count, keywords, &signature);				\
}

/* The method's row in a table. Python reads a signature from the start of a docstring. */
#define METHOD(name, parameters, doc)								\
	{ #name, (PyCFunction)(void (*)(void))call_##name, METH_FASTCALL | METH_KEYWORDS,	\
	  #name "($self, /" parameters ")\n--\n\n" doc }

/*
 * A thread that gives up the GIL may wait 5 ms to get it back, where most requests take a
 * microsecond. So it is given up only for work on at least this many bytes.
 */
#define LONG_WORK_BYTES	(64 << 10)

static inline PyThreadState *release_gil_for(size_t bytes)
{
	return bytes >= LONG_WORK_BYTES ? PyEval_SaveThread() : NULL;
}

static inline void regain_gil(PyThreadState *thread)
{
	if (thread)
		PyEval_RestoreThread(thread);
}

/* key.c, keyspace.c and claim.c: the methods of a handle */

extern PyMethodDef key_methods[], keyspace_methods[], claim_handle_methods[];
extern PyTypeObject claim_type;

/* Returns the key's value or None. @version may be NULL. */
PyObject *read_value(const struct handle *handle, const struct iovec *key, uint64_t *version);

#endif /* KVCACHE_PYTHON_BINDING_H */
