// SPDX-License-Identifier: GPL-2.0-only
/* Parsing RESP requests and replies. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "number.h"
#include "parser.h"

/* Limits for a client that has not authenticated: enough for HELLO with AUTH and SETNAME. */
#define UNAUTHENTICATED_ARGS_MAX	10
#define UNAUTHENTICATED_BULK_MAX	(16 << 10)

#define LINE_END_BYTES	2
#define SHORT_DIGITS	9

int args_push(struct args *args, struct slice arg)
{
	if (args->argc == args->size) {
		size_t size = args->size ? 2 * args->size : 16;
		struct slice *argv = reallocarray(args->argv, size, sizeof(*argv));

		if (!argv)
			return -ENOMEM;
		args->argv = argv;
		args->size = size;
	}
	args->argv[args->argc++] = arg;
	return 0;
}

void args_release(struct args *args)
{
	free(args->argv);
	*args = (struct args){ 0 };
}

static bool is_line_end(const char *at)
{
	return at[0] == '\r' && at[1] == '\n';
}

/*
 * Sets @text to what lies between the type byte at @line and the CRLF. Returns the line's
 * length, 0 if it is unfinished, -EMSGSIZE past @max bytes, or -EPROTO.
 */
static ssize_t parse_line(const char *line, size_t len, size_t max, struct slice *text)
{
	const char *end = memchr(line, '\r', len > max ? max : len);

	if (!end)
		return len > max ? -EMSGSIZE : 0;
	if (end + 1 == line + len)
		return 0;
	if (end == line || !is_line_end(end))
		return -EPROTO;
	*text = (struct slice){ line + 1, end - line - 1 };
	return end - line + LINE_END_BYTES;
}

static ssize_t parse_number_slow(const char *line, size_t len, int64_t *number)
{
	struct slice text;
	ssize_t used = parse_line(line, len, RESP_LINE_MAX, &text);

	return used <= 0 || slice_to_int(text, number) ? used : -EPROTO;
}

/*
 * As parse_line(), for a line that holds a number, such as "$5". Nearly all are short and
 * positive, and are read here in one pass. The rest go to parse_number_slow().
 */
static inline ssize_t parse_number_line(const char *line, size_t len, int64_t *number)
{
	int64_t sum = 0;
	size_t at = 1;

	if (len < 1 + SHORT_DIGITS + LINE_END_BYTES || line[1] == '0')
		return parse_number_slow(line, len, number);
	while (at <= SHORT_DIGITS && line[at] >= '0' && line[at] <= '9')
		sum = sum * 10 + (line[at++] - '0');
	if (!sum || !is_line_end(line + at))
		return parse_number_slow(line, len, number);
	*number = sum;
	return (ssize_t)at + LINE_END_BYTES;
}

static ssize_t refuse_type(struct resp_parser *parser, char expected, char found)
{
	snprintf(parser->error, sizeof(parser->error), "expected '%c', got '%c'", expected,
		 found >= ' ' && found <= '~' ? found : ' ');
	return -EPROTO;
}

/* Returns the length of the array's first line, 0 or -EPROTO. */
static ssize_t parse_count(struct resp_parser *parser, struct slice input, size_t *argc)
{
	int64_t count = 0;
	ssize_t used;

	if (!input.len)
		return 0;
	if (input.data[0] != RESP_ARRAY)
		return refuse_type(parser, RESP_ARRAY, input.data[0]);
	used = parse_number_line(input.data, input.len, &count);
	if (used == -EMSGSIZE)
		return resp_fail(parser, "too big mbulk count string");
	if (used < 0 || count > RESP_ARGS_MAX)
		return resp_fail(parser, "invalid multibulk length");
	if (parser->unauthenticated && count > UNAUTHENTICATED_ARGS_MAX)
		return resp_fail(parser, "unauthenticated multibulk length");
	*argc = count < 0 ? 0 : count;
	return used;
}

/* Returns the offset after the argument at offset @at, 0 or -EPROTO. */
static inline ssize_t parse_argument(struct resp_parser *parser, struct slice input, size_t at,
				     struct slice *arg)
{
	int64_t len = 0;
	ssize_t used;
	size_t end;

