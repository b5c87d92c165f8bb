/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a stream through a window that holds only what is not yet used. */
#ifndef KVCTL_INPUT_H
#define KVCTL_INPUT_H

#include <sys/types.h>

#include "commands/buffer.h"

/* Set @fd, and leave the rest zero. */
struct input {
	int fd;
	struct buffer window;
	size_t start;		/* of the unused bytes in @window */
	uint64_t offset;	/* of the same in the stream */
	bool ended;
};

/*
 * Waits for more bytes. Slices of the input are void afterwards. Returns how
 * many came, 0 at the end, or a negative errno value.
 */
ssize_t input_fill(struct input *input);
/* At the start of a text, skips UTF-8's byte order mark. Returns 0 or -errno. */
int input_skip_bom(struct input *input);

static inline struct slice input_unused(const struct input *input)
{
	if (!input->window.data)
		return slice_of("");
	return (struct slice){ input->window.data + input->start,
			       input->window.len - input->start };
}

static inline void input_use(struct input *input, size_t len)
{
	input->start += len;
	input->offset += len;
}

static inline bool starts_with(struct slice text, const char *start)
{
	return text.len >= strlen(start) && !memcmp(text.data, start, strlen(start));
}

static inline bool input_starts_with(const struct input *input, const char *start)
{
	return starts_with(input_unused(input), start);
}

static inline void input_release(struct input *input)
{
	buffer_release(&input->window);
}

#endif
