// SPDX-License-Identifier: MIT
/* Statistics, settings and named caches. */
#include <string.h>
#include <strings.h>

#include "internal.h"
#include "statistics.h"

int kvcache_stats_sized(struct kvcache *c, struct kvcache_stats *stats,
			size_t stats_size)
{
	if (stats_size > _IOC_SIZEMASK)
		return -EINVAL;
	/* The caller may know of more fields than the module does. */
	memset(stats, 0, stats_size);
	return request(c, _IOC(_IOC_READ, KVCACHE_IOC_MAGIC,
			       _IOC_NR(KVCACHE_IOC_STATS), stats_size), stats);
}

#define STATISTICS (sizeof(struct kvcache_stats) / sizeof(__u64))
#define NAME_AT_INDEX(field, ...) \
	[offsetof(struct kvcache_stats, field) / sizeof(__u64)] = #field,

const char *kvcache_stat_name(size_t index)
{
	static const char *const names[STATISTICS] = { KVCACHE_STATISTICS(NAME_AT_INDEX) };

	return index < STATISTICS ? names[index] : NULL;
}

int kvcache_reset_stats(struct kvcache *c)
{
	return request(c, KVCACHE_IOC_RESET_STATS, NULL);
}

ssize_t kvcache_config_list(struct kvcache *c, char *buf, size_t buf_len)
{
	struct kvcache_config arg = {
		.settings = kvcache_ptr(buf),
		.settings_len = kvcache_len(buf_len),
	};

	return request(c, KVCACHE_IOC_CONFIG_GET, &arg);
}

ssize_t kvcache_config_get(struct kvcache *c, const char *name, char *buf,
			   size_t buf_len)
{
	char all[KVCACHE_SETTINGS_MAX] = "";
	ssize_t len = kvcache_config_list(c, all, sizeof(all));

	if (len < 0)
		return len;
	for (const char *pos = all; pos < all + len;) {
		const char *value = pos + strlen(pos) + 1;
		size_t value_len = strlen(value);

		if (!strcasecmp(pos, name)) {
			if (value_len >= buf_len)
				return -ENOBUFS;
			memcpy(buf, value, value_len + 1);
			return (ssize_t)value_len;
		}
		pos = value + value_len + 1;
	}
	return -ENOENT;
}

static int put_name(struct kvcache_config *arg, const char *name)
{
	size_t len = strlen(name);

	if (len > KVCACHE_NAME_MAX)
		return -ENAMETOOLONG;
	memcpy(arg->name, name, len + 1);
	return 0;
}

static int configure(struct kvcache *c, unsigned long number, const char *name,
		     const char *const *settings, struct kvcache_refusal *refusal)
{
	char packed[KVCACHE_SETTINGS_MAX];
	struct kvcache_config arg = { 0 };
	int err = put_name(&arg, name);

	if (refusal)
		memset(refusal, 0, sizeof(*refusal));
	if (err)
		return err;

	for (; settings && *settings; settings++) {
		size_t size = strlen(*settings) + 1;

		if (size > sizeof(packed) - arg.settings_len)
			return -E2BIG;
		memcpy(packed + arg.settings_len, *settings, size);
		arg.settings_len += size;
	}
	if (arg.settings_len)
		arg.settings = kvcache_ptr(packed);

	err = request(c, number, &arg);
	if (err && refusal) {
		refusal->index = arg.bad_index;
		memcpy(refusal->cause, arg.cause, sizeof(refusal->cause) - 1);
	}
	return err;
}

int kvcache_config_set(struct kvcache *c, const char *const *settings,
		       struct kvcache_refusal *refusal)
{
	return configure(c, KVCACHE_IOC_CONFIG_SET, "", settings, refusal);
}

int kvcache_create(struct kvcache *c, const char *name,
		   const char *const *settings, struct kvcache_refusal *refusal)
{
	return configure(c, KVCACHE_IOC_CREATE, name, settings, refusal);
}

int kvcache_destroy(struct kvcache *c, const char *name)
{
	return configure(c, KVCACHE_IOC_DESTROY, name, NULL, NULL);
}
