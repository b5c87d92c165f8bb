// SPDX-License-Identifier: GPL-2.0-only
/* Creating and configuring the caches that caches.conf declares. */
#include <errno.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "declarations.h"
#include "kvctl/cli.h"
#include "kvctl/lines.h"
#include "resp/number.h"

static int explain(const struct declaration *cache, int err, const struct kvcache_refusal *refusal)
{
	size_t index = refusal->index;

	if (*refusal->cause && index < cache->setting_count)
		return fail_in_file(cache->path, cache->setting_lines[index], "sets %s to '%s': %s",
				    cache->settings[2 * index], cache->settings[2 * index + 1],
				    refusal->cause);
	return fail_in_file(cache->path, cache->line, "declares %s, which cannot be set up: %s",
			    cache->device, kvcache_strerror(err));
}

/* Refuses a maxmemory below what an existing cache holds, since that would evict its keys. */
static int check_cap(const struct declaration *cache, struct kvcache *existing)
{
	struct kvcache_stats stats;
	int err = kvcache_stats(existing, &stats);
	uint64_t cap;

	if (err)
		return fail("%s: %s", cache->device, kvcache_strerror(err));
	for (size_t i = 0; i < cache->setting_count; i++) {
		const char *value = cache->settings[2 * i + 1];

		/*
		 * The module accepts leading zeroes and slice_to_bytes() does not, so
		 * skip them. That also leaves nothing to parse of "0", which means no
		 * cap.
		 */
		value += strspn(value, "0");
		if (!strcasecmp(cache->settings[2 * i], "maxmemory") &&
		    slice_to_bytes(slice_of(value), &cap) && stats.keys && stats.used_memory > cap)
			return fail_in_file(cache->path, cache->setting_lines[i],
					    "sets maxmemory below the %llu bytes that %s holds now: raise it, or flush the cache",
					    stats.used_memory, cache->device);
	}
	return EXIT_SUCCESS;
}

static int configure(struct kvcache *control, const struct declaration *cache)
{
	const char *const *settings = (const char *const *)cache->settings;
	const char *name = cache_name(cache->device);
	struct kvcache_refusal refusal;
	int err = name ? kvcache_create(control, name, settings, &refusal) : -EEXIST;

	if (err == -EEXIST) {
		struct kvcache *existing = open_cache(cache->device, O_RDWR);

		if (!existing || check_cap(cache, existing)) {
			kvcache_close(existing);
			return EXIT_FAILURE;
		}
		err = kvcache_config_set(existing, settings, &refusal);
		kvcache_close(existing);
	}
	return err ? explain(cache, err, &refusal) : EXIT_SUCCESS;
}

/*
 * udev sets the mode of a new node some time after it appears, and would undo an earlier
 * change. A host without udevadm has no udev to wait for.
 */
static int wait_for_udev(void)
{
	static const char *const command[] = { "udevadm", "settle", "--timeout=30", NULL };
	int status = 0;
	pid_t pid;

	if (!posix_spawnp(&pid, command[0], NULL, NULL, (char *const *)command, environ))
		waitpid(pid, &status, 0);
	if (status)
		return fail("udev has not settled, and may yet change a cache's mode: check it later");
	return EXIT_SUCCESS;
}

/*
 * Narrows the mode before changing the owner, and widens it afterwards, so that at no
 * point does anybody have more access than the old or the new settings give.
 */
static int set_access(const struct declaration *cache)
{
	struct stat node;

	if (stat(cache->device, &node) || chmod(cache->device, node.st_mode & cache->mode) ||
	    chown(cache->device, cache->owner, cache->group) ||
	    (cache->mode != (mode_t)-1 && chmod(cache->device, cache->mode)))
		return fail("cannot set the owner and mode of %s: %m", cache->device);
	return EXIT_SUCCESS;
}

int declarations_apply(struct declarations *all)
{
	struct declaration *cache, *end = all->caches + all->count;
	struct kvcache *control = open_cache(KVCACHE_DEVICE, O_RDWR);
	int status;

	for (cache = all->caches; cache < end; cache++)
		if (!cache->skipped && !cache->failed)
			cache->failed = !control || configure(control, cache);
	kvcache_close(control);
	status = wait_for_udev();
	for (cache = all->caches; cache < end; cache++) {
		if (!cache->skipped && !cache->failed)
			cache->failed = set_access(cache);
		status |= cache->failed;
	}
	return status;
}
