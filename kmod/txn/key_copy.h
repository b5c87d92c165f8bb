/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's copy of a caller's key, with its hash. */
#ifndef KVC_KEY_COPY_H
#define KVC_KEY_COPY_H

#include <linux/slab.h>

#include "base/iobuf.h"
#include "cache.h"

struct kvc_key_copy {
	struct kvc_key key;
	u8 small[64] __aligned(8);	/* holds a short key; a longer one is allocated */
};

static inline void kvc_key_copy_free(struct kvc_key_copy *copy)
{
	if (unlikely(copy->key.bytes != copy->small))
		kfree(copy->key.bytes);
}

/* On success, the copy needs kvc_key_copy_free(). */
static __always_inline int kvc_key_copy_init(struct kvc_key_copy *copy, struct kvcache *cache,
					     struct kvc_iobuf from)
{
	u8 *bytes = copy->small;
	u32 len = from.len;

	if (likely(len <= sizeof(copy->small))) {
		if (kvc_iobuf_read_bounded(bytes, from))
			return -EFAULT;
	} else {
		if (len > KVCACHE_KEY_MAX)
			return -ENAMETOOLONG;
		bytes = kmalloc(len, GFP_KERNEL_ACCOUNT);
		if (!bytes)
			return -ENOMEM;
		if (kvc_iobuf_read(bytes, from, 0, len)) {
			kfree(bytes);
			return -EFAULT;
		}
	}
	copy->key = (struct kvc_key){ bytes, kvc_hash(bytes, len, kvc_secret(cache)), len };
	return 0;
}

/* The same for a key that is in the kernel already, and so is not too long. */
static inline int kvc_key_copy_dup(struct kvc_key_copy *copy, struct kvcache *cache, const u8 *from,
				   u32 len)
{
	u8 *bytes = len <= sizeof(copy->small) ? copy->small : kmalloc(len, GFP_KERNEL_ACCOUNT);

	if (!bytes)
		return -ENOMEM;
	memcpy(bytes, from, len);
	copy->key = (struct kvc_key){ bytes, kvc_hash(bytes, len, kvc_secret(cache)), len };
	return 0;
}

/* Not a copy: it lasts only as long as the entry may be read. */
static inline struct kvc_key kvc_key_of_entry(struct kvcache *cache, const struct kvc_entry *entry)
{
	return (struct kvc_key){ kvc_entry_key(entry), kvc_entry_hash(entry, kvc_secret(cache)),
				 kvc_entry_key_len(entry) };
}

#endif
