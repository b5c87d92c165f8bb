// SPDX-License-Identifier: GPL-2.0-only
/* Reading a text file line by line, and reporting errors by line number. */
#include <inttypes.h>

#include "cli.h"
#include "lines.h"

__attribute__((format(printf, 3, 0)))
static void report(const char *name, uint64_t line, const char *format, va_list args)
{
	char cause[512];

	vsnprintf(cause, sizeof(cause), format, args);
	fail("%s: line %" PRIu64 " %s", name, line, cause);
}

int fail_in_file(const char *name, uint64_t line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(name, line, format, args);
	va_end(args);
	return EXIT_FAILURE;
}

int lines_fail(const struct lines *lines, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(lines->input.name, lines->number, format, args);
	va_end(args);
	return EXIT_FAILURE;
}

static size_t line_length(struct slice text)
{
	size_t len = 0;

	while (len < text.len && text.data[len] != '\n' && text.data[len] != '\r')
		len++;
	return len;
}

/* A line ends with LF, CR or CRLF. One that is too long is returned cut, for check_line(). */
static enum line_result read_line(struct lines *lines, struct slice *line)
{
	struct input *input = &lines->input;
	struct slice text = input_pending(input);
	size_t len = line_length(text);
	bool ended;

	while (len == text.len && len <= LINES_MAX_BYTES && !input->ended) {
		if (input_read(input))
			return LINE_ERROR;
		text = input_pending(input);
		len = line_length(text);
	}
	if (!text.len)
		return LINE_EOF;
	ended = len < text.len;
	lines->number += !lines->after_cr || text.data[0] != '\n';
	lines->after_cr = ended && text.data[len] == '\r';
	input_consume(input, len + ended);
	*line = (struct slice){ text.data, len };
	return LINE_OK;
}

static int check_line(const struct lines *lines, struct slice line)
{
	if (memchr(line.data, '\0', line.len))
		return lines_fail(lines, "holds a NUL byte: decompress the file, or convert it to UTF-8");
	if (line.len > LINES_MAX_BYTES)
		return lines_fail(lines, "is longer than %d bytes: check that this is the right file",
				  LINES_MAX_BYTES);
	return EXIT_SUCCESS;
}

enum line_result lines_next(struct lines *lines, struct slice *line)
{
	do {
		enum line_result got = read_line(lines, line);

		if (got != LINE_OK)
			return got;
		if (check_line(lines, *line))
			return LINE_ERROR;
		/* Check every line: files that were concatenated have a BOM in the middle too. */
		*line = slice_skip_bom(*line);
	} while (!slice_trim(*line).len);
	return LINE_OK;
}

int lines_rewind(struct lines *lines)
{
	lines->number = 0;
	lines->after_cr = false;
	return input_rewind(&lines->input);
}
