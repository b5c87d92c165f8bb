// SPDX-License-Identifier: GPL-2.0-only
/* Reading the statistics of caches, from sysfs or from a device. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "kvctl/cli.h"
#include "resp/buffer.h"
#include "sample.h"

#define SYSFS_CACHE "/sys/class/misc/kvcache"

#define STATISTIC(name, ...) { #name, offsetof(struct kvcache_stats, name), __VA_ARGS__ }

const struct statistic statistics[] = {
	STATISTIC(keys, "keys", 0, "Keys held, with dead ones that are not yet removed."),
	STATISTIC(expires, "expiring_keys", 0, "Keys that have a deadline."),
	STATISTIC(maxmemory, "memory_max_bytes", 0, "The cap, or 0 for none."),
	STATISTIC(used_memory, "memory_used_bytes", 0, "RAM held."),
	STATISTIC(used_memory_payload, "memory_payload_bytes", 0,
		  "RAM in keys, values and their headers."),
	STATISTIC(used_memory_index, "memory_index_bytes", 0, "RAM in indexes."),
	STATISTIC(used_memory_slack, "memory_slack_bytes", 0, "Unused room in pages held."),
	STATISTIC(used_memory_pending, "memory_pending_bytes", 0, "RAM that waits to be freed."),
	STATISTIC(used_memory_fixed, "memory_fixed_bytes", 0, "RAM that an empty cache takes."),
	STATISTIC(used_memory_peak, "memory_peak_bytes", 0, "The most RAM held."),
	STATISTIC(uptime_ms, "uptime_seconds", 3, "The cache's age."),
	STATISTIC(operations, "operations_total", 0, "Operations run."),
	STATISTIC(keyspace_hits, "keyspace_hits_total", 0, "Reads that found their key."),
	STATISTIC(keyspace_misses, "keyspace_misses_total", 0, "Reads that found no key."),
	STATISTIC(expired_keys, "expired_keys_total", 0, "Keys removed after their deadline."),
	STATISTIC(evicted_keys, "evicted_keys_total", 0, "Live keys removed to make room."),
	STATISTIC(rejected_writes, "rejected_writes_total", 0, "Writes refused for lack of room."),
	STATISTIC(expire_cycles, "expire_cycles_total", 0, "Rounds of background expiry."),
	STATISTIC(expire_cycle_us, "expire_cycle_seconds_total", 6, "Time in background expiry."),
	STATISTIC(compacted_pages, "compacted_pages_total", 0, "Pages emptied by compaction."),
	STATISTIC(compacted_entries, "compacted_entries_total", 0, "Entries moved by compaction."),
	STATISTIC(pressure_events, "pressure_events_total", 0,
		  "Times that the host asked for memory back."),
	STATISTIC(pressure_evicted_keys, "pressure_evicted_keys_total", 0,
		  "Keys evicted for the host's sake."),
	STATISTIC(write_stalls, "write_stalls_total", 0,
		  "Times that a writer waited for memory to be freed."),
	{}
};

_Static_assert(ARRAY_SIZE(statistics) - 1 == sizeof(struct kvcache_stats) / sizeof(uint64_t),
	       "each member of struct kvcache_stats needs a row");

uint64_t statistic_value(const struct sample *sample, const struct statistic *statistic)
{
	uint64_t value;

	memcpy(&value, (const char *)&sample->stats + statistic->offset, sizeof(value));
	return value;
}

int device_columns(const struct samples *samples)
{
	size_t width = strlen("DEVICE");

	for (size_t i = 0; i < samples->count; i++)
		if (strlen(samples->caches[i].device) > width)
			width = strlen(samples->caches[i].device);
	return (int)width;
}

static int read_attribute(const char *cache, const char *group, const char *name,
			  char *text, size_t size)
{
	char path[PATH_MAX];
	ssize_t len;
	int fd, err;

	snprintf(path, sizeof(path), "%s/%s/%s", cache, group, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	len = read(fd, text, size - 1);
	err = len < 0 ? -errno : 0;
	close(fd);
	text[len < 0 ? 0 : len] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return err;
}

static int sample_sysfs(struct sample *sample, const char *cache)
{
	snprintf(sample->device, sizeof(sample->device), "/dev/%s", basename(cache));
	for (const struct statistic *statistic = statistics; statistic->name; statistic++) {
		char text[32] = "";
		int err = read_attribute(cache, "stats", statistic->name, text, sizeof(text));
		uint64_t value = strtoull(text, NULL, 10);

		if (err)
			return err;
		memcpy((char *)&sample->stats + statistic->offset, &value, sizeof(value));
	}
	return read_attribute(cache, "settings", "maxmemory-policy", sample->policy,
			      sizeof(sample->policy));
}

static int sample_device(struct samples *samples, const char *device)
{
	struct kvcache *cache = open_cache(device, O_RDONLY);
	struct sample *sample = samples->caches;
	ssize_t ret;

	if (!cache)
		return EXIT_FAILURE;
	snprintf(sample->device, sizeof(sample->device), "%s", device);
	ret = kvcache_stats(cache, &sample->stats);
	if (!ret)
		ret = kvcache_config_get(cache, "maxmemory-policy", sample->policy,
					 sizeof(sample->policy));
	kvcache_close(cache);
	if (ret < 0)
		return fail("%s: %s", device, kvcache_strerror((int)ret));
	samples->count = 1;
	return EXIT_SUCCESS;
}

static int sample_all(struct samples *samples, const glob_t *found)
{
	for (size_t i = 0; i < found->gl_pathc && samples->count <= KVCACHE_CACHES_MAX; i++) {
		int err = sample_sysfs(&samples->caches[samples->count], found->gl_pathv[i]);

		/* A cache may be destroyed while it is read. */
		if (err && err != -ENOENT && err != -ENODEV)
			return fail("cannot read %s: %s: name one cache with -d",
				    found->gl_pathv[i], strerror(-err));
		samples->count += !err;
	}
	return EXIT_SUCCESS;
}

int take_samples(struct samples *samples, const char *device)
{
	glob_t found = {};
	int status;

	samples->count = 0;
	samples->has_all = false;
	if (device)
		return sample_device(samples, device);
	glob(SYSFS_CACHE "{,-*}", GLOB_BRACE, NULL, &found);
	status = sample_all(samples, &found);
	globfree(&found);
	/* A container may have the node but no sysfs. If it has neither, this reports why. */
	if (!status && !samples->count)
		return sample_device(samples, KVCACHE_DEVICE);
	samples->has_all = true;
	return status;
}
