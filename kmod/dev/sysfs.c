// SPDX-License-Identifier: GPL-2.0-only
#include <linux/device.h>
#include <linux/sysfs.h>

#include "dev/device.h"

struct indexed_attribute {
	struct device_attribute attr;
	size_t index;
};

static struct kvcache *cache_of(struct device *dev)
{
	return kvc_device_of(dev_get_drvdata(dev))->cache;
}

static size_t index_of(struct device_attribute *attr)
{
	return container_of(attr, struct indexed_attribute, attr)->index;
}

static ssize_t stat_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct kvcache_stats stats;

	kvc_cache_stats(cache_of(dev), &stats);
	return sysfs_emit(buf, "%llu\n", *(u64 *)((u8 *)&stats + index_of(attr)));
}

static ssize_t setting_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	char text[KVC_SETTING_TEXT_MAX];

	kvc_config_format(&cache_of(dev)->config, index_of(attr), text);
	return sysfs_emit(buf, "%s\n", text);
}

#define READ_ONLY_FILE(file_name, show_fn, value_index)					\
	(&(&(struct indexed_attribute){							\
		.attr = { .attr = { .name = (file_name), .mode = 0444 }, .show = (show_fn) },	\
		.index = (value_index),							\
	})->attr.attr)
#define STAT(field) READ_ONLY_FILE(#field, stat_show, offsetof(struct kvcache_stats, field))
#define SETTING(id, param, name, ...) READ_ONLY_FILE(name, setting_show, KVC_SET_##id),

static struct attribute *stats_attrs[] = {
	STAT(keys),
	STAT(expires),
	STAT(maxmemory),
	STAT(used_memory),
	STAT(used_memory_payload),
	STAT(used_memory_index),
	STAT(used_memory_slack),
	STAT(used_memory_pending),
	STAT(used_memory_fixed),
	STAT(used_memory_peak),
	STAT(uptime_ms),
	STAT(operations),
	STAT(keyspace_hits),
	STAT(keyspace_misses),
	STAT(expired_keys),
	STAT(evicted_keys),
	STAT(rejected_writes),
	STAT(expire_cycles),
	STAT(expire_cycle_us),
	STAT(compacted_pages),
	STAT(compacted_entries),
	STAT(pressure_events),
	STAT(pressure_evicted_keys),
	STAT(write_stalls),
	NULL
};

static_assert(ARRAY_SIZE(stats_attrs) - 1 == sizeof(struct kvcache_stats) / sizeof(u64));

static struct attribute *settings_attrs[] = { KVC_SETTINGS(SETTING) NULL };

static const struct attribute_group stats_group = {
	.name = "stats",
	.attrs = stats_attrs,
};

static const struct attribute_group settings_group = {
	.name = "settings",
	.attrs = settings_attrs,
};

const struct attribute_group *kvc_sysfs_groups[] = { &stats_group, &settings_group, NULL };
