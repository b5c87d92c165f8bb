/* SPDX-License-Identifier: GPL-2.0-only */
/* Temporary files, and files that appear whole or not at all. */
#ifndef KVCTL_FILES_H
#define KVCTL_FILES_H

#include <stdbool.h>
#include <stdio.h>

/* Where temporary files go: $TMPDIR, or /tmp. */
const char *temporary_folder(void);
/* A private file with no name. Says why before it returns NULL. */
FILE *temporary_file(void);

/* These return false, with errno set, on failure. The first always closes @file. */
bool fsync_and_close(FILE *file);
/* Makes the name @path outlast a crash. */
bool fsync_parent(const char *path);

/* A private file beside @path, which takes that name once it is complete. */
struct atomic_file {
	const char *path;
	char *name;
	FILE *file;
};

/* These return an exit status, and say what went wrong. */
int atomic_file_open(struct atomic_file *out, const char *path);
/* Takes the place of any file at the path. */
int atomic_file_replace(struct atomic_file *out);
/* Fails if there is a file at the path. Outlasts a crash. */
int atomic_file_create(struct atomic_file *out);
/* Call it after atomic_file_open() in any case. */
void atomic_file_close(struct atomic_file *out);

#endif
