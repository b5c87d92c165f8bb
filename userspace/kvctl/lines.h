/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a text file line by line, whatever its line ends, with or without a byte order mark. */
#ifndef KVCTL_LINES_H
#define KVCTL_LINES_H

#include "input.h"

#define LINES_MAX_BYTES (16 << 10)

/* Set @input's descriptor and name, and leave the rest zero. */
struct lines {
	struct input input;
	uint64_t number;	/* of the last line read */
	bool after_cr;
};

enum line_result { LINE_ERROR, LINE_EOF, LINE_OK };

/*
 * Sets @line to the next line that is not blank, without its line end or a byte order
 * mark. It is valid until the next call. Prints the cause before it returns LINE_ERROR.
 */
enum line_result lines_next(struct lines *lines, struct slice *line);

/* As input_rewind(). */
int lines_rewind(struct lines *lines);

/*
 * As fail(), prefixed with a file's name and a line number. lines_fail() names the last
 * line read.
 */
__attribute__((format(printf, 3, 4)))
int fail_in_file(const char *name, uint64_t line, const char *format, ...);
__attribute__((format(printf, 2, 3)))
int lines_fail(const struct lines *lines, const char *format, ...);

#endif
