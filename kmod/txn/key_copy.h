/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's copy of a caller's key. */
#ifndef KVC_USERKEY_H
#define KVC_USERKEY_H

#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/compat.h"
#include "cache.h"

struct kvc_userkey {
	struct kvc_key key;
	u8 small[64] __aligned(8);
};

static inline void kvc_userkey_release(struct kvc_userkey *copy)
{
	if (unlikely(copy->key.bytes != copy->small))
		kfree(copy->key.bytes);
}

/* On success, the copy needs kvc_userkey_release(). */
static __always_inline int kvc_userkey_import(struct kvc_userkey *copy, struct kvcache *cache,
					      u64 address, u32 len)
{
	const void __user *from = u64_to_user_ptr(address);
	u8 *bytes = copy->small;

	if (likely(len <= sizeof(copy->small))) {
		/* The test above is a tighter bound than hardened usercopy could find. */
		if (kvc_copy_from_user_bounded(bytes, from, len))
			return -EFAULT;
	} else {
		if (len > KVCACHE_KEY_MAX)
			return -ENAMETOOLONG;
		bytes = kmalloc(len, GFP_KERNEL_ACCOUNT);
		if (!bytes)
			return -ENOMEM;
		if (copy_from_user(bytes, from, len)) {
			kfree(bytes);
			return -EFAULT;
		}
	}
	copy->key = (struct kvc_key){ bytes, kvc_hash(bytes, len, kvc_secret(cache)), len };
	return 0;
}

#endif
