// SPDX-License-Identifier: MIT
/*
 * The type Claim: one get-or-compute that has missed, from then until its value is stored. Nothing
 * here sleeps. kvcache/_compute.py does the waiting, on a wait queue.
 */
#include "binding.h"

struct claim {
	PyObject ob_base;
	struct handle *handle;	/* pinned; NULL once the claim is closed */
	PyObject *key;		/* bytes */
	unsigned long long device;
	int64_t ttl_ms;
	uint32_t lease_ms;
	uint64_t token;		/* of the lease that it holds, or 0 */
	uint64_t mark;		/* for kvcache_claim_async() */
	pid_t pid;		/* a forked child must leave the lease and the waits alone */
	char must_wait;		/* another caller holds the lease */
	char is_queued;		/* and a queue will say when that ends */
};

static struct iovec key_of(const struct claim *claim)
{
	return (struct iovec){ PyBytes_AS_STRING(claim->key), PyBytes_GET_SIZE(claim->key) };
}

static bool is_ours(const struct claim *claim)
{
	return claim->pid == getpid();
}

static bool check_open(const struct claim *claim)
{
	return claim->handle || PyErr_Format(PyExc_ValueError, "the claim is closed");
}

/* Ends the lease, and stores @value unless its base is NULL. Returns whether it was void. */
static bool settle(struct claim *claim, struct handle *handle, struct iovec value)
{
	struct iovec key = key_of(claim);
	uint64_t token = claim->token;
	PyThreadState *thread;
	int err;

	claim->token = 0;
	if (!token || !is_ours(claim))
		return false;
	thread = release_gil_for(value.iov_len);
	err = kvcache_settle(handle->cache, key.iov_base, key.iov_len, value.iov_base,
			     value.iov_len, claim->ttl_ms, token);
	regain_gil(thread);
	return err == -ESTALE;
}

/* Closes the claim, and leaves it to the caller to put_handle(). */
static struct handle *take_handle(struct claim *claim)
{
	struct handle *handle = claim->handle;

	claim->handle = NULL;
	return handle;
}

static void put_handle(struct handle *handle)
{
	handle_unpin(handle);
	Py_DECREF(handle);
}

static PyObject *claim_close(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct claim *claim = (struct claim *)self;
	struct handle *handle = take_handle(claim);

	if (handle) {
		settle(claim, handle, (struct iovec){ 0 });
		put_handle(handle);
	}
	Py_RETURN_NONE;
}

static PyObject *store(struct claim *claim, PyObject *owner, struct iovec value)
{
	struct handle *handle = take_handle(claim);
	struct iovec key = key_of(claim);
	PyObject *result = settle(claim, handle, value) ? read_value(handle, &key, NULL) :
							  Py_NewRef(Py_None);

	put_handle(handle);
	/* If a collection has taken the key meanwhile, the caller still gets what it computed. */
	if (!result && PyErr_ExceptionMatches(wrong_type_error))
		PyErr_Clear();
	else if (result != Py_None)
		return result;
	Py_XDECREF(result);
	return PyBytes_CheckExact(owner) ? Py_NewRef(owner) :
					   PyBytes_FromStringAndSize(value.iov_base, value.iov_len);
}

static PyObject *claim_fill(PyObject *self, PyObject *object)
{
	struct claim *claim = (struct claim *)self;
	struct iovec value;
	PyObject *owner = to_bytes(object, "the computed value", &value);
	PyObject *result = owner && check_open(claim) ? store(claim, owner, value) : NULL;

	Py_XDECREF(owner);
	return result;
}

static PyObject *claim_open_queue(PyObject *self, PyObject *Py_UNUSED(args))
{
	struct claim *claim = (struct claim *)self;
	int queue;

	if (!check_open(claim))
		return NULL;
	queue = kvcache_wait_queue(claim->handle->cache);
	return queue < 0 ? raise_error(claim->handle, queue) : PyLong_FromLong(queue);
}

static PyObject *claim_ask(PyObject *self, PyObject *args)
{
	struct claim *claim = (struct claim *)self;
	struct iovec key = key_of(claim);
	ssize_t len = -ENOENT;
	unsigned long long id;
	PyObject *result;
	char *buf = NULL;
	size_t size = 0;
	int queue;

	if (!PyArg_ParseTuple(args, "iK", &queue, &id) || !check_open(claim))
		return NULL;
	if (is_ours(claim))
		len = kvcache_claim_async(claim->handle->cache, key.iov_base, key.iov_len, &buf,
					  &size, queue, id, claim->lease_ms, &claim->mark,
					  &claim->token);
	claim->is_queued = len == -EINPROGRESS;
	claim->must_wait = len == -EINPROGRESS || len == -EUSERS;
	if (len >= 0)
		result = PyBytes_FromStringAndSize(buf, len);
	else if (len == -ENOENT || claim->must_wait)
		result = Py_NewRef(Py_None);
	else
		result = raise_error(claim->handle, len);
	free(buf);
	return result;
}

