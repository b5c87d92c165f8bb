// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/slab.h>

#include "ops/lease.h"
#include "dev/ioctl.h"

/* misc_open() holds the lock that misc_deregister() takes, so the device is still there. */
static int device_open(struct inode *inode, struct file *file)
{
	if (!atomic_inc_unless_negative(&kvc_device_of(file->private_data)->nr_open))
		return -ENODEV;
	return nonseekable_open(inode, file);
}

/* A holder's child may keep the file open, so its death shows here and not in release. */
static int device_flush(struct file *file, fl_owner_t files)
{
	if (current->flags & PF_EXITING)
		kvc_fill_abandon(kvc_device_of(file->private_data)->cache, file, files);
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct kvc_device *device = kvc_device_of(file->private_data);

	kvc_fill_abandon(device->cache, file, NULL);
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

struct kvc_device *kvc_device_create(const char *name, const struct kvc_config_change *change,
				     const struct kvc_tenant_ops *tenants,
				     struct workqueue_struct *wq)
{
	struct kvc_device *device = kzalloc(sizeof(*device), GFP_KERNEL);
	int err;

	if (!device)
		return ERR_PTR(-ENOMEM);
	device->tenants = tenants;
	device->cache = kvc_cache_create(name, change, wq);
	err = PTR_ERR_OR_ZERO(device->cache);
	if (err)
		goto free_device;
	device->misc = (struct miscdevice){
		.minor = MISC_DYNAMIC_MINOR,
		.name = device->cache->name,
		.fops = &device_fops,
		.groups = kvc_sysfs_groups,
		.mode = 0600,
	};
	err = misc_register(&device->misc);
	if (err)
		goto destroy_cache;
	return device;

destroy_cache:
	kvc_cache_destroy(device->cache);
free_device:
	kfree(device);
	return ERR_PTR(err);
}

/* Refuses all further opens, or fails with EBUSY. */
int kvc_device_shut(struct kvc_device *device)
{
	return atomic_cmpxchg(&device->nr_open, 0, -1) ? -EBUSY : 0;
}

/* The device is shut, or the module is on its way out. */
void kvc_device_destroy(struct kvc_device *device)
{
	misc_deregister(&device->misc);
	kvc_cache_destroy(device->cache);
	kfree(device);
}
