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
bool close_on_disk(FILE *file);
/* Makes the name @path outlast a crash. */
bool sync_name(const char *path);

/* A private file beside @path, which takes that name once it is complete. */
struct draft {
	const char *path;
	char *name;
	FILE *file;
};

/* These return an exit status, and say what went wrong. */
int draft_open(struct draft *draft, const char *path);
/* Takes the place of any file at the path. */
int draft_replace(struct draft *draft);
/* Fails if there is a file at the path. Outlasts a crash. */
int draft_add(struct draft *draft);
/* Call it after draft_open() in any case. */
void draft_close(struct draft *draft);

#endif