static PyObject *claim_cancel_wait(PyObject *self, PyObject *args)
{
	struct claim *claim = (struct claim *)self;
	unsigned long long id;
	int queue;

	if (!PyArg_ParseTuple(args, "iK", &queue, &id) || !check_open(claim))
		return NULL;
	if (claim->is_queued && is_ours(claim))
		kvcache_cancel_wait(claim->handle->cache, queue, id);
	claim->is_queued = false;
	Py_RETURN_NONE;
}

static PyObject *claim_holds_lease(PyObject *self, void *Py_UNUSED(closure))
{
	struct claim *claim = (struct claim *)self;

	return PyBool_FromLong(claim->token && is_ours(claim));
}

static int claim_traverse(PyObject *self, visitproc visit, void *arg)
{
	Py_VISIT(((struct claim *)self)->handle);
	return 0;
}

static void claim_dealloc(PyObject *self)
{
	PyObject_GC_UnTrack(self);
	Py_DECREF(claim_close(self, NULL));
	Py_XDECREF(((struct claim *)self)->key);
	PyObject_GC_Del(self);
}

static PyMethodDef methods[] = {
	{ "open_queue", claim_open_queue, METH_NOARGS, "Return the descriptor of a new queue." },
	{ "ask", claim_ask, METH_VARARGS,
	  "Return the value if there is one. Otherwise take the lease, or wait in this queue." },
	{ "cancel_wait", claim_cancel_wait, METH_VARARGS, "Leave the queue." },
	{ "fill", claim_fill, METH_O,
	  "Store the value if possible, and close. Return it, or one that was stored meanwhile." },
	{ "close", claim_close, METH_NOARGS, "Give up the lease, if it is still held." },
	{ 0 }
};

static PyMemberDef members[] = {
	{ "key", T_OBJECT_EX, offsetof(struct claim, key), READONLY, NULL },
	{ "device", T_ULONGLONG, offsetof(struct claim, device), READONLY, NULL },
	{ "must_wait", T_BOOL, offsetof(struct claim, must_wait), READONLY, NULL },
	{ "is_queued", T_BOOL, offsetof(struct claim, is_queued), READONLY, NULL },
	{ 0 }
};

static PyGetSetDef properties[] = {
	{ .name = "holds_lease", .get = claim_holds_lease },
	{ 0 }
};

PyTypeObject claim_type = {
	.ob_base = PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "kvcache._kvcache.Claim",
	.tp_doc = "A get-or-compute that has missed.",
	.tp_basicsize = sizeof(struct claim),
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
	.tp_traverse = claim_traverse,
	.tp_dealloc = claim_dealloc,
	.tp_methods = methods,
	.tp_members = members,
	.tp_getset = properties,
};

static PyObject *new_claim(const struct call *call, uint64_t token, bool must_wait)
{
	PyObject *key = PyBytes_FromStringAndSize(call->key.iov_base, call->key.iov_len);
	struct claim *claim = key ? (struct claim *)PyType_GenericAlloc(&claim_type, 0) : NULL;

	if (!claim) {
		Py_XDECREF(key);
		kvcache_settle(call->cache, call->key.iov_base, call->key.iov_len, NULL, 0, 0,
			       token);
		return NULL;
	}
	/* The call has a pin, so this is safe even if a finalizer has just closed the handle. */
	call->handle->pins++;
	claim->handle = (struct handle *)Py_NewRef(call->handle);
	claim->key = key;
	claim->device = call->handle->device;
	claim->ttl_ms = call->ttl_ms;
	claim->lease_ms = call->lease_ms;
	claim->token = token;
	claim->pid = getpid();
	claim->must_wait = must_wait;
	return (PyObject *)claim;
}

static PyObject *run__claim(const struct call *call)
{
	PyObject *result;
	char *buf = NULL;
	size_t size = 0;
	uint64_t token;
	ssize_t len;

	if (!call->lease_ms || call->lease_ms > UINT32_MAX)
		return PyErr_Format(PyExc_ValueError, "a lease must end: give at most 49 days");
	len = kvcache_claim(call->cache, call->key.iov_base, call->key.iov_len, &buf, &size,
			    call->lease_ms, &token);
	if (len >= 0)
		result = PyBytes_FromStringAndSize(buf, len);
	else if (len == -ENOENT || len == -ETIMEDOUT)
		result = new_claim(call, token, len == -ETIMEDOUT);
	else
		result = raise_error(call->handle, len);
	free(buf);
	return result;
}

DEFINE_METHOD(_claim, 3, ARG_KEY, ARG_TTL, ARG_LEASE)

PyMethodDef claim_handle_methods[] = {
	METHOD(_claim, ", key, ttl, lease", "Return the value or, if there is none, a Claim."),
	{ 0 }
};
