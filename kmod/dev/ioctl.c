// SPDX-License-Identifier: GPL-2.0-only
#include "ops/lease.h"
#include "ops/get.h"
#include "ops/request.h"
#include "ops/scan.h"
#include "dev/ioctl.h"

static long ioctl_features(const struct kvc_call *call)
{
	struct kvcache_features features = {
		.features = KVCACHE_FEATURE_BATCH | KVCACHE_FEATURE_LEASES |
			    KVCACHE_FEATURE_EVENTS | KVCACHE_FEATURE_TENANTS,
	};

	return call->size < sizeof(features) ? -EINVAL :
		kvc_call_reply(call, &features, sizeof(features));
}

static long ioctl_get(const struct kvc_call *call)
{
	struct kvcache_get get;

	return kvc_call_begin(call, FMODE_READ, &get, sizeof(get)) ?:
	       kvc_get(call->cache, get.key, get.key_len, u64_to_user_ptr(get.buf), get.buf_len);
}

static long ioctl_set(const struct kvc_call *call)
{
	struct kvc_output output = {};
	struct kvcache_set set;
	struct kvcache_op op;
	struct kvc_request request = { .ops = &op, .count = 1, .output = &output, .blind = true };
	int err = kvc_call_begin(call, FMODE_WRITE, &set, sizeof(set));

	if (err)
		return err;
	if (set.value_len > KVCACHE_VALUE_MAX)
		return -EFBIG;
	op = (struct kvcache_op){
		.opcode = KVCACHE_OP_SET,
		.flags = set.ttl_ms ? KVCACHE_F_TTL : 0,
		.key = set.key,
		.key_len = set.key_len,
		.value = set.value,
		.value_len = set.value_len,
		.time_ms = set.ttl_ms,
	};
	return kvc_request_run(call->cache, &request) ?: request.result.status;
}

static long ioctl_scan(const struct kvc_call *call)
{
	struct kvcache_scan scan;
	u8 *pattern = NULL;
	int ret = kvc_call_begin(call, FMODE_READ, &scan, sizeof(scan));

	if (ret)
		return ret;
	if (scan.flags & ~KVCACHE_SCAN_MATCH || scan.reserved || !scan.count ||
	    (!scan.flags && (scan.pattern || scan.pattern_len)))
		return -EINVAL;
	if (scan.pattern_len > KVCACHE_PATTERN_MAX)
		return -ENAMETOOLONG;
	if (scan.flags) {
		pattern = memdup_user_nul(u64_to_user_ptr(scan.pattern), scan.pattern_len);
		if (IS_ERR(pattern))
			return PTR_ERR(pattern);
	}
	ret = kvc_scan(call->cache, &scan, pattern);
	kfree(pattern);
	if (ret < 0 && ret != -ENOBUFS)
		return ret;
	kvc_stats_add(&call->cache->stats, operations, 1);
	return kvc_call_reply(call, &scan, sizeof(scan)) ?: ret;
}

static long ioctl_delprefix(const struct kvc_call *call)
{
	struct kvcache_delprefix request;
	struct kvc_userkey prefix;
	int err = kvc_call_begin(call, FMODE_WRITE, &request, sizeof(request));

	if (err)
		return err;
	if (request.flags)
		return -EINVAL;
	err = kvc_userkey_import(&prefix, call->cache, request.prefix, request.prefix_len);
	if (err)
		return err;
	err = kvc_scan_delete(call->cache, &prefix.key, &request.deleted);
	kvc_userkey_release(&prefix);
	kvc_stats_add(&call->cache->stats, operations, 1);
	return kvc_call_reply(call, &request, sizeof(request)) ?: err;
}

static long ioctl_lease(const struct kvc_call *call)
{
	struct kvcache_lease lease;
	long ret = kvc_call_begin(call, KVC_READ_WRITE, &lease, sizeof(lease)) ?:
		   kvc_fill_get(call->cache, call->file, &lease);

	if (ret < 0 || !kvc_call_reply(call, &lease, sizeof(lease)))
		return ret;
	/* Nobody should wait for a holder that never learnt its token. */
	if (lease.token)
		kvc_fill_give_up(call->cache, &lease);
	return -EFAULT;
}

