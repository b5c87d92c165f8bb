/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bytes that come from the caller, or go to it.
 *
 * Large values are copied straight between a process and the store. This type lets the
 * core do that without handling user addresses: dev/ wraps each address in one, and the
 * functions here are all that unwrap it. They do not check @len: that is the caller's job.
 * A copy may fault and sleep, so hold no spinlock.
 *
 * The KUnit tests pass kernel memory in the same way. Only their build of the core has the
 * code for that. In the real module, a mispredicted branch could otherwise make the CPU
 * read from a process's address as if it were the kernel's own.
 */
#ifndef KVC_IOBUF_H
#define KVC_IOBUF_H

#include <linux/pagemap.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "base/compat.h"

struct kvc_iobuf {
	union {
		u8 __user *user;
		u8 *kernel;
	};
	u32 len;
#ifdef KVC_KERNEL_IOBUFS
	bool in_kernel;
#endif
};

static inline struct kvc_iobuf kvc_iobuf_user(u64 address, u32 len)
{
	return (struct kvc_iobuf){ .user = u64_to_user_ptr(address), .len = len };
}

#ifdef KVC_KERNEL_IOBUFS
static inline struct kvc_iobuf kvc_iobuf_kernel(void *bytes, u32 len)
{
	return (struct kvc_iobuf){ .kernel = bytes, .len = len, .in_kernel = true };
}
#endif

static __always_inline bool kvc_iobuf_is_user(struct kvc_iobuf buf)
{
#ifdef KVC_KERNEL_IOBUFS
	return !buf.in_kernel;
#else
	return true;
#endif
}

/* The @len bytes that start @offset bytes into @buf. */
static inline struct kvc_iobuf kvc_iobuf_slice(struct kvc_iobuf buf, u64 offset, u32 len)
{
	buf.kernel += offset;
	buf.len = len;
	return buf;
}

/* This and the three below return the number of bytes not copied, as copy_from_user() does. */
static __always_inline u32 kvc_iobuf_read(void *to, struct kvc_iobuf from, u32 offset, u32 len)
{
	if (kvc_iobuf_is_user(from))
		return copy_from_user(to, from.user + offset, len);
	memcpy(to, from.kernel + offset, len);
	return 0;
}

static __always_inline u32 kvc_iobuf_write(struct kvc_iobuf to, u32 offset, const void *from,
					   u32 len)
{
	if (kvc_iobuf_is_user(to))
		return copy_to_user(to.user + offset, from, len);
	memcpy(to.kernel + offset, from, len);
	return 0;
}

/* For the hottest paths. The caller must itself have checked that @from.len bytes fit in @to. */
static __always_inline u32 kvc_iobuf_read_bounded(void *to, struct kvc_iobuf from)
{
	if (kvc_iobuf_is_user(from))
		return kvc_copy_from_user_bounded(to, from.user, from.len);
	memcpy(to, from.kernel, from.len);
	return 0;
}

/* Likewise: the caller must have checked that @from holds @len bytes. */
static __always_inline u32 kvc_iobuf_write_bounded(struct kvc_iobuf to, u32 offset,
						   const void *from, u32 len)
{
	if (kvc_iobuf_is_user(to))
		return kvc_copy_to_user_bounded(to.user + offset, from, len);
	memcpy(to.kernel + offset, from, len);
	return 0;
}

/* These two bring the buffer's pages into memory, or fail with EFAULT. */
static inline int kvc_iobuf_fault_in_readable(struct kvc_iobuf buf)
{
	if (kvc_iobuf_is_user(buf) && fault_in_readable(buf.user, buf.len))
		return -EFAULT;
	return 0;
}

static inline int kvc_iobuf_fault_in_writeable(struct kvc_iobuf buf)
{
	if (kvc_iobuf_is_user(buf) && fault_in_subpage_writeable(buf.user, buf.len))
		return -EFAULT;
	return 0;
}

#endif
