// SPDX-License-Identifier: MIT
/*
 * Runs a handle's method: matches the arguments to its parameters, converts them, and pins the
 * handle. PyArg_ParseTupleAndKeywords() would add half to the cost of a GET.
 */
#include "binding.h"

static const char *const names[] = {
	[ARG_KEY] = "key",
	[ARG_PREFIX] = "prefix",
	[ARG_PATTERN] = "pattern",
	[ARG_VALUE] = "value",
	[ARG_KEYS] = "keys",
	[ARG_VALUES] = "values",
	[ARG_TTL] = "ttl",
	[ARG_KEEP_TTL] = "keep_ttl",
	[ARG_LEASE] = "lease",
	[ARG_DELTA] = "delta",
	[ARG_VERSION] = "version",
	[ARG_CURSOR] = "cursor",
};

static bool convert(struct call *call, enum parameter parameter, PyObject *object)
{
	const char *name = names[parameter];
	int truth;

	switch (parameter) {
	case ARG_KEY:
	case ARG_PREFIX:
	case ARG_PATTERN:
		call->key_owner = to_bytes(object, name, &call->key);
		return call->key_owner;
	case ARG_VALUE:
		call->value_owner = to_bytes(object, name, &call->value);
		return call->value_owner;
	case ARG_KEYS:
		call->keys = object;
		return true;
	case ARG_VALUES:
		call->values = object;
		return true;
	case ARG_TTL:
		return to_milliseconds(object, name, &call->ttl_ms);
	case ARG_KEEP_TTL:
		truth = PyObject_IsTrue(object);
		call->keep_ttl = truth > 0;
		return truth >= 0;
	case ARG_LEASE:
		return to_milliseconds(object, name, &call->lease_ms);
	case ARG_DELTA:
		return to_int64(object, name, &call->delta);
	default:
		return to_uint64(object, name, &call->version);
	}
}

static bool convert_positional(struct call *call, const struct signature *signature,
			       PyObject *const *args, Py_ssize_t count)
{
	for (int i = 0; i < count; i++) {
		if (!signature->parameters[i])
			return PyErr_Format(PyExc_TypeError,
					    "%s() takes at most %d arguments (%zd given)",
					    signature->name, i, count);
		if (!convert(call, signature->parameters[i], args[i]))
			return false;
	}
	return true;
}

/* Returns the place of the parameter with this name, or else that of ARG_END. */
static int find_parameter(const struct signature *signature, PyObject *name)
{
	const enum parameter *parameters = signature->parameters;
	int i = 0;

	while (parameters[i] && PyUnicode_CompareWithASCIIString(name, names[parameters[i]]))
		i++;
	return i;
}

/* The values of the @keywords follow the @count positional arguments. */
static bool convert_keywords(struct call *call, const struct signature *signature,
			     PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
	unsigned int given = (1U << count) - 1;

	for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++) {
		PyObject *name = PyTuple_GET_ITEM(keywords, i);
		int at = find_parameter(signature, name);

		if (!signature->parameters[at] || given & 1U << at)
			return PyErr_Format(PyExc_TypeError,
					    "%s() got an unexpected or repeated argument %R",
					    signature->name, name);
		if (!convert(call, signature->parameters[at], args[count + i]))
			return false;
		given |= 1U << at;
	}
	for (int i = 0; i < signature->required; i++)
		if (!(given & 1U << i))
			return PyErr_Format(PyExc_TypeError, "%s() is missing the argument '%s'",
					    signature->name, names[signature->parameters[i]]);
	return true;
}

PyObject *dispatch(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords,
		   const struct signature *signature)
{
	struct call call = { .handle = (struct handle *)self, .delta = 1 };
	bool is_complete = !keywords && count >= signature->required;
	PyObject *result = NULL;

	if (convert_positional(&call, signature, args, count) &&
	    (is_complete || convert_keywords(&call, signature, args, count, keywords)) &&
	    handle_pin(call.handle)) {
		call.cache = call.handle->cache;
		result = signature->run(&call);
		handle_unpin(call.handle);
	}
	Py_XDECREF(call.key_owner);
	Py_XDECREF(call.value_owner);
	return result;
}
