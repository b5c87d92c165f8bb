/* SPDX-License-Identifier: GPL-2.0-only */
/* One ioctl, and the copying of its structure. */
#ifndef KVC_CALL_H
#define KVC_CALL_H

#include <linux/fs.h>
#include <linux/uaccess.h>

#include "base/compat.h"
#include "dev/device.h"

#define KVC_READ_WRITE (FMODE_READ | FMODE_WRITE)

struct kvc_call {
	struct file *file;
	struct kvc_device *device;
	struct kvcache *cache;
	void __user *arg;
	size_t size;	/* of the caller's structure */
};

/* The VFS checks no open mode for an ioctl. */
static inline int kvc_check_mode(const struct file *file, fmode_t needed)
{
	return (file->f_mode & needed) == needed ? 0 : -EBADF;
}

/* Checks the open mode, then copies in a structure that has not grown since the first release. */
static __always_inline int kvc_call_begin(const struct kvc_call *call, fmode_t needed, void *to,
					  size_t size)
{
	int err = kvc_check_mode(call->file, needed);

	if (err)
		return err;
	if (likely(call->size == size))
		return copy_from_user(to, call->arg, size) ? -EFAULT : 0;
	return call->size < size ? -EINVAL : copy_struct_from_user(to, size, call->arg, call->size);
}

static inline int kvc_call_reply(const struct kvc_call *call, const void *from, size_t size)
{
	return kvc_struct_to_user(call->arg, call->size, from, size);
}

#endif
