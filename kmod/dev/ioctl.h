/* SPDX-License-Identifier: GPL-2.0-only */
/* The ioctls of uapi/kvcache.h: decoding and permissions. */
#ifndef KVC_IOCTL_H
#define KVC_IOCTL_H

#include "dev/call.h"

long kvc_ioctl(struct file *file, unsigned int command, unsigned long arg);

long kvc_ioctl_batch(const struct kvc_call *call);
long kvc_ioctl_watch(const struct kvc_call *call);
long kvc_ioctl_reset_stats(const struct kvc_call *call);
long kvc_ioctl_config_get(const struct kvc_call *call);
long kvc_ioctl_config_set(const struct kvc_call *call);
long kvc_ioctl_create(const struct kvc_call *call);
long kvc_ioctl_destroy(const struct kvc_call *call);

#endif
