/* SPDX-License-Identifier: GPL-2.0-only */
/* The subcommands that are kvctl's own, and not Redis's. */
#ifndef KVCTL_TOOLS_TOOLS_H
#define KVCTL_TOOLS_TOOLS_H

#include "resp/buffer.h"

struct tool {
	const char *name;
	/* @device is NULL without -d; argv[0] is @name. Returns an exit status. */
	int (*main)(const char *device, int argc, char **argv);
	const char *help;	/* NULL if it prints its own */
	const char *summary;
};

/* In lower case only, which leaves WATCH, DUMP and RESTORE to Redis. */
const struct tool *tool_find(struct slice name);
void print_tools(void);

extern const struct tool create_tool, destroy_tool, dump_tool, import_tool, list_tool,
	load_tool, memo_tool, restore_tool, save_tool, stats_tool, top_tool, watch_tool;

#endif
