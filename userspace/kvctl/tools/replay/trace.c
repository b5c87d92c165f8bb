// SPDX-License-Identifier: GPL-2.0-only
/* Parsing the requests of a trace, and playing them into a cache. */
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "kvctl/cli.h"
#include "kvctl/interrupt.h"
#include "kvctl/progress.h"
#include "kvctl/tools/copies.h"
#include "kvctl/quote.h"
#include "trace.h"

#define FILLER 'x'

struct access {
	struct slice key;	/* empty for a line that is no request */
	uint64_t size;
};

static bool is_blank(const struct row *row)
{
	for (size_t i = 0; i < row->count; i++)
		if (row->fields[i].len)
			return false;
	return true;
}

/*
 * Parses a whole number of bytes. Spreadsheets may write 350 as "350.0" or "3.5E+02", so
 * those are taken. Three decimals are refused, since "1.000" is a thousand in some
 * locales.
 */
static bool parse_size_field(struct slice field, uint64_t *size)
{
	char text[32], *end;
	const char *point;
	double number;

	snprintf(text, sizeof(text), "%.*s", (int)field.len, field.data);
	number = strtod(text, &end);
	point = strchr(text, '.');
	if (!field.len || end != text + field.len || (point && strlen(point) == strlen(".000")) ||
	    !(number >= 0 && number <= KVCACHE_VALUE_MAX))
		return false;
	*size = (uint64_t)number;
	return (double)*size == number;
}

static int parse_row(struct trace *trace, struct slice line, struct access *access)
{
	const struct layout *layout = &trace->layout;
	const struct lines *lines = &trace->lines;
	struct row *row = &trace->row;
	struct slice size;

	/* Skip the lines up to the header, and its repeats in files that were concatenated. */
	if (lines->number < layout->header_line ||
	    (layout->header && slice_equal(line, slice_of(layout->header))))
		return EXIT_SUCCESS;
	if (!row_split(row, line, layout->separator))
		return lines_fail(lines, "has a quote that is not closed, or over %d fields",
				  COLUMNS_MAX);
	if (is_blank(row))
		return EXIT_SUCCESS;
	if (row->count != layout->count)
		return lines_fail(lines, "has %zu fields, where the table has %zu: put a key that holds the separator in double quotes",
				  row->count, layout->count);
	access->key = row->fields[layout->key - 1];
	if (!access->key.len)
		return lines_fail(lines, "has no key in column %zu", layout->key);
	if (!layout->size)
		return EXIT_SUCCESS;
	size = row->fields[layout->size - 1];
	if (!parse_size_field(size, &access->size))
		return lines_fail(lines, "gives the size %s: write whole bytes, up to %d, or give --value-size",
				  quoted(size).text, KVCACHE_VALUE_MAX);
	return EXIT_SUCCESS;
}

static enum line_result next_access(struct trace *trace, struct access *access)
{
	do {
		struct slice line;
		enum line_result got = lines_next(&trace->lines, &line);

		if (got != LINE_OK)
			return got;
		*access = (struct access){ .size = trace->value_size };
		if (!trace->layout.separator)
			access->key = slice_trim(line);
		else if (parse_row(trace, line, access))
			return LINE_ERROR;
	} while (!access->key.len);
	if (access->key.len <= KVCACHE_KEY_MAX)
		return LINE_OK;
	lines_fail(&trace->lines, "is longer than a key's %d bytes: a trace has one key a line",
		   KVCACHE_KEY_MAX);
	return LINE_ERROR;
}

