// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "ops/get.h"
#include "ops/request.h"
#include "dev/decode.h"
#include "dev/ioctl.h"

#define ELEMENT_SIZE_MAX PAGE_SIZE

struct batch {
	const struct kvc_call *call;
	struct kvcache_batch spec;
	struct kvc_output output;
};

static int fetch_op(const struct batch *batch, u32 index, struct kvcache_op *op)
{
	const struct kvcache_batch *spec = &batch->spec;
	const void __user *from = u64_to_user_ptr(spec->ops + (u64)index * spec->op_size);
	int err;

	if (likely(spec->op_size == sizeof(*op)))
		err = copy_from_user(op, from, sizeof(*op)) ? -EFAULT : 0;
	else
		err = copy_struct_from_user(op, sizeof(*op), from, spec->op_size);
	return err ?: kvc_decode_op(op, batch->call->file, spec->flags & KVCACHE_BATCH_ATOMIC);
}

static u8 __user *result_at(const struct batch *batch, u32 index)
{
	return u64_to_user_ptr(batch->spec.results + (u64)index * batch->spec.result_size);
}

static noinline int run_ops(struct batch *batch, const struct kvcache_op *ops, u32 first, u32 count)
{
	struct kvc_request request = {
		.ops = ops,
		.count = count,
		.output = &batch->output,
		.results = result_at(batch, first),
		.result_size = batch->spec.result_size,
	};

	return kvc_request_run(batch->call->cache, &request);
}

static int run_atomic(struct batch *batch)
{
	u32 count = batch->spec.count;
	struct kvcache_op *ops = kvmalloc_array(count, sizeof(*ops), GFP_KERNEL_ACCOUNT);
	int err = ops ? 0 : -ENOMEM;

	batch->output.measure = true;
	for (u32 i = 0; i < count && !err; i++)
		err = fetch_op(batch, i, &ops[i]);
	if (!err)
		err = run_ops(batch, ops, 0, count);
	kvfree(ops);
	return err ?: count;
}

/* Fails with EAGAIN if the operation needs a transaction. */
static int run_get(struct batch *batch, const struct kvcache_op *op, struct kvcache_result *result)
{
	struct kvc_output *output = &batch->output;
	struct kvc_now now = {};
	struct kvc_view view;
	int err;

	if (op->opcode != KVCACHE_OP_GET || op->flags)
		return -EAGAIN;
	err = kvc_get_quickly(batch->call->cache, op->key, op->key_len, output->buf + output->used,
			      output->len - output->used, &now, &view);
	if (err)
		return err;
	kvc_result_describe(result, &view, &now);
	if (view.version) {
		result->flags = KVCACHE_R_FOUND;
		result->data_offset = output->used;
		result->data_len = view.value_len;
		output->used += view.value_len;
	}
	return 0;
}

/* Returns an error only if the batch must stop before this operation. */
static int run_one(struct batch *batch, u32 index)
{
	struct kvcache_result result = {};
	u64 used = batch->output.used;
	struct kvcache_op op;
	int err = fetch_op(batch, index, &op);

	if (err == -EFAULT)
		return err;
	if (!err)
		err = run_get(batch, &op, &result);
	if (err == -EAGAIN) {
		err = run_ops(batch, &op, index, 1);
		if (!err || err == -ENOBUFS || err == -EINTR)
			return err;
		batch->output.used = used;
	}
	result.status = err;
	return kvc_struct_to_user(result_at(batch, index), batch->spec.result_size, &result,
				  sizeof(result));
}

/* After any progress the count is returned, or the caller could not tell what was done. */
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
	struct batch batch = { .call = call };
	struct kvcache_batch *spec = &batch.spec;
	int ret = kvc_call_begin(call, 0, spec, sizeof(*spec));

	if (ret)
		return ret;
	if (spec->flags & ~KVCACHE_BATCH_ATOMIC || spec->op_size < sizeof(struct kvcache_op) ||
	    spec->result_size < sizeof(struct kvcache_result))
		return -EINVAL;
	if (spec->count > KVCACHE_BATCH_MAX ||
	    max(spec->op_size, spec->result_size) > ELEMENT_SIZE_MAX)
		return -E2BIG;

	batch.output.buf = u64_to_user_ptr(spec->buf);
	batch.output.len = spec->buf_len;
	ret = spec->flags & KVCACHE_BATCH_ATOMIC ? run_atomic(&batch) : run_plain(&batch);
	if (ret != -ENOBUFS)
		return ret;
	spec->buf_needed = batch.output.used;
	return kvc_call_reply(call, spec, sizeof(*spec)) ?: ret;
}
