/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One ioctl, and the rule for the size of every structure that crosses the ABI.
 *
 * Structures grow at the end, so a program's may be shorter or longer than the module's:
 *
 * - Shorter than in the release that introduced it: the call fails with EINVAL. For ioctls,
 *   the table in ioctl.c gives that size.
 * - Shorter than the module's: the missing fields read as zero, and are not written back. So
 *   zero in a new field must mean what the older release did.
 * - Longer: on input the excess must be zero, or the call fails with E2BIG. On output it is
 *   zeroed.
 */
#ifndef KVC_CALL_H
#define KVC_CALL_H

#include <linux/fs.h>
#include <linux/uaccess.h>

#include "dev/device.h"

/* The first sizes of the elements of a batch. */
#define KVC_OP_SIZE_MIN		offsetofend(struct kvcache_op, version)
#define KVC_RESULT_SIZE_MIN	offsetofend(struct kvcache_result, expire_at_ms)

struct kvc_open_txn;

struct kvc_call {
	struct file *file;
	struct kvc_device *device;
	struct kvcache *cache;
	struct kvc_open_txn *open;	/* locked; NULL unless @file is a transaction's */
	void __user *arg;
	size_t size;	/* of the caller's structure */
};

/* Equal sizes are the usual case. @size is the structure's own, so it needs no further check. */
static __always_inline int kvc_struct_from_user(void *to, size_t size, const void __user *from,
						size_t user_size)
{
	if (likely(user_size == size))
		return kvc_copy_from_user_bounded(to, from, size) ? -EFAULT : 0;
	return copy_struct_from_user(to, size, from, user_size);
}

static __always_inline int kvc_struct_to_user(void __user *to, size_t user_size, const void *from,
					      size_t size)
{
	if (likely(user_size == size))
		return kvc_copy_to_user_bounded(to, from, size) ? -EFAULT : 0;
	if (user_size < size)
		return copy_to_user(to, from, user_size) ? -EFAULT : 0;
	if (copy_to_user(to, from, size) || clear_user(to + size, user_size - size))
		return -EFAULT;
	return 0;
}

static __always_inline int kvc_call_read(const struct kvc_call *call, void *to, size_t size)
{
	return kvc_struct_from_user(to, size, call->arg, call->size);
}

static __always_inline int kvc_call_reply(const struct kvc_call *call, const void *from,
					  size_t size)
{
	return kvc_struct_to_user(call->arg, call->size, from, size);
}

#endif
