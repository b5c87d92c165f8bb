/* SPDX-License-Identifier: GPL-2.0-only */
/* The ioctls of uapi/kvcache.h. */
#ifndef KVC_IOCTL_H
#define KVC_IOCTL_H

#include "dev/call.h"

long kvc_ioctl(struct file *file, unsigned int command, unsigned long arg);
int kvc_mmap(struct file *file, struct vm_area_struct *vma);
long kvc_any_ioctl(struct file *file, unsigned int command, void __user *arg,
		   struct kvc_device *device, struct kvc_open_txn *open);

/* The handlers. kvc_any_ioctl() has checked the caller's access and its structure's size. */
long kvc_ioctl_get(const struct kvc_call *call);
long kvc_ioctl_set(const struct kvc_call *call);
long kvc_ioctl_changes(const struct kvc_call *call);
long kvc_ioctl_get_copy(const struct kvc_call *call);
long kvc_ioctl_add_hits(const struct kvc_call *call);
long kvc_ioctl_scan(const struct kvc_call *call);
long kvc_ioctl_delprefix(const struct kvc_call *call);
long kvc_ioctl_lease(const struct kvc_call *call);
long kvc_ioctl_unlease(const struct kvc_call *call);
long kvc_ioctl_wait_queue(const struct kvc_call *call);
long kvc_ioctl_lease_async(const struct kvc_call *call);
long kvc_ioctl_batch(const struct kvc_call *call);
long kvc_ioctl_begin(const struct kvc_call *call);
long kvc_ioctl_commit(const struct kvc_call *call);
long kvc_ioctl_validate(const struct kvc_call *call);
long kvc_ioctl_abort(const struct kvc_call *call);
long kvc_ioctl_watch(const struct kvc_call *call);
long kvc_ioctl_features(const struct kvc_call *call);
long kvc_ioctl_stats(const struct kvc_call *call);
long kvc_ioctl_reset_stats(const struct kvc_call *call);
long kvc_ioctl_config_get(const struct kvc_call *call);
long kvc_ioctl_config_set(const struct kvc_call *call);
long kvc_ioctl_create(const struct kvc_call *call);
long kvc_ioctl_destroy(const struct kvc_call *call);

#endif
