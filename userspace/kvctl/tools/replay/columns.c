// SPDX-License-Identifier: GPL-2.0-only
/*
 * Working out the layout of a trace from its first lines.
 *
 * A key may hold commas, so one line cannot tell a table from a list of keys. A table is
 * known by a header that names its key column, or else by the same number of fields in
 * most of the first lines. If nothing then shows which column holds the keys, the user
 * must say: a wrong guess would give a hit ratio that looks real.
 */
#include <ctype.h>

#include "columns.h"
#include "kvctl/cli.h"
#include "kvctl/quote.h"
#include "resp/number.h"

#define SAMPLE_BYTES	(64 << 10)
#define SAMPLE_LINES	50
#define TITLE_LINES_MAX	8	/* above a header */
#define SEPARATORS	",;\t| "

static const char *const key_titles[] = {
	"key", "cachekey", "objid", "objectid", "id", NULL
};

static const char *const size_titles[] = {
	"valuesize", "size", "sizebytes", "objsize", "objectsize", "bytes", NULL
};

struct sample {
	struct slice lines[SAMPLE_LINES];
	uint64_t numbers[SAMPLE_LINES];
	size_t count;
};

/* Moves @rest to the separator after the field, or to the end. Returns false at bad quotes. */
static bool parse_field(struct slice *rest, char separator, char *out, struct slice *field)
{
	bool in_quotes = false, was_quoted = false;
	size_t len = 0;

	for (; rest->len && (in_quotes || *rest->data != separator); *rest = slice_from(*rest, 1)) {
		char byte = *rest->data;

		if (in_quotes && slice_starts_with(*rest, "\"\"")) {
			*rest = slice_from(*rest, 1);
			out[len++] = byte;
		} else if (byte == '"' && (in_quotes || (!len && !was_quoted))) {
			in_quotes = !in_quotes;
			was_quoted = true;
		} else if (in_quotes || !isspace((unsigned char)byte) || (len && !was_quoted)) {
			out[len++] = byte;
		}
	}
	*field = (struct slice){ out, len };
	if (!was_quoted)
		*field = slice_trim(*field);
	return !in_quotes;
}

bool row_split(struct row *row, struct slice line, char separator)
{
	char *out = row->bytes;

	for (row->count = 0; row->count < COLUMNS_MAX; line = slice_from(line, 1)) {
		struct slice *field = &row->fields[row->count++];

		/* Spaces line columns up, so a run of them is one separator. */
		if (separator == ' ')
			line = slice_trim(line);
		if (!parse_field(&line, separator, out, field))
			return false;
		out += field->len;
		if (!line.len)
			return true;
	}
	return false;
}

/* Compares letters and digits alone, so that "Value size" is "value_size". */
static bool title_matches(struct slice field, const char *title)
{
	for (;; field = slice_from(field, 1), title++) {
		while (field.len && !isalnum((unsigned char)*field.data))
			field = slice_from(field, 1);
		while (*title && !isalnum((unsigned char)*title))
			title++;
		if (!field.len || !*title)
			return !field.len && !*title;
		if (tolower((unsigned char)*field.data) != tolower((unsigned char)*title))
			return false;
	}
}

/* A number, or a time such as 2024-01-01T10:00:00Z. */
static bool is_numeric(struct slice field)
{
	for (size_t i = 0; i < field.len; i++)
		if (!isdigit((unsigned char)field.data[i]) &&
		    (!i || !strchr(".:-+/ TZ", field.data[i])))
			return false;
	return field.len;
}

static bool has_numeric_field(struct slice line, char separator)
{
	struct row row;

	if (!row_split(&row, line, separator))
		return false;
	for (size_t i = 0; i < row.count; i++)
		if (is_numeric(row.fields[i]))
			return true;
	return false;
}

/* Returns the column that @option gives as a number, or 0. */
static size_t column_by_number(const char *option)
{
	uint64_t number;

	return option && slice_to_uint(slice_of(option), &number) ? number : 0;
}

/*
 * Returns the column, from 1, whose title is @option, or 0. If @option is no title, it
 * looks for each of @usual in turn.
 */
static size_t column_by_title(const struct row *row, const char *option, const char *const *usual)
{
	const char *const given[] = { option, NULL };

	for (usual = option && !column_by_number(option) ? given : usual; *usual; usual++)
		for (size_t i = 0; i < row->count; i++)
			if (title_matches(row->fields[i], *usual))
				return i + 1;
	return 0;
}

/* Whether most of the sample, from line @first on, has @count fields. */
static bool is_table(const struct sample *sample, size_t first, char separator, size_t count)
{
	size_t alike = 0;
	struct row row;

	for (size_t i = first; i < sample->count; i++)
		alike += row_split(&row, sample->lines[i], separator) && row.count == count;
	return count > 1 && 2 * alike > sample->count - first;
}

