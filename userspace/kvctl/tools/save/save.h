/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layout of a save, which `kvctl save` and `kvctl load` share.
 *
 * A save is a folder. It holds SAVE_DECLARATIONS and, for each cache, a dump that is
 * named after its node. An empty SAVE_LOADED file beside a dump marks it as loaded.
 */
#ifndef KVCTL_TOOLS_SAVE_SAVE_H
#define KVCTL_TOOLS_SAVE_SAVE_H

#define SAVE_DECLARATIONS	"caches.conf"
#define SAVE_DUMP		".dump"
#define SAVE_LOADED		".loaded"

/* Takes the one operand of save or load, after their options. It has no slash at the end. */
const char *take_save_folder(const char *device, int argc, char **argv);

/* The path of @device's file with this @suffix. The caller frees it. */
char *save_file(const char *folder, const char *device, const char *suffix);

/* Returns the name of a dump in @path that has not been loaded, or NULL. The caller frees it. */
char *save_unloaded_dump(const char *path);

#endif
