// SPDX-License-Identifier: GPL-2.0-only
/*
 * KVCACHE_IOC_BATCH. An atomic batch, or one in a transaction, is one request with all the
 * operations. A plain batch is one request for each, except that a GET first tries the fast path.
 */
#include <linux/sched/signal.h>

#include "dev/decode.h"
#include "dev/ioctl.h"
#include "ops/get.h"
#include "ops/open.h"

#define ELEMENT_SIZE_MAX PAGE_SIZE

struct batch {
	struct kvcache *cache;
	u32 access;		/* KVC_READS and KVC_WRITES, from the open mode */
	struct kvcache_batch spec;
	struct kvc_output output;
};

/* A request for some of a batch's operations, from the one at @first. */
struct batch_request {
	struct kvc_request request;
	const struct batch *batch;
	u32 first;
};

static __always_inline int fetch_op(const struct batch *batch, u32 index, struct kvcache_op *op,
				    bool atomic)
{
	const struct kvcache_batch *spec = &batch->spec;
	const void __user *from = u64_to_user_ptr(spec->ops + (u64)index * spec->op_size);

	return kvc_struct_from_user(op, sizeof(*op), from, spec->op_size) ?:
	       kvc_check_op(op, batch->access, atomic);
}

static __always_inline int put_result(const struct batch *batch, u32 index,
				      const struct kvcache_result *result)
{
	const struct kvcache_batch *spec = &batch->spec;
	void __user *to = u64_to_user_ptr(spec->results + (u64)index * spec->result_size);

	return kvc_struct_to_user(to, spec->result_size, result, sizeof(*result));
}

static int report(struct kvc_request *request, u32 index, struct kvc_now *now)
{
	struct batch_request *part = container_of(request, struct batch_request, request);
	struct kvcache_result encoded = {};

	kvc_encode_result(&encoded, &request->result, now);
	return put_result(part->batch, part->first + index, &encoded);
}

static __always_inline struct batch_request part_of(struct batch *batch, const struct kvc_op *ops,
						    u32 first, u32 count)
{
	return (struct batch_request){
		{ .ops = ops, .count = count, .output = &batch->output, .report = report },
		batch, first,
	};
}

static int fetch_ops(const struct batch *batch, struct kvc_op *ops)
{
	for (u32 i = 0; i < batch->spec.count; i++) {
		struct kvcache_op op;
		int err = fetch_op(batch, i, &op, true);

		if (err)
			return err;
		kvc_decode_op(&ops[i], &op);
		if (i % 256 == 255)
			cond_resched();
	}
	return 0;
}

/* Runs the operations in @open or, if that is NULL, in a transaction of their own. */
static int run_together(struct batch *batch, struct kvc_open_txn *open)
{
	u32 count = batch->spec.count;
	struct kvc_op *ops = kvmalloc_array(count, sizeof(*ops), GFP_KERNEL_ACCOUNT);
	struct batch_request whole = part_of(batch, ops, 0, count);
	int ret = ops ? fetch_ops(batch, ops) : -ENOMEM;

	if (!ret && open) {
		ret = kvc_open_run(open, &whole.request, batch->spec.flags & KVCACHE_BATCH_COMMIT);
	} else if (!ret) {
		batch->output.measure = true;
		ret = kvc_request_run(batch->cache, &whole.request) ?: count;
	}
	kvfree(ops);
	return ret;
}

/* Fails with EAGAIN if the operation is no plain GET, or needs a transaction. */
static int run_quickly(struct batch *batch, const struct kvcache_op *op,
		       struct kvcache_result *result)
{
	struct kvc_output *output = &batch->output;
	struct kvc_now now = {};
	struct kvc_iobuf buf;
	struct kvc_view view;
	int err;

	if (op->opcode != KVCACHE_OP_GET || op->flags)
		return -EAGAIN;
	buf = kvc_iobuf_user(batch->spec.buf + output->used,
			     min_t(u64, output->len - output->used, U32_MAX));
	err = kvc_get_quickly(batch->cache, kvc_iobuf_user(op->key, op->key_len), buf, &now, &view);
	if (err)
		return err;
	kvc_encode_view(result, &view, &now);
	if (view.version) {
		result->flags = KVCACHE_R_FOUND;
		result->data_offset = output->used;
		result->data_len = view.value_len;
		output->used += view.value_len;
	}
	return 0;
}

static noinline int run_alone(struct batch *batch, const struct kvcache_op *from, u32 index)
{
	struct kvc_op op;
	struct batch_request part = part_of(batch, &op, index, 1);

	kvc_decode_op(&op, from);
	return kvc_request_run(batch->cache, &part.request);
}

/* Returns an error only if the batch must stop before this operation. */
static int run_one(struct batch *batch, u32 index)
{
	struct kvcache_result result = {};
	u64 used = batch->output.used;
	struct kvcache_op op;
	int err = fetch_op(batch, index, &op, false);

	if (err == -EFAULT)
		return err;
	if (!err)
		err = run_quickly(batch, &op, &result);
	if (err == -EAGAIN) {
		err = run_alone(batch, &op, index);
		if (!err || err == -ENOBUFS || err == -EINTR)
			return err;
		batch->output.used = used;
	}
	result.status = err;
	return put_result(batch, index, &result);
}

/* Once an operation has run, this returns the count, so that the caller knows what was done. */
static int run_plain(struct batch *batch)
{
	u32 done;

	for (done = 0; done < batch->spec.count; done++) {
		int err = fatal_signal_pending(current) ? -EINTR : run_one(batch, done);

		if (err)
			return done ?: err;
		if (done % 32 == 31)
			cond_resched();
	}
	return done;
}

long kvc_ioctl_batch(const struct kvc_call *call)
{
	struct batch batch = {
		.cache = call->cache,
		.access = (call->file->f_mode & FMODE_READ ? KVC_READS : 0) |
			  (call->file->f_mode & FMODE_WRITE ? KVC_WRITES : 0),
	};
	struct kvcache_batch *spec = &batch.spec;
	int ret = kvc_call_read(call, spec, sizeof(*spec));

	if (ret)
		return ret;
	if (spec->flags & ~(call->open ? KVCACHE_BATCH_COMMIT : KVCACHE_BATCH_ATOMIC) ||
	    spec->op_size < KVC_OP_SIZE_MIN || spec->result_size < KVC_RESULT_SIZE_MIN)
		return -EINVAL;
	if (spec->count > (call->open ? KVCACHE_TXN_BATCH_MAX : KVCACHE_BATCH_MAX) ||
	    max(spec->op_size, spec->result_size) > ELEMENT_SIZE_MAX)
		return -E2BIG;

	batch.output.start = kvc_iobuf_user(spec->buf, 0);
	batch.output.len = spec->buf_len;
	ret = call->open || spec->flags ? run_together(&batch, call->open) : run_plain(&batch);
	if (ret != -ENOBUFS)
		return ret;
	spec->buf_needed = batch.output.used;
	return kvc_call_reply(call, spec, sizeof(*spec)) ?: ret;
}
