// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/slab.h>

#include "dev/ioctl.h"
#include "ops/lease.h"

/* misc_open() holds the lock that misc_deregister() takes, so the device is still there. */
static int device_open(struct inode *inode, struct file *file)
{
	if (!atomic_inc_unless_negative(&kvc_device_of(file->private_data)->nr_open))
		return -ENODEV;
	return nonseekable_open(inode, file);
}

/*
 * A process's leases must end when it dies. If a child of it shares the file, there is no
 * release then, but there is always a flush.
 */
static int device_flush(struct file *file, fl_owner_t files)
{
	if (current->flags & PF_EXITING)
		kvc_lease_abandon_all(kvc_device_of(file->private_data)->cache,
				      (struct kvc_holder){ file, files });
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct kvc_device *device = kvc_device_of(file->private_data);

	kvc_lease_abandon_all(device->cache, (struct kvc_holder){ file, NULL });
	kvc_device_put(device);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.flush = device_flush,
	.release = device_release,
	.unlocked_ioctl = kvc_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/* @cache must outlive the device. */
struct kvc_device *kvc_device_create(struct kvcache *cache, const struct kvc_tenant_ops *tenants)
{
	struct kvc_device *device = kzalloc(sizeof(*device), GFP_KERNEL);
	int err;

	if (!device)
		return ERR_PTR(-ENOMEM);
	device->cache = cache;
	device->tenants = tenants;
	device->misc = (struct miscdevice){
		.minor = MISC_DYNAMIC_MINOR,
		.name = cache->name,
		.fops = &device_fops,
		.groups = kvc_sysfs_groups,
		.mode = 0600,
	};
	err = misc_register(&device->misc);
	if (!err)
		return device;
	kfree(device);
	return ERR_PTR(err);
}

/* Refuses all further opens. Fails with EBUSY while the device is open. */
int kvc_device_shut(struct kvc_device *device)
{
	return atomic_cmpxchg(&device->nr_open, 0, -1) ? -EBUSY : 0;
}

/* The device is shut, or the module is on its way out. */
void kvc_device_destroy(struct kvc_device *device)
{
	misc_deregister(&device->misc);
	kfree(device);
}