static bool try_header(struct layout *layout, const struct sample *sample, size_t index,
		       char separator, struct column_options options)
{
	struct row row;
	size_t key;

	if (!row_split(&row, sample->lines[index], separator) ||
	    !is_table(sample, index, separator, row.count))
		return false;
	/* A key such as "id,7" is no header. */
	if (has_numeric_field(sample->lines[index], separator))
		return false;
	key = column_by_title(&row, options.key, key_titles);
	/*
	 * If no title is a known one, take the line for a header only if the user gave
	 * --key-column, it is the first line, and the line below it has numbers.
	 */
	if (!key && !column_by_title(&row, options.size, size_titles) &&
	    (!options.key || index || sample->count < 2 ||
	     !has_numeric_field(sample->lines[1], separator)))
		return false;
	*layout = (struct layout){
		.separator = separator,
		.count = row.count,
		.key = key,
		.size = column_by_title(&row, options.size, size_titles),
		.header_line = sample->numbers[index],
		.header = format_text("%.*s", (int)sample->lines[index].len,
				      sample->lines[index].data),
	};
	return true;
}

/*
 * Tries to read the sample as a table with no header. Keys often hold spaces, so a space
 * counts as a separator only with --key-column, or if the first field is a number or a
 * time.
 */
static bool try_bare_table(struct layout *layout, const struct sample *sample, char separator,
			   struct column_options options)
{
	struct row row;

	if (!row_split(&row, slice_trim(sample->lines[sample->count / 2]), separator) ||
	    !is_table(sample, 0, separator, row.count) ||
	    (separator == ' ' && !options.key && !is_numeric(row.fields[0])))
		return false;
	*layout = (struct layout){ .separator = separator, .count = row.count };
	return true;
}

static void guess_layout(struct layout *layout, const struct sample *sample,
			 struct column_options options)
{
	for (size_t i = 0; i < sample->count && i <= TITLE_LINES_MAX; i++)
		for (const char *separator = SEPARATORS; *separator; separator++)
			if (try_header(layout, sample, i, *separator, options))
				return;
	for (const char *separator = SEPARATORS; sample->count && *separator; separator++)
		if (try_bare_table(layout, sample, *separator, options))
			return;
}

/* Whether the rows are a number, anything and a number, as in most published traces. */
static bool is_time_key_size(const struct layout *layout, const struct sample *sample)
{
	struct row row;

	for (size_t i = 0; i < sample->count; i++)
		if (!row_split(&row, sample->lines[i], layout->separator) || row.count != 3 ||
		    !is_numeric(row.fields[0]) || !is_numeric(row.fields[2]))
			return false;
	return true;
}

static bool has_spaced_words(const struct sample *sample)
{
	size_t spaced = 0;
	struct row row;

	for (size_t i = 0; i < sample->count; i++)
		spaced += !row_split(&row, sample->lines[i], ' ') || row.count > 1;
	return 2 * spaced > sample->count;
}

/*
 * Reads the first lines through a copy of @lines, so that they stay unread in the
 * original. The sample points into the buffer that the two share.
 */
static int take_sample(struct sample *sample, struct lines *lines)
{
	enum line_result got = LINE_OK;
	struct lines start;

	while (!lines->input.ended && input_pending(&lines->input).len < SAMPLE_BYTES)
		if (input_read(&lines->input))
			return EXIT_FAILURE;
	start = *lines;
	start.input.ended = true;
	while (sample->count < SAMPLE_LINES &&
	       (got = lines_next(&start, &sample->lines[sample->count])) == LINE_OK)
		sample->numbers[sample->count++] = start.number;
	/* The buffer may end in the middle of the last line, so drop that one. */
	sample->count -= got == LINE_EOF && !lines->input.ended && sample->count;
	return got == LINE_ERROR ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int choose_column(const struct layout *layout, const char *name, size_t *column,
			 const char *option, const char *value)
{
	*column = column_by_number(value) ?: *column;
	if (value && (!*column || *column > layout->count))
		return fail("%s has no column '%s': give %s a title from its header, or a number from 1",
			    name, value, option);
	return EXIT_SUCCESS;
}

int layout_find(struct layout *layout, struct lines *lines, struct column_options options)
{
	const char *name = lines->input.name;
	struct sample sample = {};

	*layout = (struct layout){};
	if (options.key && !strcmp(options.key, "0"))
		return choose_column(layout, name, &layout->size, "--size-column", options.size);
	if (take_sample(&sample, lines))
		return EXIT_FAILURE;
	guess_layout(layout, &sample, options);
	if (layout->separator && !options.key && !options.size && !layout->header_line &&
	    is_time_key_size(layout, &sample)) {
		notice("%s has no header, so its columns are taken as time, key and size: if they are not, give --key-column and --size-column",
		       name);
		layout->key = 2;
		layout->size = 3;
	}
	if (choose_column(layout, name, &layout->key, "--key-column", options.key) ||
	    choose_column(layout, name, &layout->size, "--size-column", options.size))
		return EXIT_FAILURE;
	if (!layout->separator && has_spaced_words(&sample))
		notice("%s: each whole line is taken as a key, spaces and all: if it is a table, give --key-column",
		       name);
	if (layout->separator && !layout->key)
		return fail("%s has %zu columns, as in %s, and none is titled key: give --key-column a number or a title, or 0 if each whole line is a key",
			    name, layout->count, quoted(sample.lines[0]).text);
	return EXIT_SUCCESS;
}
