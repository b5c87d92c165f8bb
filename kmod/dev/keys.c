// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that work on keys, other than the batch and leases. */
#include "dev/ioctl.h"
#include "ops/get.h"
#include "ops/open.h"

long kvc_ioctl_get(const struct kvc_call *call)
{
	struct kvc_iobuf key, buf;
	struct kvcache_get get;
	int err = kvc_call_read(call, &get, sizeof(get));

	if (err)
		return err;
	if (get.key_len > KVCACHE_KEY_MAX)
		return -ENAMETOOLONG;
	key = kvc_iobuf_user(get.key, get.key_len);
	buf = kvc_iobuf_user(get.buf, get.buf_len);
	if (call->open)
		return kvc_get_slowly(call->cache, call->open, key, buf);
	return kvc_get(call->cache, key, buf);
}

static __always_inline long run_set(const struct kvc_call *call, const struct kvcache_set *set)
{
	struct kvc_output output = {};
	struct kvc_op op = {
		.type = &kvc_op_types[KVCACHE_OP_SET],
		.flags = set->ttl_ms ? KVCACHE_F_TTL : 0,
		.key = kvc_iobuf_user(set->key, set->key_len),
		.value = kvc_iobuf_user(set->value, set->value_len),
		.time_ms = set->ttl_ms,
	};
	struct kvc_request request = {
		.ops = &op, .count = 1, .status_only = !call->open, .output = &output,
	};
	int err = call->open ? kvc_open_run(call->open, &request, false) :
			       kvc_request_run(call->cache, &request);

	return err < 0 ? err : request.result.status;
}

long kvc_ioctl_set(const struct kvc_call *call)
{
	struct kvcache_set set;
	int err = kvc_call_read(call, &set, sizeof(set));

	if (err)
		return err;
	if (set.value_len > KVCACHE_VALUE_MAX)
		return -EFBIG;
	if (set.key_len > KVCACHE_KEY_MAX)
		return -ENAMETOOLONG;
	return run_set(call, &set);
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
	ret = call->open ? kvc_open_scan(call->open, &scan) : kvc_scan(call->cache, NULL, &scan);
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
	if (call->open)
		err = kvc_open_delete(call->open, &prefix.key, &arg.deleted);
	else
		err = kvc_scan_delete(call->cache, &prefix.key, &arg.deleted);
	kvc_key_copy_free(&prefix);
	kvc_stats_add(&call->cache->stats, operations, 1);
	return kvc_call_reply(call, &arg, sizeof(arg)) ?: err;
}
