/* SPDX-License-Identifier: GPL-2.0-only */
/* All that depends on the kernel's version, architecture or debugging options. */
#ifndef KVC_COMPAT_H
#define KVC_COMPAT_H

#include <linux/kasan.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
struct kvc_shrinker {
	struct shrinker shrinker;
	void *data;
};

static inline void *kvc_shrinker_data(struct shrinker *shrinker)
{
	return container_of(shrinker, struct kvc_shrinker, shrinker)->data;
}

static inline struct shrinker *kvc_shrinker_create(const struct shrinker *model, void *data,
						   const char *name)
{
	struct kvc_shrinker *wrapper = kzalloc(sizeof(*wrapper), GFP_KERNEL);

	if (!wrapper)
		return NULL;
	wrapper->shrinker = *model;
	wrapper->data = data;
	if (register_shrinker(&wrapper->shrinker, "%s", name)) {
		kfree(wrapper);
		return NULL;
	}
	return &wrapper->shrinker;
}

static inline void kvc_shrinker_destroy(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(container_of(shrinker, struct kvc_shrinker, shrinker));
}
#else
static inline void *kvc_shrinker_data(struct shrinker *shrinker)
{
	return shrinker->private_data;
}

static inline struct shrinker *kvc_shrinker_create(const struct shrinker *model, void *data,
						   const char *name)
{
	struct shrinker *shrinker = shrinker_alloc(0, "%s", name);

	if (!shrinker)
		return NULL;
	shrinker->count_objects = model->count_objects;
	shrinker->scan_objects = model->scan_objects;
	shrinker->batch = model->batch;
	shrinker->seeks = model->seeks;
	shrinker->private_data = data;
	shrinker_register(shrinker);
	return shrinker;
}

static inline void kvc_shrinker_destroy(struct shrinker *shrinker)
{
	shrinker_free(shrinker);
}
#endif

/*
 * User copies without the hardened object check, for callers with a tighter one of
 * their own. Not every architecture offers them.
 */
#ifdef INLINE_COPY_FROM_USER
#define kvc_copy_from_user_bounded	copy_from_user
#define kvc_copy_to_user_bounded	copy_to_user
#else
#define kvc_copy_from_user_bounded	_copy_from_user
#define kvc_copy_to_user_bounded	_copy_to_user
#endif

/* As copy_struct_to_user() of later kernels, for a @user_size of at least @size. */
static __always_inline int kvc_struct_to_user(void __user *to, size_t user_size, const void *from,
					      size_t size)
{
	if (copy_to_user(to, from, size) ||
	    (user_size > size && clear_user(to + size, user_size - size)))
		return -EFAULT;
	return 0;
}

#ifdef CONFIG_KASAN_GENERIC
/* Exported, but declared only in mm/kasan/kasan.h, as is the shadow code. */
void kasan_poison(const void *addr, size_t size, u8 value, bool init);
#define KVC_KASAN_PAGE_FREE 0xff

static inline void kvc_poison(const void *bytes, size_t len, bool freed)
{
	kasan_poison(bytes, round_up(len, 8), freed ? KVC_KASAN_PAGE_FREE : 0, false);
}
#else
static inline void kvc_poison(const void *bytes, size_t len, bool freed)
{
}
#endif

#endif
