// SPDX-License-Identifier: MIT
/* The type Handle, which is the base of kvcache.Cache: opening and closing. */
#include "binding.h"

#include <sys/stat.h>

static void free_if_unused(struct handle *handle)
{
	if (handle->is_open || handle->pins)
		return;
	kvcache_close(handle->cache);
	handle->cache = NULL;
}

bool handle_pin(struct handle *handle)
{
	if (!handle->is_open)
		return PyErr_Format(PyExc_ValueError, "the cache is closed: open a new Cache");
	handle->pins++;
	return true;
}

void handle_unpin(struct handle *handle)
{
	handle->pins--;
	free_if_unused(handle);
}

static bool open_cache(struct handle *handle, const char *path, int flags)
{
	struct stat status;
	int err;

	if (handle->path)
		return PyErr_Format(PyExc_RuntimeError, "a Cache opens only once: make a new one");
	handle->path = PyUnicode_DecodeFSDefault(path);
	if (!handle->path)
		return false;
	err = kvcache_open(&handle->cache, path, flags);
	if (err)
		return raise_open_error(handle->path, err);
	if (fstat(kvcache_fd(handle->cache), &status))
		return raise_open_error(handle->path, -errno);
	handle->device = status.st_rdev;
	handle->is_open = true;
	return true;
}

/* Copies only add speed, and a full cache has no room for their counters. So this only warns. */
static int keep_copies(struct handle *handle, Py_ssize_t bytes)
{
	int err = kvcache_keep_copies(handle->cache, bytes);

	if (err)
		return PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%R: no local copies are kept: %s",
					handle->path, kvcache_strerror(err));
	handle->copies_bytes = bytes;
	return 0;
}

static int handle_init(PyObject *self, PyObject *args, PyObject *keywords)
{
	static char *names[] = { "path", "read_only", "copies", NULL };
	struct handle *handle = (struct handle *)self;
	PyObject *path = Py_None, *encoded = NULL;
	Py_ssize_t copies = 0;
	int read_only = 0;
	bool opened;

	if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O$pn:Cache", names, &path, &read_only,
					 &copies))
		return -1;
	if (copies && copies < KVCACHE_COPIES_MIN) {
		PyErr_Format(PyExc_ValueError, "copies is a size in bytes: give 0, or at least %d",
			     KVCACHE_COPIES_MIN);
		return -1;
	}
	if (path != Py_None && !PyUnicode_FSConverter(path, &encoded))
		return -1;
	opened = open_cache(handle, encoded ? PyBytes_AS_STRING(encoded) : kvcache_default_device(),
			    read_only ? O_RDONLY : O_RDWR);
	Py_XDECREF(encoded);
	return opened ? keep_copies(handle, copies) : -1;
}

static void handle_dealloc(PyObject *self)
{
	struct handle *handle = (struct handle *)self;

	kvcache_close(handle->cache);
	Py_XDECREF(handle->path);
	Py_TYPE(self)->tp_free(self);
}

static PyObject *handle_close(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct handle *handle = (struct handle *)self;

	handle->is_open = false;
	free_if_unused(handle);
	Py_RETURN_NONE;
}

static PyObject *handle_is_closed(PyObject *self, void *Py_UNUSED(closure))
{
	return PyBool_FromLong(!((struct handle *)self)->is_open);
}

static PyMethodDef methods[] = {
	{ "close", handle_close, METH_NOARGS,
	  "close($self, /)\n--\n\nRefuse further calls. Those under way run to their end." },
	{ 0 }
};

static PyMemberDef members[] = {
	{ "path", T_OBJECT_EX, offsetof(struct handle, path), READONLY, "The cache's device." },
	{ "copies", T_PYSSIZET, offsetof(struct handle, copies_bytes), READONLY,
	  "The bytes that local copies may take, or 0 if none are kept." },
	{ 0 }
};

static PyGetSetDef properties[] = {
	{ .name = "closed", .get = handle_is_closed, .doc = "Whether close() has been called." },
	{ 0 }
};

PyTypeObject handle_type = {
	.ob_base = PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "kvcache._kvcache.Handle",
	.tp_doc = "Handle(path=None, *, read_only=False, copies=0)\n--\n\nAn open cache.",
	.tp_basicsize = sizeof(struct handle),
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_new = PyType_GenericNew,
	.tp_init = handle_init,
	.tp_dealloc = handle_dealloc,
	.tp_methods = methods,
	.tp_members = members,
	.tp_getset = properties,
};
