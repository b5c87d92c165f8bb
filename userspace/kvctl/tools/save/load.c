// SPDX-License-Identifier: GPL-2.0-only
/* kvctl load: sets up and fills the caches of a save. One that fails does not stop the others. */
#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "declarations.h"
#include "kvctl/cli.h"
#include "kvctl/files.h"
#include "kvctl/interrupt.h"
#include "kvctl/tools/dump/dump.h"
#include "kvctl/tools/tools.h"
#include "save.h"

#define POLICY		"maxmemory-policy"
#define EXTRA_CAP_SHARE	64	/* one part of the cap in this many */

/* A save sets who may use each cache, so refuse one that another user could have written. */
static int check_folder(const char *path)
{
	struct stat folder;

	if (stat(path, &folder))
		return fail("cannot read %s: %m", path);
	if (!S_ISDIR(folder.st_mode))
		return fail("%s is no folder: load a single dump with `kvctl restore`", path);
	if ((folder.st_uid && folder.st_uid != geteuid()) || (folder.st_mode & 0002))
		return fail("another user may have written %s: if you trust it, take it over with chown -R and chmod -R go=",
			    path);
	return EXIT_SUCCESS;
}

static bool is_loaded(const char *folder, const char *device)
{
	char *mark = save_file(folder, device, SAVE_LOADED);
	bool loaded = !access(mark, F_OK);

	free(mark);
	return loaded;
}

static int mark_loaded(const char *folder, const char *device)
{
	char *mark = save_file(folder, device, SAVE_LOADED);
	FILE *file = fopen(mark, "we");
	int status = EXIT_SUCCESS;

	if (!file || !fsync_and_close(file) || !fsync_parent(mark))
		status = fail("the keys are loaded, but %s cannot be written: %m", mark);
	free(mark);
	return status;
}

static int set_limits(struct kvcache *cache, uint64_t maxmemory, const char *policy)
{
	char *cap = format_text("%" PRIu64, maxmemory);
	const char *const settings[] = { "maxmemory", cap, POLICY, policy, NULL };
	int err = kvcache_config_set(cache, settings, NULL);

	free(cap);
	return err ? fail("cannot set maxmemory and " POLICY ": %s", kvcache_strerror(err)) : 0;
}

/*
 * Restores a dump without harming the keys that the cache holds, which are at least as
 * new as the save: they are not overwritten, and eviction is off while the dump goes in.
 *
 * The same keys take a few pages more or fewer each time, as they hash differently, so
 * the keys of a cache that was full may not quite fit. The cap is therefore raised during
 * the load, by half of the headroom that the module keeps under it. Lowering it again may
 * evict, so that is done only for a cache that starts empty.
 */
static int add_keys(struct loader *loader, struct input *dump)
{
	struct kvcache *cache = loader->cache;
	struct kvcache_stats stats;
	uint64_t cap, extra_bytes;
	char policy[32];
	ssize_t ret = kvcache_stats(cache, &stats) ?:
		      kvcache_config_get(cache, POLICY, policy, sizeof(policy));
	int status;

	if (ret < 0)
		return fail("cannot read the settings: %s", kvcache_strerror((int)ret));
	cap = stats.maxmemory;
	extra_bytes = stats.keys ? 0 : MIN(cap / EXTRA_CAP_SHARE, UINT64_MAX - cap);
	loader->keep_existing = true;
	interrupt_defer();
	status = set_limits(cache, cap + extra_bytes, "noeviction") ?: dump_restore(dump, loader);
	/* Restore the cap before the policy, so that compaction can meet it without evicting. */
	status |= set_limits(cache, cap, "noeviction");
	status |= set_limits(cache, cap, policy);
	interrupt_allow();
	return status;
}

