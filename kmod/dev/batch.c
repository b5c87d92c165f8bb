// SPDX-License-Identifier: GPL-2.0-only
/*
 * KVCACHE_IOC_BATCH. An atomic batch, or one in a transaction, is one request with all the
 * operations. A plain batch is one request for each, except that a GET first tries the fast path.
 */
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "dev/decode.h"
#include "dev/ioctl.h"
#include "ops/get.h"
#include "ops/open.h"

#define ELEMENT_SIZE_MAX SZ_4K
/* So many GETs in a row share one reading of the policy's clock, which needs only to be rough. */
#define GETS_PER_STAMP 8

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

static __always_inline int fetch_op(const struct batch *batch, u32 index, struct kvcache_op *op)
{
	const struct kvcache_batch *spec = &batch->spec;
	const void __user *from = u64_to_user_ptr(spec->ops + (u64)index * spec->op_size);

	return kvc_struct_from_user(op, sizeof(*op), from, spec->op_size);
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
		int err = fetch_op(batch, i, &op) ?: kvc_check_op(&op, batch->access, true);

		if (err)
			return err;
		ops[i] = kvc_decode_op(&op);
		if (i % 256 == 255)
			cond_resched();
	}
	return 0;
}

/* Runs the operations in @open or, if that is NULL, in a transaction of their own. */
static noinline int run_together(struct batch *batch, struct kvc_open_txn *open)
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

/* The fast path for a GET. Fails with EAGAIN if that cannot serve it. */
static __always_inline int run_get(struct batch *batch, const struct kvcache_op *op, u32 index,
				   struct kvc_now *now)
{
	struct kvc_output *output = &batch->output;
	struct kvcache_result result = {};
	struct kvc_iobuf buf;
	struct kvc_view view;
	int ret;

	buf = kvc_iobuf_user(batch->spec.buf + output->used,
			     min_t(u64, output->len - output->used, U32_MAX));
	ret = kvc_get_quickly(batch->cache, kvc_iobuf_user(op->key, op->key_len), buf, now, &view);
	if (likely(ret >= 0)) {
		kvc_encode_view(&result, &view, now);
		result.flags = KVCACHE_R_FOUND;
		result.data_offset = output->used;
		result.data_len = ret;
		output->used += ret;
	} else if (ret == -ENOENT) {
		kvc_encode_view(&result, &KVC_ABSENT, now);
	} else {
		return -EAGAIN;
	}
	return put_result(batch, index, &result);
}

static noinline int put_status(const struct batch *batch, u32 index, int status)
{
	return put_result(batch, index, &(struct kvcache_result){ .status = status });
}

static noinline int run_alone(struct batch *batch, const struct kvcache_op *from, u32 index)
{
	u64 used = batch->output.used;
	int err = kvc_check_op(from, batch->access, false);

	if (!err) {
		struct kvc_op op = kvc_decode_op(from);
		struct batch_request part = part_of(batch, &op, index, 1);

		err = kvc_request_run(batch->cache, &part.request);
	}
	if (!err || err == -ENOBUFS || err == -EINTR)
		return err;
	batch->output.used = used;
	return put_status(batch, index, err);
}

/* Returns an error only if the batch must stop before this operation. */
static __always_inline int run_one(struct batch *batch, u32 index, struct kvcache_op *op,
				   struct kvc_now *now)
{
	int err = fetch_op(batch, index, op);

	if (unlikely(err))
		return err == -EFAULT ? err : put_status(batch, index, err);
	if (likely(kvc_op_is_plain_get(op) && batch->access & KVC_READS)) {
		err = run_get(batch, op, index, now);
		if (likely(err != -EAGAIN))
			return err;
	}
	now->local_ns = 0;
	return run_alone(batch, op, index);
}

/* Once an operation has run, this returns the count, so that the caller knows what was done. */
static __always_inline int run_plain(struct batch *batch)
{
	struct kvc_now now = {};
	struct kvcache_op op;
	u32 done;

	for (done = 0; done < batch->spec.count; done++) {
		int err = fatal_signal_pending(current) ? -EINTR : run_one(batch, done, &op, &now);

		if (unlikely(err))
			return done ?: err;
		now.boot_ms = 0;
		if (done % GETS_PER_STAMP == GETS_PER_STAMP - 1)
			now.local_ns = 0;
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
	if (likely(!call->open && !spec->flags))
		ret = run_plain(&batch);
	else
		ret = run_together(&batch, call->open);
	if (ret != -ENOBUFS)
		return ret;
	spec->buf_needed = batch.output.used;
	return kvc_call_reply(call, spec, sizeof(*spec)) ?: ret;
}
