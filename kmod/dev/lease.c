// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that take a lease, wait for one, or give one up. */
#include "dev/ioctl.h"
#include "dev/wait_queue.h"
#include "ops/lease.h"

/* Nobody should wait for a holder that never learnt its token. */
static __always_inline int reply(const struct kvc_call *call,
				 const struct kvc_lease_request *request, const void *arg,
				 size_t size)
{
	int err = kvc_call_reply(call, arg, size);

	if (err && request->token)
		kvc_lease_give_up(call->cache, request->key, request->token);
	return err;
}

long kvc_ioctl_lease(const struct kvc_call *call)
{
	struct kvc_lease_request request;
	struct kvcache_lease arg;
	long ret = kvc_call_read(call, &arg, sizeof(arg));

	if (ret)
		return ret;
	request = (struct kvc_lease_request){
		.key = kvc_iobuf_user(arg.key, arg.key_len),
		.buf = kvc_iobuf_user(arg.buf, arg.buf_len),
		.descriptor = call->file,
		.lease_ms = arg.lease_ms ?: KVCACHE_LEASE_DEFAULT_MS,
	};
	ret = kvc_lease_ask_and_sleep(call->cache, &request, &arg.wait_ms);
	/*
	 * A signal that runs no handler, such as SIGSTOP, makes the call start again. As with
	 * select(), the time that is left travels in the caller's structure. A restart block
	 * will not do: its function can be called after the module has been unloaded.
	 */
	if (ret == -ERESTARTSYS)
		return kvc_call_reply(call, &arg, sizeof(arg)) ? -EINTR : -ERESTARTNOHAND;
	if (ret < 0)
		return ret;
	arg.token = request.token;
	return reply(call, &request, &arg, sizeof(arg)) ?: ret;
}

static long ask_or_queue(const struct kvc_call *call, struct kvcache_lease_async *arg,
			 struct kvc_wait_queue *queue)
{
	struct kvc_lease_request request = {
		.key = kvc_iobuf_user(arg->key, arg->key_len),
		.buf = kvc_iobuf_user(arg->buf, arg->buf_len),
		.descriptor = call->file,
		.lease_ms = arg->lease_ms ?: KVCACHE_LEASE_DEFAULT_MS,
	};
	struct kvc_waitlist *waitlist = NULL;
	long ret = kvc_lease_ask(call->cache, &request, &waitlist);

	if (waitlist) {
		int err = kvc_wait_queue_add(queue, arg->id, waitlist);

		if (err)
			kvc_waitlist_put(waitlist);
		return err ?: ret;
	}
	if (ret < 0)
		return ret;
	arg->token = request.token;
	return reply(call, &request, arg, sizeof(*arg)) ?: ret;
}

long kvc_ioctl_lease_async(const struct kvc_call *call)
{
	struct kvcache_lease_async arg;
	struct kvc_wait_queue *queue;
	long ret = kvc_call_read(call, &arg, sizeof(arg));

	if (ret)
		return ret;
	if (arg.flags & ~KVCACHE_LEASE_CANCEL || arg.reserved ||
	    (arg.flags && (arg.key || arg.key_len || arg.buf || arg.buf_len || arg.lease_ms)))
		return -EINVAL;
	queue = kvc_wait_queue_lock(call->device, arg.queue);
	if (IS_ERR(queue))
		return PTR_ERR(queue);
	ret = kvc_wait_queue_cancel(queue, arg.id);
	if (!(arg.flags & KVCACHE_LEASE_CANCEL))
		ret = ask_or_queue(call, &arg, queue);
	kvc_wait_queue_unlock(queue);
	return ret;
}

long kvc_ioctl_unlease(const struct kvc_call *call)
{
	struct kvcache_lease arg;
	int err = kvc_call_read(call, &arg, sizeof(arg));

	if (err)
		return err;
	if (arg.buf || arg.buf_len || arg.wait_ms || arg.lease_ms)
		return -EINVAL;
	return kvc_lease_give_up(call->cache, kvc_iobuf_user(arg.key, arg.key_len), arg.token);
}
