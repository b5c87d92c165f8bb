/* SPDX-License-Identifier: GPL-2.0-only */
/* Buffered reading of a file or pipe. The buffer holds only what is not yet consumed. */
#ifndef KVCTL_INPUT_H
#define KVCTL_INPUT_H

#include <stdio.h>
#include <sys/types.h>

#include "resp/buffer.h"

/* Set @fd and, for the functions that report errors, @name. Leave the rest zero. */
struct input {
	int fd;
	const char *name;
	struct buffer window;
	size_t start;		/* of the pending bytes in @window */
	uint64_t offset;	/* of those bytes in the stream */
	bool ended;
	off_t origin;		/* where input_rewind() goes */
	FILE *copy;		/* of a stream that cannot be rewound */
	bool reads_copy;
};

/*
 * Reads more bytes, which invalidates earlier slices of the input. Returns how many it
 * read, 0 at the end, or a negative errno value.
 */
ssize_t input_fill(struct input *input);

/* These return an exit status, and print what went wrong. input_read() wraps input_fill(). */
int input_read(struct input *input);
/* At the start of a text, skips UTF-8's byte order mark. */
int input_skip_bom(struct input *input);
/* Call this after that. It fails if the text starts with one of UTF-16's marks. */
int input_refuse_utf16(const struct input *input);
/* Reads to the end, or until more than @max_bytes are pending. */
int input_read_up_to(struct input *input, size_t max_bytes);
/* Call this before the first read to allow input_rewind(). A pipe is copied to a temporary file. */
int input_make_seekable(struct input *input);
/* After the end, goes back to the start. */
int input_rewind(struct input *input);

/* Frees the buffer and the copy, but leaves @fd open. */
void input_release(struct input *input);

/* The bytes that have been read and not yet consumed. */
static inline struct slice input_pending(const struct input *input)
{
	if (!input->window.data)
		return slice_of("");
	return (struct slice){ input->window.data + input->start,
			       input->window.len - input->start };
}

static inline void input_consume(struct input *input, size_t len)
{
	input->start += len;
	input->offset += len;
}

static inline bool input_starts_with(const struct input *input, const char *start)
{
	return slice_starts_with(input_pending(input), start);
}

#endif