static long ioctl_unlease(const struct kvc_call *call)
{
	struct kvcache_lease lease;
	int err = kvc_call_begin(call, KVC_READ_WRITE, &lease, sizeof(lease));

	if (err)
		return err;
	if (lease.buf || lease.buf_len || lease.wait_ms || lease.lease_ms)
		return -EINVAL;
	return kvc_fill_give_up(call->cache, &lease);
}

static long ioctl_stats(const struct kvc_call *call)
{
	struct kvcache_stats stats;
	int err = kvc_check_mode(call->file, FMODE_READ);

	if (err)
		return err;
	if (call->size < sizeof(stats))
		return -EINVAL;
	kvc_cache_stats(call->cache, &stats);
	return kvc_call_reply(call, &stats, sizeof(stats));
}

/* A structure's size is in the command, and may differ from this kernel's. */
#define UNSIZED(command) ((command) & ~IOCSIZE_MASK)

static long dispatch(const struct kvc_call *call, unsigned int command)
{
	switch (UNSIZED(command)) {
	case UNSIZED(KVCACHE_IOC_FEATURES):
		return ioctl_features(call);
	case UNSIZED(KVCACHE_IOC_GET):
		return ioctl_get(call);
	case UNSIZED(KVCACHE_IOC_SET):
		return ioctl_set(call);
	case UNSIZED(KVCACHE_IOC_BATCH):
		return kvc_ioctl_batch(call);
	case UNSIZED(KVCACHE_IOC_SCAN):
		return ioctl_scan(call);
	case UNSIZED(KVCACHE_IOC_DELPREFIX):
		return ioctl_delprefix(call);
	case UNSIZED(KVCACHE_IOC_LEASE):
		return ioctl_lease(call);
	case UNSIZED(KVCACHE_IOC_UNLEASE):
		return ioctl_unlease(call);
	case UNSIZED(KVCACHE_IOC_WATCH):
		return kvc_ioctl_watch(call);
	case UNSIZED(KVCACHE_IOC_STATS):
		return ioctl_stats(call);
	case KVCACHE_IOC_RESET_STATS:
		return call->size ? -ENOTTY : kvc_ioctl_reset_stats(call);
	case UNSIZED(KVCACHE_IOC_CONFIG_GET):
		return kvc_ioctl_config_get(call);
	case UNSIZED(KVCACHE_IOC_CONFIG_SET):
		return kvc_ioctl_config_set(call);
	case UNSIZED(KVCACHE_IOC_CREATE):
		return kvc_ioctl_create(call);
	case UNSIZED(KVCACHE_IOC_DESTROY):
		return kvc_ioctl_destroy(call);
	default:
		return -ENOTTY;
	}
}

static noinline long any_ioctl(struct file *file, unsigned int command, void __user *arg)
{
	struct kvc_device *device = kvc_device_of(file->private_data);
	struct kvc_call call = { file, device, device->cache, arg, _IOC_SIZE(command) };

	return dispatch(&call, command);
}

/* What ioctl_get() does, for the usual case, with no structure on the stack. */
static __always_inline long usual_get(struct file *file, const struct kvcache_get __user *get)
{
	u32 key_len, buf_len;
	u64 key, buf;

	if (!user_read_access_begin(get, sizeof(*get)))
		return -EFAULT;
	unsafe_get_user(key, &get->key, fault);
	unsafe_get_user(buf, &get->buf, fault);
	unsafe_get_user(key_len, &get->key_len, fault);
	unsafe_get_user(buf_len, &get->buf_len, fault);
	user_read_access_end();
	return kvc_get(kvc_device_of(file->private_data)->cache, key, key_len, u64_to_user_ptr(buf),
		       buf_len);
fault:
	user_read_access_end();
	return -EFAULT;
}

long kvc_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	if (command == KVCACHE_IOC_GET && !kvc_check_mode(file, FMODE_READ))
		return usual_get(file, (void __user *)arg);
	return any_ioctl(file, command, (void __user *)arg);
}
