/* SPDX-License-Identifier: GPL-2.0-only */
/* A cache's misc device. */
#ifndef KVC_DEVICE_H
#define KVC_DEVICE_H

#include <linux/miscdevice.h>

#include "lifetime.h"

/* What the default device can do besides. Names have been checked. */
struct kvc_tenant_ops {
	int (*create)(const char *name, const struct kvc_config_change *change);
	int (*destroy)(const char *name);
};

struct kvc_device {
	struct kvcache *cache;
	const struct kvc_tenant_ops *tenants;
	atomic_t nr_open;	/* -1 once it may not be opened any more */
	struct list_head link;	/* the registry's */
	struct miscdevice misc;
};

extern const struct attribute_group *kvc_sysfs_groups[];

struct kvc_device *kvc_device_create(const char *name, const struct kvc_config_change *change,
				     const struct kvc_tenant_ops *tenants,
				     struct workqueue_struct *wq);
int kvc_device_shut(struct kvc_device *device);
void kvc_device_destroy(struct kvc_device *device);

/* Ordered after the last use of the cache; pairs with kvc_device_shut(). */
static inline void kvc_device_put(struct kvc_device *device)
{
	atomic_dec_return_release(&device->nr_open);
}

static inline struct kvc_device *kvc_device_of(struct miscdevice *misc)
{
	return container_of(misc, struct kvc_device, misc);
}

#endif
