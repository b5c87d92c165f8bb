// SPDX-License-Identifier: GPL-2.0-only
/* kvctl apply: sets up the caches that a file declares. One that fails does not stop the others. */
#include <sys/stat.h>
#include <unistd.h>

#include "declarations.h"
#include "kvctl/cli.h"
#include "kvctl/tools/tools.h"

#define HOST_DECLARATIONS "/etc/kvcache/caches.conf"

/*
 * A cache with a mistake is not created. But the default cache comes with the module, and
 * udev opens it to a group, which its section may have been meant to prevent. So close a
 * cache that exists already, unless it has keys: a slip must not cut off one that is in use.
 */
static void close_if_empty(const char *device)
{
	struct kvcache_stats stats;
	struct kvcache *cache;

	/* For another user every cache fails, with or without a mistake. */
	if (geteuid() || kvcache_open(&cache, device, O_RDONLY))
		return;
	if (kvcache_stats(cache, &stats) || stats.keys)
		notice("%s is in use, and keeps its owner and mode", device);
	else if (fchmod(kvcache_fd(cache), 0))
		fail("cannot close %s: %m", device);
	else
		notice("%s is closed to all but root: mend its section, and give it a mode there",
		       device);
	kvcache_close(cache);
}

static void warn_if_closed(const struct declaration *cache)
{
	struct stat node;

	if (cache->mode && !stat(cache->device, &node) && !(node.st_mode & 0777))
		notice("%s stays closed to all but root: give it a mode, such as 660",
		       cache->device);
}

static int apply(const char *path)
{
	static struct declarations all;
	int status = declarations_read(&all, path);

	status |= declarations_apply(&all);
	for (size_t i = 0; i < all.count; i++)
		if (all.caches[i].failed)
			close_if_empty(all.caches[i].device);
		else
			warn_if_closed(&all.caches[i]);
	/* The default cache's section may lie in the part of the host's file that is unreadable. */
	if (all.incomplete && !strcmp(path, HOST_DECLARATIONS) && !access(path, F_OK) &&
	    !declarations_find(&all, KVCACHE_DEVICE))
		close_if_empty(KVCACHE_DEVICE);
	declarations_release(&all);
	return status;
}

static int apply_main(const char *device, int argc, char **argv)
{
	const char *path;

	expect_no_options(argc, argv);
	if (device)
		usage_error("apply covers every cache that its file declares, and takes no -d");
	path = optind < argc ? argv[optind++] : HOST_DECLARATIONS;
	expect_no_operands(argc, argv);
	return apply(path);
}

const struct tool apply_tool = {
	.name = "apply",
	.main = apply_main,
	.summary = "set up the caches that a file declares",
	.help = "Usage: kvctl apply [FILE]\n"
		"\n"
		"Makes the caches that FILE declares, and gives them their settings, owner and\n"
		"mode. No key is lost, and no cache is removed. Needs CAP_SYS_ADMIN. FILE is\n"
		HOST_DECLARATIONS " by default, and looks like this:\n"
		"\n"
		"  [web]\n"
		"  group = www-data\n"
		"  mode = 660\n"
		"  maxmemory = 64mb\n",
};
