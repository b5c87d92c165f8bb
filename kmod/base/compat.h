/* SPDX-License-Identifier: GPL-2.0-only */
/* All that depends on the kernel's version, architecture or debugging options. */
#ifndef KVC_COMPAT_H
#define KVC_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/kasan.h>
#include <linux/kfifo.h>
#include <linux/mm_types.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <linux/uaccess.h>
#include <linux/version.h>

/* From 6.7 the kernel allocates shrinkers itself. @model gives the callbacks and tuning. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
static inline struct shrinker *kvc_shrinker_create(const struct shrinker *model, const char *name)
{
	struct shrinker *shrinker = kmemdup(model, sizeof(*model), GFP_KERNEL);

	if (shrinker && register_shrinker(shrinker, "%s", name)) {
		kfree(shrinker);
		return NULL;
	}
	return shrinker;
}

static inline void kvc_shrinker_destroy(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#else
static inline struct shrinker *kvc_shrinker_create(const struct shrinker *model, const char *name)
{
	struct shrinker *shrinker = shrinker_alloc(0, "%s", name);

	if (!shrinker)
		return NULL;
	shrinker->count_objects = model->count_objects;
	shrinker->scan_objects = model->scan_objects;
	shrinker->batch = model->batch;
	shrinker->seeks = model->seeks;
	shrinker_register(shrinker);
	return shrinker;
}

static inline void kvc_shrinker_destroy(struct shrinker *shrinker)
{
	shrinker_free(shrinker);
}
#endif

/* From 6.2 this has a new name, which only later releases of 6.1 know. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define timer_delete_sync del_timer_sync
#endif

/* From 6.3 a mapping's flags change only through helpers. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/* This needs <linux/swap.h>, as the function of later kernels does. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
#define mm_account_reclaimed_pages(pages)					\
	do {									\
		if (current->reclaim_state)					\
			current->reclaim_state->reclaimed_slab += (pages);	\
	} while (0)
#endif

/* From 6.13 one call sets up a timer with its function. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
static inline void kvc_hrtimer_setup(struct hrtimer *timer,
				     enum hrtimer_restart (*function)(struct hrtimer *timer),
				     clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#else
#define kvc_hrtimer_setup hrtimer_setup
#endif

/* Linux 6.1 has this only under a name that is meant for DMA. */
#ifndef kfifo_skip_count
#define kfifo_skip_count kfifo_dma_out_finish
#endif

/*
 * User copies without the checks of CONFIG_HARDENED_USERCOPY, for callers that have
 * a tighter check of their own. With copy_to_user() and copy_from_user() in their
 * place a GET costs 15% more. From 6.12 every architecture has an inline form.
 */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
#define kvc_copy_from_user_bounded	_copy_from_user
#define kvc_copy_to_user_bounded	_copy_to_user
#else
#define kvc_copy_from_user_bounded	_inline_copy_from_user
#define kvc_copy_to_user_bounded	_inline_copy_to_user
#endif

/*
 * KASAN sees only whole pages of the store. kvc_poison() tells it which chunks are
 * free, so that it reports a use of one.
 */
#ifdef CONFIG_KASAN_GENERIC
/* The kernel exports this function, but only its private mm/kasan/kasan.h has these two lines. */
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