static int check(struct trace *trace)
{
	struct access access;
	enum line_result got;

	while ((got = next_access(trace, &access)) == LINE_OK) {
		trace->largest_size = MAX(trace->largest_size, access.size);
		progress_show("reading", ++trace->requests, 0, "requests");
	}
	progress_clear();
	if (got == LINE_EOF && !trace->requests)
		return fail("%s holds no keys: a trace has one key a line",
			    trace->lines.input.name);
	return got == LINE_EOF ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void report_layout(const struct trace *trace, const struct trace_options *options)
{
	const struct layout *layout = &trace->layout;
	const char *name = trace->lines.input.name;

	if (layout->size)
		notice("%s: each row is played as a read of the key in column %zu, with the size in column %zu",
		       name, layout->key, layout->size);
	else if (layout->key)
		notice("%s: each row is played as a read of the key in column %zu", name,
		       layout->key);
	if (!layout->size && options->value_size < 0)
		notice("%s gives no sizes, so each value is taken as %d bytes: give --value-size or --size-column",
		       name, DEFAULT_VALUE_SIZE);
}

int trace_open(struct trace *trace, const struct trace_options *options)
{
	bool from_stdin = !strcmp(options->path, "-");
	struct input *input = &trace->lines.input;

	*trace = (struct trace){
		.value_size = options->value_size < 0 ? DEFAULT_VALUE_SIZE : options->value_size,
		.copies_bytes = options->copies_bytes,
	};
	input->name = from_stdin ? "stdin" : options->path;
	input->fd = from_stdin ? dup(STDIN_FILENO) : open(options->path, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0)
		return fail("%s: %m", input->name);
	if (input_make_seekable(input) ||
	    layout_find(&trace->layout, &trace->lines, options->columns))
		return EXIT_FAILURE;
	if (options->value_size >= 0)
		trace->layout.size = 0;
	if (check(trace))
		return EXIT_FAILURE;
	report_layout(trace, options);
	return EXIT_SUCCESS;
}

void trace_close(struct trace *trace)
{
	if (trace->lines.input.fd >= 0)
		close(trace->lines.input.fd);
	input_release(&trace->lines.input);
	free(trace->layout.header);
}

/*
 * Plays one request: a GET, and a SET after a miss. If the stored value is longer than
 * the buffer, or is a collection, the kernel does not count the GET as an access, so a TOUCH
 * follows it.
 */
static int request(struct kvcache *cache, struct slice key, struct slice value, char *room,
		   struct outcome *outcome)
{
	ssize_t len = kvcache_get(cache, key.data, key.len, room, value.len);
	int err;

	outcome->requests++;
	outcome->hits += len >= 0 || len == -EPROTOTYPE;
	if (len > (ssize_t)value.len || len == -EPROTOTYPE) {
		struct kvcache_op touch = { .opcode = KVCACHE_OP_STAT, .flags = KVCACHE_F_TOUCH,
					    .key = kvcache_ptr(key.data), .key_len = key.len };
		struct kvcache_result result;

		len = kvcache_batch(cache, &touch, &result, 1, 0, NULL, 0, NULL);
	}
	if (len != -ENOENT)
		return len < 0 ? (int)len : 0;
	err = kvcache_set(cache, key.data, key.len, value.data, value.len, 0);
	outcome->refused += err == -ENOSPC;
	return err == -ENOSPC ? 0 : err;
}

int trace_play(struct trace *trace, struct kvcache *cache, const char *label,
	       struct outcome *outcome)
{
	size_t size = trace->largest_size;
	enum line_result got = LINE_ERROR;
	struct access access;
	char *memory;
	int err = 0;

	*outcome = (struct outcome){};
	if (lines_rewind(&trace->lines) || copies_keep(cache, trace->copies_bytes))
		return EXIT_FAILURE;
	memory = malloc(2 * size + 1);
	if (!memory)
		return fail("out of memory: choose a smaller --value-size");
	memset(memory, FILLER, size);
	while (!err && !interrupted() && (got = next_access(trace, &access)) == LINE_OK) {
		/* The file may have changed since it was checked. */
		err = request(cache, access.key, (struct slice){ memory, MIN(access.size, size) },
			      memory + size, outcome);
		progress_show(label, outcome->requests, trace->requests, "requests");
	}
	free(memory);
	progress_clear();
	err = err ?: kvcache_stats(cache, &outcome->stats);
	if (err)
		return lines_fail(&trace->lines, "cannot be played: %s", kvcache_strerror(err));
	return got == LINE_EOF ? EXIT_SUCCESS : EXIT_FAILURE;
}