static int load_keys(const char *folder, const struct declaration *cache)
{
	const char *device = cache->device;
	char *path = save_file(folder, device, SAVE_DUMP);
	struct input dump = { .fd = open(path, O_RDONLY | O_CLOEXEC), .name = path };
	struct loader loader = {};
	int status = dump.fd < 0 ? fail("cannot read %s: %m", path) : loader_open(&loader, device);

	if (!status) {
		loader.cap_source = cache->path;
		status = add_keys(&loader, &dump);
		status |= loader_close(&loader, "loaded");
	}
	if (dump.fd >= 0)
		close(dump.fd);
	input_release(&dump);
	free(path);
	return status ?: mark_loaded(folder, device);
}

/*
 * Marks as skipped the caches that an earlier run loaded. Loading one again would bring
 * back keys deleted since, and undo changes to its settings. Returns how many are left.
 */
static size_t skip_loaded(const char *folder, struct declarations *all)
{
	size_t left = 0;

	for (size_t i = 0; i < all->count; i++) {
		all->caches[i].skipped = is_loaded(folder, all->caches[i].device);
		if (all->caches[i].skipped)
			notice("%s has been loaded already, and is left as it is",
			       all->caches[i].device);
		else
			left++;
	}
	return left;
}

static int load_caches(const char *folder, struct declarations *all)
{
	const char *gap = "";
	int status;

	if (all->count && !skip_loaded(folder, all))
		return fail("this save has been loaded, and its keys may be stale by now: to load it again, remove %s/*%s",
			    folder, SAVE_LOADED);
	status = declarations_apply(all);
	for (const struct declaration *cache = all->caches; cache < all->caches + all->count;
	     cache++) {
		if (cache->skipped || cache->failed)
			continue;
		printf("%sdevice: %s\n", gap, cache->device);
		gap = "\n";
		status |= load_keys(folder, cache);
	}
	return status;
}

/*
 * Gives each saved cache its declaration in @declared, if there is one, and @declared the
 * saved one in exchange, to release. A mistake comes along, and keeps that cache from loading.
 */
static void prefer_declared(struct declarations *saved, struct declarations *declared)
{
	for (size_t i = 0; i < saved->count; i++) {
		struct declaration old = saved->caches[i];
		struct declaration *new = declarations_find(declared, old.device);

		if (new) {
			saved->caches[i] = *new;
			*new = old;
		} else if (declared->incomplete) {
			saved->caches[i].failed = true;
		}
	}
}

static int load_folder(const char *folder, const char *declared_path)
{
	static struct declarations all, declared;
	char *path, *left;
	int status;

	if (check_folder(folder))
		return EXIT_FAILURE;
	umask(0077);
	path = format_text("%s/" SAVE_DECLARATIONS, folder);
	status = declarations_read(&all, path);
	if (declared_path)
		status |= declarations_read(&declared, declared_path);
	prefer_declared(&all, &declared);
	status |= load_caches(folder, &all);
	left = save_unloaded_dump(folder);
	if (left && status)
		fail("the load is incomplete: mend the cause, and run this again for the caches that are left");
	else if (left || (!status && !all.count))
		status = fail("%s declares no cache for %s: add its heading", path,
			      left ?: "a dump");
	declarations_release(&declared);
	declarations_release(&all);
	free(left);
	free(path);
	return status;
}

static int load_main(const char *device, int argc, char **argv)
{
	static const struct option options[] = {
		{ "declared", required_argument, NULL, 'D' },
		{ "help", no_argument, NULL, OPTION_HELP },
		{}
	};
	const char *declared_path = NULL;

	while (next_option(argc, argv, ":", options) != -1)
		declared_path = optarg;
	return load_folder(take_save_folder(device, argc, argv), declared_path);
}

const struct tool load_tool = {
	.name = "load",
	.main = load_main,
	.summary = "set up and fill the caches of a save",
	.help = "Usage: kvctl load [--declared FILE] FOLDER\n"
		"\n"
		"Makes the caches that `kvctl save` wrote, gives them their settings, owner and\n"
		"mode, and adds their keys. A key that a cache holds already is newer, and stays.\n"
		"After a failure, run it again for the caches that are left. Needs CAP_SYS_ADMIN.\n"
		"\n"
		"  --declared FILE   set up the caches that FILE declares as it says, not as saved\n",
};
