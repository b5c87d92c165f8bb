// SPDX-License-Identifier: GPL-2.0-only
/* The module's parameters, which are the default cache's settings, and its init and exit. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/capability.h>
#include <linux/module.h>
#include <linux/rwsem.h>
#include <linux/slab.h>

#include "ops/admin.h"
#include "reclaim/shrink.h"
#include "registry.h"

/*
 * The kernel sets and reads parameters before init and after exit too, when there is no
 * cache. Values given at load time collect in @load_settings. Both variables need
 * kernel_param_lock(), which the kernel holds around param_set() and param_get().
 */
static struct kvcache *default_cache;
static struct kvc_config_change load_settings;

/* Held for reading by whoever uses the default cache without that lock. Exit waits for them. */
static DECLARE_RWSEM(cache_in_use);

static enum kvc_setting setting_of(const struct kernel_param *param)
{
	return (uintptr_t)param->arg;
}

/* Meeting a lowered cap can take seconds, in which other parameters must stay readable. */
static void configure(struct kvcache *cache, const struct kvc_config_change *change)
{
	kvc_admin_apply(cache, change);
	down_read(&cache_in_use);
	kernel_param_unlock(THIS_MODULE);
	kvc_shrink_to_cap(cache);
	up_read(&cache_in_use);
	kernel_param_lock(THIS_MODULE);
}

static int param_set(const char *value, const struct kernel_param *param)
{
	struct kvc_config_change change = {};
	struct kvc_config_change *target = default_cache ? &change : &load_settings;
	char *text;
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	text = kstrdup(value, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	err = kvc_config_parse(target, setting_of(param), strim(text));
	kfree(text);
	if (err)
		pr_err("%s: %s\n", param->name, target->cause);
	else if (default_cache)
		configure(default_cache, &change);
	return err;
}

static int param_get(char *buf, const struct kernel_param *param)
{
	char text[KVC_SETTING_TEXT_MAX];

	if (!default_cache)
		return -ENODEV;
	kvc_config_format(&default_cache->config, setting_of(param), text);
	return sysfs_emit(buf, "%s\n", text);
}

static const struct kernel_param_ops setting_ops = {
	.set = param_set,
	.get = param_get,
};

#define PARAMETER(id, param, name, description, ...)				\
	module_param_cb(param, &setting_ops, (void *)KVC_SETTING_##id, 0644);	\
	MODULE_PARM_DESC(param, description);

KVC_SETTINGS(PARAMETER)

static int __init kvcache_init(void)
{
	struct kvcache *cache;

	kernel_param_lock(THIS_MODULE);
	cache = kvc_registry_init(&load_settings);
	if (!IS_ERR(cache))
		default_cache = cache;
	kernel_param_unlock(THIS_MODULE);
	return PTR_ERR_OR_ZERO(cache);
}

static void __exit kvcache_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	default_cache = NULL;
	kernel_param_unlock(THIS_MODULE);
	down_write(&cache_in_use);
	kvc_registry_exit();
	up_write(&cache_in_use);
}

module_init(kvcache_init);
module_exit(kvcache_exit);

MODULE_DESCRIPTION("A key-value cache, shared by all processes, with TTLs and eviction");
MODULE_LICENSE("GPL");
