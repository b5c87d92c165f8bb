// SPDX-License-Identifier: GPL-2.0-only
/*
 * The descriptor that KVCACHE_IOC_BEGIN returns. Threads and forked children share the cache's
 * descriptor, so a transaction cannot hang on that one.
 */
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "dev/ioctl.h"
#include "ops/open.h"

struct transaction {
	struct kvc_device *device;	/* counts the descriptor as one more open */
	struct kvc_open_txn open;
};

static long transaction_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct transaction *transaction = file->private_data;
	struct kvc_open_txn *open = &transaction->open;
	long ret;

	if (mutex_lock_killable(&open->lock))
		return -EINTR;
	ret = kvc_any_ioctl(file, command, (void __user *)arg, transaction->device, open);
	/* A commit must not go ahead with a request missing, or one whose results were lost. */
	if ((ret == -EFAULT || ret == -ENOMEM) && command != KVCACHE_IOC_COMMIT &&
	    command != KVCACHE_IOC_VALIDATE)
		kvc_open_lose(open, ret);
	mutex_unlock(&open->lock);
	return ret;
}

static void transaction_destroy(struct transaction *transaction)
{
	kvc_open_destroy(&transaction->open);
	kvc_device_put(transaction->device);
	kfree(transaction);
}

static int transaction_release(struct inode *inode, struct file *file)
{
	transaction_destroy(file->private_data);
	return 0;
}

static const struct file_operations transaction_fops = {
	.owner = THIS_MODULE,
	.release = transaction_release,
	.unlocked_ioctl = transaction_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

long kvc_ioctl_begin(const struct kvc_call *call)
{
	struct transaction *transaction;
	struct kvcache_begin spec;
	int ret = kvc_call_read(call, &spec, sizeof(spec));

	if (ret)
		return ret;
	if (spec.flags)
		return -EINVAL;
	if (spec.limit_ms > KVCACHE_TXN_LIMIT_MAX_MS)
		return -ERANGE;
	transaction = kzalloc(sizeof(*transaction), GFP_KERNEL_ACCOUNT);
	if (!transaction)
		return -ENOMEM;
	transaction->device = kvc_device_get(call->device);
	kvc_open_init(&transaction->open, call->cache,
		      spec.limit_ms ?: KVCACHE_TXN_LIMIT_DEFAULT_MS,
		      !(call->file->f_mode & FMODE_WRITE));

	ret = anon_inode_getfd("[kvcache-transaction]", &transaction_fops, transaction,
			       (READ_ONCE(call->file->f_flags) & O_ACCMODE) | O_CLOEXEC);
	if (ret < 0)
		transaction_destroy(transaction);
	return ret;
}

long kvc_ioctl_commit(const struct kvc_call *call)
{
	return kvc_open_commit(call->open);
}

long kvc_ioctl_validate(const struct kvc_call *call)
{
	return kvc_open_validate(call->open);
}

long kvc_ioctl_abort(const struct kvc_call *call)
{
	kvc_open_abort(call->open);
	return 0;
}
