// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls and the mapping for processes that keep copies of values. */
#include <linux/mm.h>
#include <linux/time_namespace.h>

#include "dev/ioctl.h"
#include "ops/copies.h"
#include "ops/get.h"

long kvc_ioctl_changes(const struct kvc_call *call)
{
	struct kvcache_changes arg;
	struct kvc_changes *changes;
	int err = kvc_call_read(call, &arg, sizeof(arg));

	if (err)
		return err;
	if (arg.flags)
		return -EINVAL;
	changes = kvc_copies_allow(call->cache);
	if (IS_ERR(changes))
		return PTR_ERR(changes);
	arg.map_len = changes->nr_pages * PAGE_SIZE;
	return kvc_call_reply(call, &arg, sizeof(arg));
}

/* A deadline as the caller's CLOCK_BOOTTIME will show it. One too far off to fit is cut short. */
static s64 callers_deadline_ns(u64 deadline_ms)
{
	struct timespec64 deadline;

	if (deadline_ms == KVC_NEVER)
		return KVCACHE_NO_DEADLINE;
	deadline = ns_to_timespec64(min_t(u64, deadline_ms, KTIME_MAX / NSEC_PER_MSEC) *
				    NSEC_PER_MSEC);
	timens_add_boottime(&deadline);
	return max(timespec64_to_ns(&deadline), 0LL);
}

long kvc_ioctl_get_copy(const struct kvc_call *call)
{
	struct kvcache_get_copy arg;
	struct kvc_mark mark;
	u64 deadline_ms;
	long ret = kvc_call_read(call, &arg, sizeof(arg));

	if (ret)
		return ret;
	if (arg.reserved)
		return -EINVAL;
	if (max(arg.key_hits, arg.hits) > KVCACHE_HITS_MAX)
		return -ERANGE;
	ret = kvc_get_copy(call->cache, kvc_iobuf_user(arg.key, arg.key_len),
			   kvc_iobuf_user(arg.buf, arg.buf_len), arg.key_hits, &mark, &deadline_ms);
	if (ret < 0 && ret != -ENOENT)
		return ret;
	arg.index = mark.index;
	arg.counter = mark.counter;
	arg.epoch = mark.epoch;
	arg.deadline_ns = mark.index ? callers_deadline_ns(deadline_ms) : 0;
	if (kvc_call_reply(call, &arg, sizeof(arg)))
		return -EFAULT;
	kvc_stats_add_hits(&call->cache->stats, arg.hits);
	return ret;
}

long kvc_ioctl_add_hits(const struct kvc_call *call)
{
	struct kvcache_hits arg;
	int err = kvc_call_read(call, &arg, sizeof(arg));

	if (err)
		return err;
	if (arg.flags)
		return -EINVAL;
	if (arg.hits > KVCACHE_HITS_MAX)
		return -ERANGE;
	kvc_stats_add_hits(&call->cache->stats, arg.hits);
	return 0;
}

/* The mapping holds its file, which keeps the cache open, and so the counters in being. */
static vm_fault_t changes_fault(struct vm_fault *fault)
{
	struct kvc_changes *changes = fault->vma->vm_private_data;

	if (fault->pgoff >= changes->nr_pages)
		return VM_FAULT_SIGBUS;
	return vmf_insert_pfn(fault->vma, fault->address,
			      page_to_pfn(virt_to_page(changes->pages[fault->pgoff])));
}

static const struct vm_operations_struct changes_vm_ops = {
	.fault = changes_fault,
};

/* Maps bare page frames, so that nobody can pin a page and keep it after the cache has gone. */
int kvc_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct kvcache *cache = kvc_device_of(file->private_data)->cache;
	struct kvc_changes *changes = kvc_keyspace_changes(&cache->keyspace);

	if (vma->vm_flags & VM_WRITE)
		return -EPERM;
	if (!changes)
		return -ENXIO;
	if (vma->vm_pgoff || vma_pages(vma) > changes->nr_pages)
		return -EINVAL;
	vm_flags_mod(vma, VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP,
		     VM_MAYWRITE | VM_EXEC | VM_MAYEXEC);
	vma->vm_private_data = changes;
	vma->vm_ops = &changes_vm_ops;
	return 0;
}
