// SPDX-License-Identifier: GPL-2.0-only
/* The descriptor that KVCACHE_IOC_WATCH returns. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "dev/ioctl.h"

#define ALL_KINDS (KVCACHE_EVENT_SET | KVCACHE_EVENT_DELETED | KVCACHE_EVENT_EXPIRED | \
		   KVCACHE_EVENT_EVICTED | KVCACHE_EVENT_FLUSHED | KVCACHE_EVENT_LOST)

struct watch {
	struct kvc_watcher *watcher;
	struct kvc_device *device;	/* counts the watch as one more open */
};

static ssize_t watch_read(struct file *file, char __user *buf, size_t len, loff_t *offset)
{
	struct kvc_watcher *watcher = ((struct watch *)file->private_data)->watcher;

	for (;;) {
		ssize_t ret = kvc_watcher_read(watcher, buf, len);

		if (ret != -EAGAIN || file->f_flags & O_NONBLOCK)
			return ret;
		ret = wait_event_interruptible(watcher->readable, kvc_watcher_ready(watcher));
		if (ret)
			return ret;
	}
}

static __poll_t watch_poll(struct file *file, poll_table *table)
{
	struct kvc_watcher *watcher = ((struct watch *)file->private_data)->watcher;

	poll_wait(file, &watcher->readable, table);
	return kvc_watcher_ready(watcher) ? EPOLLIN | EPOLLRDNORM : 0;
}

static void watch_destroy(struct watch *watch)
{
	kvc_watcher_destroy(watch->watcher);
	kvc_device_put(watch->device);
	kfree(watch);
}

static int watch_release(struct inode *inode, struct file *file)
{
	watch_destroy(file->private_data);
	return 0;
}

static const struct file_operations watch_fops = {
	.owner = THIS_MODULE,
	.read = watch_read,
	.poll = watch_poll,
	.release = watch_release,
};

static int watch_open(struct kvc_device *device, const struct kvcache_watch *spec)
{
	int flags = O_RDONLY | O_CLOEXEC | (spec->flags & KVCACHE_WATCH_NONBLOCK ? O_NONBLOCK : 0);
	struct watch *watch = kzalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!watch)
		return -ENOMEM;
	watch->watcher = kvc_watcher_create(&device->cache->keyspace.commons.events, spec);
	ret = PTR_ERR_OR_ZERO(watch->watcher);
	if (ret) {
		kfree(watch);
		return ret;
	}
	watch->device = device;
	atomic_inc(&device->nr_open);
	ret = anon_inode_getfd("[kvcache-watch]", &watch_fops, watch, flags);
	if (ret < 0)
		watch_destroy(watch);
	return ret;
}

long kvc_ioctl_watch(const struct kvc_call *call)
{
	struct kvcache_watch spec;
	int err = kvc_call_begin(call, FMODE_READ, &spec, sizeof(spec));

	if (err)
		return err;
	if (!spec.kinds || spec.kinds & ~ALL_KINDS || spec.flags & ~KVCACHE_WATCH_NONBLOCK ||
	    (spec.buf_len && spec.buf_len < KVCACHE_WATCH_BUF_MIN) ||
	    spec.buf_len > KVCACHE_WATCH_BUF_MAX)
		return -EINVAL;
	if (spec.prefix_len > KVCACHE_KEY_MAX)
		return -ENAMETOOLONG;
	return watch_open(call->device, &spec);
}
