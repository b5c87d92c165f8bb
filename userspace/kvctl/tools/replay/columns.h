/* SPDX-License-Identifier: GPL-2.0-only */
/* The layout of a trace: one key a line, or a table with a column of keys. */
#ifndef KVCTL_TOOLS_REPLAY_COLUMNS_H
#define KVCTL_TOOLS_REPLAY_COLUMNS_H

#include "kvctl/lines.h"

#define COLUMNS_MAX 64

/* From the command line: a name or a number, or NULL. A key column of "0" is the whole line. */
struct column_options {
	const char *key;
	const char *size;
};

struct layout {
	char separator;		/* 0 for one key a line */
	size_t count;		/* of columns */
	size_t key, size;	/* counting from 1; 0 for none */
	uint64_t header_line;	/* 0 for none */
	char *header;		/* its text, which the caller frees */
};

struct row {
	struct slice fields[COLUMNS_MAX];
	size_t count;
	char bytes[LINES_MAX_BYTES];
};

/* Splits @line as CSV. Returns false if its quotes are wrong, or it has too many fields. */
bool row_split(struct row *row, struct slice line, char separator);

/*
 * Works out @layout from the first lines of @lines, and leaves them unread. Returns an
 * exit status, and prints what it assumes or cannot tell.
 */
int layout_find(struct layout *layout, struct lines *lines, struct column_options options);

#endif
