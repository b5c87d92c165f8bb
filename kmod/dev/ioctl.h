/* SPDX-License-Identifier: GPL-2.0-only */
/* The ioctls of uapi/kvcache.h. */
#ifndef KVC_IOCTL_H
#define KVC_IOCTL_H

#include "dev/call.h"

long kvc_ioctl(struct file *file, unsigned int command, unsigned long arg);

/* The handlers. kvc_ioctl() has checked the caller's access and its structure's size. */
long kvc_ioctl_get(const struct kvc_call *call);
long kvc_ioctl_set(const struct kvc_call *call);
long kvc_ioctl_scan(const struct kvc_call *call);
long kvc_ioctl_delprefix(const struct kvc_call *call);
long kvc_ioctl_lease(const struct kvc_call *call);
long kvc_ioctl_unlease(const struct kvc_call *call);
long kvc_ioctl_batch(const struct kvc_call *call);
long kvc_ioctl_watch(const struct kvc_call *call);
long kvc_ioctl_features(const struct kvc_call *call);
long kvc_ioctl_stats(const struct kvc_call *call);
long kvc_ioctl_reset_stats(const struct kvc_call *call);
long kvc_ioctl_config_get(const struct kvc_call *call);
long kvc_ioctl_config_set(const struct kvc_call *call);
long kvc_ioctl_create(const struct kvc_call *call);
long kvc_ioctl_destroy(const struct kvc_call *call);

#endif
