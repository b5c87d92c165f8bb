// SPDX-License-Identifier: MIT
/* Python's objects as the bytes, times and numbers that libkvcache takes. */
#include "binding.h"

#include <datetime.h>

/* Past timedelta.max, and short of what the module's deadlines can hold. */
#define SECONDS_MAX	1e15

bool convert_init(void)
{
	PyDateTime_IMPORT;
	return PyDateTimeAPI;
}

static PyObject *wrong_type(PyObject *object, const char *name, const char *wanted)
{
	return PyErr_Format(PyExc_TypeError, "%s must be %s, not %.100s", name, wanted,
			    Py_TYPE(object)->tp_name);
}

PyObject *to_bytes(PyObject *object, const char *name, struct iovec *bytes)
{
	Py_ssize_t len;

	if (PyUnicode_Check(object)) {
		bytes->iov_base = (void *)PyUnicode_AsUTF8AndSize(object, &len);
		if (!bytes->iov_base)
			return NULL;
		bytes->iov_len = len;
		return Py_NewRef(object);
	}
	if (PyBytes_Check(object))
		Py_INCREF(object);
	else if (PyObject_CheckBuffer(object))
		object = PyBytes_FromObject(object);
	else
		return wrong_type(object, name, "str or bytes-like");
	if (object)
		*bytes = (struct iovec){ PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object) };
	return object;
}

/* An int that is too large for a float gives a number that is out of range too. */
static bool to_seconds(PyObject *object, const char *name, double *seconds)
{
	if (PyDelta_Check(object)) {
		*seconds = PyDateTime_DELTA_GET_DAYS(object) * 86400.0 +
			   PyDateTime_DELTA_GET_SECONDS(object) +
			   PyDateTime_DELTA_GET_MICROSECONDS(object) / 1e6;
		return true;
	}
	if (!PyNumber_Check(object) || PyBool_Check(object))
		return wrong_type(object, name, "seconds, a timedelta or None");
	*seconds = PyFloat_AsDouble(object);
	if (*seconds != -1 || !PyErr_Occurred())
		return true;
	if (!PyErr_ExceptionMatches(PyExc_OverflowError))
		return false;
	PyErr_Clear();
	return true;
}

bool to_milliseconds(PyObject *object, const char *name, int64_t *ms)
{
	double seconds = INFINITY;

	if (object != Py_None && !to_seconds(object, name, &seconds))
		return false;
	if (seconds == INFINITY) {
		*ms = 0;
		return true;
	}
	if (seconds > 0 && seconds <= SECONDS_MAX) {
		/* Rounded up, since 0 would mean "for ever". */
		*ms = (int64_t)ceil(seconds * 1000);
		return true;
	}
	return PyErr_Format(PyExc_ValueError,
			    "%s is out of range: give more than 0 and at most 1e15 seconds, or None",
			    name);
}

static PyObject *to_int(PyObject *object, const char *name)
{
	return PyIndex_Check(object) ? PyNumber_Index(object) : wrong_type(object, name, "an int");
}

bool to_int64(PyObject *object, const char *name, int64_t *number)
{
	PyObject *integer = to_int(object, name);
	int overflow;

	if (!integer)
		return false;
	*number = PyLong_AsLongLongAndOverflow(integer, &overflow);
	Py_DECREF(integer);
	return !overflow || PyErr_Format(PyExc_OverflowError, "%s must fit in 64 bits", name);
}

bool to_uint64(PyObject *object, const char *name, uint64_t *number)
{
	PyObject *integer = to_int(object, name);

	if (!integer)
		return false;
	*number = PyLong_AsUnsignedLongLong(integer);
	Py_DECREF(integer);
	return !PyErr_Occurred() ||
	       PyErr_Format(PyExc_OverflowError, "%s must be one that the cache gave", name);
}
