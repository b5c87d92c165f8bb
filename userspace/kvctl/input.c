// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <unistd.h>

#include "input.h"

#define READ_BYTES	(64 << 10)
#define UTF8_BOM	"\xef\xbb\xbf"

ssize_t input_fill(struct input *input)
{
	ssize_t len;
	void *room;

	if (input->ended)
		return 0;
	if (input->start)
		buffer_consume(&input->window, input->start);
	input->start = 0;
	room = buffer_reserve(&input->window, READ_BYTES);
	if (!room)
		return -ENOMEM;
	len = TEMP_FAILURE_RETRY(read(input->fd, room, READ_BYTES));
	if (len < 0)
		return -errno;
	input->window.len += len;
	input->ended = !len;
	return len;
}

int input_skip_bom(struct input *input)
{
	struct slice start = input_unused(input);

	/* Wait no longer than it takes to tell: the writer may want an answer first. */
	while (start.len < strlen(UTF8_BOM) && !memcmp(start.data, UTF8_BOM, start.len)) {
		ssize_t len = input_fill(input);

		if (len <= 0)
			return (int)len;
		start = input_unused(input);
	}
	if (input_starts_with(input, UTF8_BOM))
		input_use(input, strlen(UTF8_BOM));
	return 0;
}
