/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A save is a folder. It holds SAVE_DECLARATIONS and, for each cache, a dump that is
 * named after its node. An empty file beside a dump tells that it has been loaded.
 */
#ifndef KVCTL_TOOLS_SAVE_SAVE_H
#define KVCTL_TOOLS_SAVE_SAVE_H

#define SAVE_DECLARATIONS	"caches.conf"
#define SAVE_DUMP		".dump"
#define SAVE_LOADED		".loaded"

/* Takes the one operand of save or load. Returns it with no slash at the end. */
const char *take_save_folder(const char *device, int argc, char **argv);

/* The path of @device's file with this @suffix. The caller frees it. */
char *save_file(const char *folder, const char *device, const char *suffix);

/* The name of a dump in the folder @path that has not been loaded, to free, or NULL. */
char *save_unloaded_dump(const char *path);

#endif
