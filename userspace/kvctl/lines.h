/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of a text file, however it was saved. */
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
 * Gives the next line that is not blank, without its end or a byte order mark. It lasts
 * until the next call. Says why before it returns LINE_ERROR.
 */
enum line_result lines_next(struct lines *lines, struct slice *line);

/* As input_rewind(). */
int lines_rewind(struct lines *lines);

/* As fail(), with the file's name and the number of a line, or of the last one, in front. */
__attribute__((format(printf, 3, 4)))
int fail_in_file(const char *name, uint64_t line, const char *format, ...);
__attribute__((format(printf, 2, 3)))
int lines_fail(const struct lines *lines, const char *format, ...);

#endif
