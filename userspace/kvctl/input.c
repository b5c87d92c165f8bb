// SPDX-License-Identifier: GPL-2.0-only
/* Buffered reading of a file or pipe, which can be rewound if asked. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "files.h"
#include "input.h"

#define READ_BYTES (64 << 10)

static int source_of(const struct input *input)
{
	return input->reads_copy ? fileno(input->copy) : input->fd;
}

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
	do
		len = read(source_of(input), room, READ_BYTES);
	while (len < 0 && errno == EINTR);
	if (len < 0)
		return -errno;
	input->window.len += len;
	input->ended = !len;
	return len;
}

int input_read(struct input *input)
{
	ssize_t len = input_fill(input);
	struct slice fresh;

	if (len < 0)
		return fail("cannot read %s: %s", input->name, strerror((int)-len));
	if (!input->copy || input->reads_copy)
		return EXIT_SUCCESS;
	fresh = slice_from(buffer_slice(&input->window), input->window.len - len);
	if (fwrite(fresh.data, 1, fresh.len, input->copy) != fresh.len || fflush(input->copy))
		return fail("cannot keep a copy of %s in %s: %m: give it as a file, or set TMPDIR to another folder",
			    input->name, temporary_folder());
	return EXIT_SUCCESS;
}

int input_skip_bom(struct input *input)
{
	struct slice start = input_pending(input);

	/*
	 * Read on only while the bytes so far could start a BOM. A writer that has sent
	 * one short line may be waiting for its reply, and would never send more.
	 */
	while (!input->ended && start.len < strlen(UTF8_BOM) &&
	       !memcmp(start.data, UTF8_BOM, start.len)) {
		if (input_read(input))
			return EXIT_FAILURE;
		start = input_pending(input);
	}
	if (input_starts_with(input, UTF8_BOM))
		input_consume(input, strlen(UTF8_BOM));
	return EXIT_SUCCESS;
}

int input_refuse_utf16(const struct input *input)
{
	if (input_starts_with(input, "\xff\xfe") || input_starts_with(input, "\xfe\xff"))
		return fail("%s is UTF-16: convert it with `iconv -f UTF-16 -t UTF-8`",
			    input->name);
	return EXIT_SUCCESS;
}

int input_read_up_to(struct input *input, size_t max_bytes)
{
	while (!input->ended && input_pending(input).len <= max_bytes)
		if (input_read(input))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

int input_make_seekable(struct input *input)
{
	struct stat file;

	if (!fstat(input->fd, &file) && S_ISREG(file.st_mode)) {
		input->origin = lseek(input->fd, 0, SEEK_CUR);
		return EXIT_SUCCESS;
	}
	input->copy = temporary_file();
	return input->copy ? EXIT_SUCCESS : EXIT_FAILURE;
}

int input_rewind(struct input *input)
{
	input->reads_copy = input->copy;
	input->window.len = 0;
	input->start = 0;
	input->offset = 0;
	input->ended = false;
	if (lseek(source_of(input), input->origin, SEEK_SET) < 0)
		return fail("cannot read %s again: %m", input->name);
	return EXIT_SUCCESS;
}

void input_release(struct input *input)
{
	buffer_release(&input->window);
	if (input->copy)
		fclose(input->copy);
}
