// SPDX-License-Identifier: MIT
/* libkvcache's errors as Python's exceptions. */
#include "binding.h"

PyObject *wrong_type_error;

/* It is no OSError, which the back ends take for a write that the cache has refused. */
bool errors_init(PyObject *module)
{
	wrong_type_error = PyErr_NewExceptionWithDoc("kvcache.WrongTypeError",
						     "The key holds a hash, set, sorted set or list.",
						     PyExc_TypeError, NULL);
	return wrong_type_error && !PyModule_AddType(module, (PyTypeObject *)wrong_type_error);
}

static PyObject *raise_os_error(PyObject *type, int error, const char *text, PyObject *path)
{
	PyObject *exception = PyObject_CallFunction(type, "isO", -error, text, path);

	if (exception) {
		PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
		Py_DECREF(exception);
	}
	return NULL;
}

PyObject *raise_error(const struct handle *handle, int error)
{
	const char *text = kvcache_strerror(error);

	switch (-error) {
	case EDOM:
	case EFBIG:
	case EINVAL:
	case ENAMETOOLONG:
	case ERANGE:
		return PyErr_Format(PyExc_ValueError, "%s", text);
	case EOVERFLOW:
		return PyErr_Format(PyExc_OverflowError, "%s", text);
	case EPROTOTYPE:
		return PyErr_Format(wrong_type_error, "%s", text);
	case EBADF:
		return raise_os_error(PyExc_PermissionError, error,
				      "the cache is open for reading only: open it without read_only",
				      handle->path);
	default:
		return raise_os_error(PyExc_OSError, error, text, handle->path);
	}
}

PyObject *raise_open_error(PyObject *path, int error)
{
	return raise_os_error(error == -ENODEV ? PyExc_FileNotFoundError : PyExc_OSError, error,
			      kvcache_open_strerror(error), path);
}
