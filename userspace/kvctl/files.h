/* SPDX-License-Identifier: GPL-2.0-only */
/* Temporary files, and files that appear whole or not at all. */
#ifndef KVCTL_FILES_H
#define KVCTL_FILES_H

#include <stdbool.h>
#include <stdio.h>

/* What follows the last slash. basename() differs between C libraries, and may write to @path. */
const char *file_name(const char *path);

/* Where temporary files go: $TMPDIR, or /tmp. */
const char *temporary_folder(void);
/* Returns a private file that is already unlinked. On failure, prints why and returns NULL. */
FILE *temporary_file(void);

/* These return false, with errno set, on failure. The first always closes @file. */
bool fsync_and_close(FILE *file);
/* Syncs the folder that holds @path, so that the name survives a crash. */
bool fsync_parent(const char *path);

/* A file that is written under a temporary @name, and renamed to @path once it is complete. */
struct atomic_file {
	const char *path;
	char *name;
	FILE *file;
};

/* These return an exit status, and say what went wrong. */
int atomic_file_open(struct atomic_file *out, const char *path);
/* Renames it to its path, replacing any file there. */
int atomic_file_replace(struct atomic_file *out);
/* Renames it to its path, unless a file is there, and syncs it to survive a crash. */
int atomic_file_create(struct atomic_file *out);
/* Call this after atomic_file_open(), even a failed one. It removes an unfinished file. */
void atomic_file_close(struct atomic_file *out);

#endif
