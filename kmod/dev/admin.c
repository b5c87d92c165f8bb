// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that take struct kvcache_config, and the reset of the statistics. */
#include <linux/capability.h>
#include <linux/slab.h>

#include "dev/ioctl.h"

/* Not isalnum(), which takes Latin-1 letters too. */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static_assert(sizeof_field(struct kvcache_config, cause) == KVC_CAUSE_MAX);

static int check_admin(const struct kvc_call *call)
{
	return kvc_check_mode(call->file, FMODE_WRITE) ?: capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

static int check_name(const struct kvcache_config *request, bool named)
{
	size_t len = strnlen(request->name, sizeof(request->name));

	if (!named)
		return len ? -EINVAL : 0;
	if (len > KVCACHE_NAME_MAX)
		return -ENAMETOOLONG;
	return len && strspn(request->name, NAME_CHARACTERS) == len ? 0 : -EINVAL;
}

static int begin_admin(const struct kvc_call *call, struct kvcache_config *request, bool named)
{
	if (named && !call->device->tenants)
		return -ENOTTY;
	return check_admin(call) ?: kvc_call_begin(call, 0, request, sizeof(*request)) ?:
	       check_name(request, named);
}

/* Tells the caller why, if a setting is refused. */
static int parse_settings(const struct kvc_call *call, struct kvcache_config *request,
			  struct kvc_config_change *change)
{
	char *pairs;
	int err;

	if (request->settings_len > KVCACHE_SETTINGS_MAX)
		return -E2BIG;
	pairs = memdup_user_nul(u64_to_user_ptr(request->settings), request->settings_len);
	if (IS_ERR(pairs))
		return PTR_ERR(pairs);
	err = kvc_config_parse_pairs(change, pairs, request->settings_len);
	kfree(pairs);
	if (!err)
		return 0;
	request->bad_index = change->bad_index;
	strscpy_pad(request->cause, change->cause, sizeof(request->cause));
	return kvc_call_reply(call, request, sizeof(*request)) ?: err;
}

long kvc_ioctl_reset_stats(const struct kvc_call *call)
{
	int err = check_admin(call);

	if (!err)
		kvc_cache_reset_stats(call->cache);
	return err;
}

long kvc_ioctl_config_get(const struct kvc_call *call)
{
	struct kvcache_config request;
	struct kvc_config config;
	char *pairs;
	long ret = kvc_call_begin(call, FMODE_READ, &request, sizeof(request)) ?:
		   check_name(&request, false);

	if (ret)
		return ret;
	pairs = kmalloc(KVCACHE_SETTINGS_MAX, GFP_KERNEL);
	if (!pairs)
		return -ENOMEM;
	config = kvc_cache_config(call->cache);
	ret = kvc_config_format_pairs(&config, pairs, KVCACHE_SETTINGS_MAX);
	if (ret <= request.settings_len &&
	    copy_to_user(u64_to_user_ptr(request.settings), pairs, ret))
		ret = -EFAULT;
	kfree(pairs);
	return ret;
}

long kvc_ioctl_config_set(const struct kvc_call *call)
{
	struct kvc_config_change change = {};
	struct kvcache_config request;
	int err = begin_admin(call, &request, false) ?: parse_settings(call, &request, &change);

	if (!err)
		kvc_cache_configure(call->cache, &change);
	return err;
}

long kvc_ioctl_create(const struct kvc_call *call)
{
	struct kvc_config_change change = {};
	struct kvcache_config request;

	return begin_admin(call, &request, true) ?: parse_settings(call, &request, &change) ?:
	       call->device->tenants->create(request.name, &change);
}

long kvc_ioctl_destroy(const struct kvc_call *call)
{
	struct kvcache_config request;
	int err = begin_admin(call, &request, true);

	if (err)
		return err;
	if (request.settings || request.settings_len)
		return -EINVAL;
	return call->device->tenants->destroy(request.name);
}
