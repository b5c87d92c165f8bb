// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that work on keys, other than the batch. */
#include "dev/ioctl.h"
#include "ops/get.h"
#include "ops/lease.h"
#include "ops/request.h"
#include "ops/scan.h"

long kvc_ioctl_get(const struct kvc_call *call)
{
	struct kvcache_get get;

	return kvc_call_read(call, &get, sizeof(get)) ?:
	       kvc_get(call->cache, kvc_iobuf_user(get.key, get.key_len),
		       kvc_iobuf_user(get.buf, get.buf_len));
}

long kvc_ioctl_set(const struct kvc_call *call)
{
	struct kvc_output output = {};
	struct kvcache_set set;
	struct kvc_op op;
	struct kvc_request request = {
		.ops = &op, .count = 1, .status_only = true, .output = &output,
	};
	int err = kvc_call_read(call, &set, sizeof(set));

	if (err)
		return err;
	if (set.value_len > KVCACHE_VALUE_MAX)
		return -EFBIG;
	op = (struct kvc_op){
		.type = &kvc_op_types[KVCACHE_OP_SET],
		.flags = set.ttl_ms ? KVCACHE_F_TTL : 0,
		.key = kvc_iobuf_user(set.key, set.key_len),
		.value = kvc_iobuf_user(set.value, set.value_len),
		.time_ms = set.ttl_ms,
	};
	return kvc_request_run(call->cache, &request) ?: request.result.status;
}

long kvc_ioctl_scan(const struct kvc_call *call)
{
	struct kvcache_scan arg;
	struct kvc_scan scan;
	u8 *pattern = NULL;
	int ret = kvc_call_read(call, &arg, sizeof(arg));

	if (ret)
		return ret;
	if (arg.flags & ~KVCACHE_SCAN_MATCH || arg.reserved || !arg.count ||
	    (!arg.flags && (arg.pattern || arg.pattern_len)))
		return -EINVAL;
	if (arg.pattern_len > KVCACHE_PATTERN_MAX)
		return -ENAMETOOLONG;
	if (arg.flags) {
		pattern = memdup_user_nul(u64_to_user_ptr(arg.pattern), arg.pattern_len);
		if (IS_ERR(pattern))
			return PTR_ERR(pattern);
	}
	scan = (struct kvc_scan){
		.cursor = arg.cursor,
		.count = arg.count,
		.pattern = pattern,
		.pattern_len = arg.pattern_len,
		.buf = kvc_iobuf_user(arg.buf, arg.buf_len),
	};
	ret = kvc_scan(call->cache, &scan);
	kfree(pattern);
	if (ret < 0 && ret != -ENOBUFS)
		return ret;
	kvc_stats_add(&call->cache->stats, operations, 1);
	arg.cursor = scan.cursor;
	arg.buf_used = scan.buf_used;
	return kvc_call_reply(call, &arg, sizeof(arg)) ?: ret;
}

long kvc_ioctl_delprefix(const struct kvc_call *call)
{
	struct kvcache_delprefix arg;
	struct kvc_key_copy prefix;
	int err = kvc_call_read(call, &arg, sizeof(arg));

	if (err)
		return err;
	if (arg.flags)
		return -EINVAL;
	err = kvc_key_copy_init(&prefix, call->cache, kvc_iobuf_user(arg.prefix, arg.prefix_len));
	if (err)
		return err;
	err = kvc_scan_delete(call->cache, &prefix.key, &arg.deleted);
	kvc_key_copy_free(&prefix);
	kvc_stats_add(&call->cache->stats, operations, 1);
	return kvc_call_reply(call, &arg, sizeof(arg)) ?: err;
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
		/* The table of open files is what device_flush() is given to know a process by. */
		.holder = { call->file, current->files },
		.wait_ms = arg.wait_ms,
		.lease_ms = arg.lease_ms ?: KVCACHE_LEASE_DEFAULT_MS,
	};
	ret = kvc_lease_get_or_take(call->cache, &request);
	arg.token = request.token;
	if (ret < 0 || !kvc_call_reply(call, &arg, sizeof(arg)))
		return ret;
	/* Nobody should wait for a holder that never learnt its token. */
	if (request.token)
		kvc_lease_give_up(call->cache, request.key, request.token);
	return -EFAULT;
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