	if (at == input.len)
		return 0;
	if (input.data[at] != RESP_BULK)
		return refuse_type(parser, RESP_BULK, input.data[at]);
	used = parse_number_line(input.data + at, input.len - at, &len);
	if (!used)
		return 0;
	if (used == -EMSGSIZE)
		return resp_fail(parser, "too big bulk count string");
	if (used < 0 || len < 0 || len > RESP_BULK_MAX)
		return resp_fail(parser, "invalid bulk length");
	if (parser->unauthenticated && len > UNAUTHENTICATED_BULK_MAX)
		return resp_fail(parser, "unauthenticated bulk length");

	end = at + used + len + LINE_END_BYTES;
	if (end > RESP_REQUEST_MAX)
		return resp_fail(parser, "too big request");
	if (end > input.len)
		return 0;
	if (!is_line_end(input.data + end - LINE_END_BYTES))
		return resp_fail(parser, "expected CRLF after a bulk string");
	*arg = (struct slice){ input.data + at + used, len };
	return (ssize_t)end;
}

/* Parses @missing arguments from offset @at, into @args unless that is NULL. */
static ssize_t parse_arguments(struct resp_parser *parser, struct slice input, size_t at,
			       size_t missing, struct args *args)
{
	for (; missing; missing--) {
		struct slice arg = { 0 };
		ssize_t end = parse_argument(parser, input, at, &arg);

		if (end <= 0) {
			parser->checked_bytes = end ? 0 : at;
			parser->missing_args = end ? 0 : missing;
			return end;
		}
		if (args && args_push(args, arg))
			return -ENOMEM;
		at = end;
	}
	parser->checked_bytes = 0;
	parser->missing_args = 0;
	return (ssize_t)at;
}

/*
 * A request may arrive in many pieces. To parse it from its start each time would take
 * quadratic time, and slices from an earlier call would dangle once the input moves. So
 * each call only validates the new arguments, and @args is filled when the last one is
 * there.
 */
ssize_t resp_parse_request(struct resp_parser *parser, struct slice input, struct args *args)
{
	size_t old_argc = args->argc, argc = 0;
	ssize_t used;

	if (parser->missing_args) {
		used = parse_arguments(parser, input, parser->checked_bytes, parser->missing_args,
				       NULL);
		if (used <= 0)
			return used;
	}
	used = parse_count(parser, input, &argc);
	if (used > 0)
		used = parse_arguments(parser, input, used, argc, args);
	if (used <= 0)
		args->argc = old_argc;
	return used;
}

static ssize_t parse_bulk_body(struct slice input, size_t at, struct resp_item *item)
{
	if ((uint64_t)item->number + LINE_END_BYTES > input.len - at)
		return 0;
	item->text = (struct slice){ input.data + at, item->number };
	at += item->text.len;
	return is_line_end(input.data + at) ? (ssize_t)at + LINE_END_BYTES : -EPROTO;
}

static ssize_t parse_sized_item(struct slice input, struct resp_item *item)
{
	ssize_t used = parse_number_line(input.data, input.len, &item->number);

	if (used <= 0)
		return used;
	if (item->number < -1)
		return -EPROTO;
	if (item->number == -1)
		*item = (struct resp_item){ .type = RESP_NULL };
	if (item->type == RESP_BULK || item->type == RESP_VERBATIM)
		return parse_bulk_body(input, used, item);
	return used;
}

ssize_t resp_parse_item(struct slice input, struct resp_item *item)
{
	ssize_t used;

	if (!input.len)
		return 0;
	*item = (struct resp_item){ .type = (enum resp_type)input.data[0] };
	switch (item->type) {
	case RESP_STATUS:
	case RESP_ERROR:
	case RESP_NULL:
	case RESP_BOOLEAN:
	case RESP_DOUBLE:
	case RESP_BIG_NUMBER:
		used = parse_line(input.data, input.len, SIZE_MAX, &item->text);
		break;
	case RESP_INTEGER:
		used = parse_number_line(input.data, input.len, &item->number);
		break;
	case RESP_BULK:
	case RESP_VERBATIM:
	case RESP_ARRAY:
	case RESP_SET:
	case RESP_MAP:
		used = parse_sized_item(input, item);
		break;
	default:
		return -EPROTO;
	}
	return used < 0 ? -EPROTO : used;
}
