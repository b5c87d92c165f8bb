// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mutex.h>

#include "base/workqueue.h"
#include "dev/device.h"
#include "reclaim/pressure.h"
#include "registry.h"

#define TENANT_PREFIX KBUILD_MODNAME "-"

static_assert(sizeof(TENANT_PREFIX) + KVCACHE_NAME_MAX <= sizeof_field(struct kvcache, name));

/* Protects the three below, and is held while a cache is made or removed. */
static DEFINE_MUTEX(tenants_lock);
static struct kvc_device *default_device;
static LIST_HEAD(tenants);
static unsigned int nr_tenants;

/* Only the default cache has @tenant_ops. */
static struct kvc_device *create_cache(const char *name, const struct kvc_config_change *change,
				       const struct kvc_tenant_ops *tenant_ops)
{
	struct kvcache *cache = kvc_cache_create(name, change);
	struct kvc_device *device;

	lockdep_assert_held(&tenants_lock);
	if (IS_ERR(cache))
		return ERR_CAST(cache);
	device = tenant_ops ? kvc_device_create_default(cache, tenant_ops) :
			      kvc_device_create_named(cache, default_device);
	if (IS_ERR(device))
		kvc_cache_destroy(cache);
	return device;
}

static void destroy_cache(struct kvc_device *device)
{
	struct kvcache *cache = device->cache;

	kvc_device_destroy(device);
	kvc_cache_destroy(cache);
}

static struct kvc_device *find_tenant(const char *name)
{
	struct kvc_device *device;

	lockdep_assert_held(&tenants_lock);
	list_for_each_entry(device, &tenants, link)
		if (!strcmp(device->cache->name + strlen(TENANT_PREFIX), name))
			return device;
	return NULL;
}

static int add_tenant(const char *name, const struct kvc_config_change *change)
{
	char device_name[sizeof(TENANT_PREFIX) + KVCACHE_NAME_MAX];
	struct kvc_device *device;

	if (find_tenant(name))
		return -EEXIST;
	if (nr_tenants == KVCACHE_CACHES_MAX)
		return -EUSERS;
	scnprintf(device_name, sizeof(device_name), TENANT_PREFIX "%s", name);
	device = create_cache(device_name, change, NULL);
	if (IS_ERR(device))
		return PTR_ERR(device);
	list_add(&device->link, &tenants);
	nr_tenants++;
	return 0;
}

static void remove_tenant(struct kvc_device *device)
{
	lockdep_assert_held(&tenants_lock);
	list_del(&device->link);
	nr_tenants--;
	destroy_cache(device);
}

static int create_tenant(const char *name, const struct kvc_config_change *change)
{
	int err;

	if (mutex_lock_killable(&tenants_lock))
		return -EINTR;
	err = add_tenant(name, change);
	mutex_unlock(&tenants_lock);
	return err;
}

static int destroy_tenant(const char *name)
{
	struct kvc_device *device;
	int err;

	if (mutex_lock_killable(&tenants_lock))
		return -EINTR;
	device = find_tenant(name);
	err = device ? kvc_device_shut(device) : -ENODEV;
	if (!err)
		remove_tenant(device);
	mutex_unlock(&tenants_lock);
	return err;
}

static const struct kvc_tenant_ops tenant_ops = {
	.create = create_tenant,
	.destroy = destroy_tenant,
};

/* Returns the default cache. */
struct kvcache *kvc_registry_init(const struct kvc_config_change *change)
{
	int err;

	err = kvc_workqueues_init();
	if (err)
		return ERR_PTR(err);
	err = kvc_pressure_init();
	if (err)
		goto exit_workqueues;
	err = kvc_devices_init();
	if (err)
		goto exit_pressure;

	mutex_lock(&tenants_lock);
	default_device = create_cache(KBUILD_MODNAME, change, &tenant_ops);
	mutex_unlock(&tenants_lock);
	if (!IS_ERR(default_device))
		return default_device->cache;

	err = PTR_ERR(default_device);
	kvc_devices_exit();
exit_pressure:
	kvc_pressure_exit();
exit_workqueues:
	kvc_workqueues_exit();
	return ERR_PTR(err);
}

/* Every open file holds a reference to the module, so none is open now. */
void kvc_registry_exit(void)
{
	mutex_lock(&tenants_lock);
	destroy_cache(default_device);
	while (!list_empty(&tenants))
		remove_tenant(list_first_entry(&tenants, struct kvc_device, link));
	mutex_unlock(&tenants_lock);
	kvc_devices_exit();
	kvc_pressure_exit();
	kvc_workqueues_exit();
}
