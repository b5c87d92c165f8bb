// SPDX-License-Identifier: GPL-2.0-only
/* Running commands from a file or a pipe on stdin, one a line. */
#include <inttypes.h>
#include <unistd.h>

#include "client.h"
#include "kvctl/cli.h"
#include "kvctl/input.h"

/* Room for the longest value with every byte written as \xHH. */
#define LINE_MAX_BYTES (4UL * KVCACHE_VALUE_MAX + (1 << 20))

/* The state of a search for a line's end, so that it can resume when more input arrives. */
struct line_search {
	size_t len;
	char quote;
	bool escaped;
};

/*
 * LF ends a line. So does CR, which would otherwise join two commands into one,
 * except inside quotes, where it is data.
 */
static bool find_line_end(struct line_search *search, struct slice text)
{
	for (; search->len < text.len; search->len++) {
		char byte = text.data[search->len];
		bool escaped = search->escaped;

		if (byte == '\n' || (byte == '\r' && !search->quote))
			return true;
		search->escaped = search->quote && byte == '\\' &&
				  (!escaped || search->quote == '\'');
		if (!search->quote && (byte == '"' || byte == '\''))
			search->quote = byte;
		else if (byte == search->quote && !escaped)
			search->quote = '\0';
	}
	return false;
}

static void take_line(struct client *client, struct input *input, size_t len)
{
	client_take_line(client, input->window.data + input->start, len);
	input_consume(input, len);
}

static int run_lines(struct client *client, struct input *input)
{
	struct line_search search = {};
	bool after_cr = false;

	client->line = 1;
	do {
		while (!client->done && find_line_end(&search, input_pending(input))) {
			bool ends_with_cr = input_pending(input).data[search.len] == '\r';

			take_line(client, input, search.len);
			input_consume(input, 1);
			/* CRLF ends one line, not two. */
			client->line += !after_cr || search.len || ends_with_cr;
			after_cr = ends_with_cr;
			search = (struct line_search){};
		}
		/* The writer may be waiting for these replies. */
		client_flush(client);
		if (flush_output() || client->done)
			return flush_output();
		if (search.len > LINE_MAX_BYTES)
			return fail("line %" PRIu64 " is longer than %lu MiB: give one command a line",
				    client->line, LINE_MAX_BYTES >> 20);
		if (input_read(input))
			return EXIT_FAILURE;
	} while (!input->ended);

	take_line(client, input, search.len);
	client_flush(client);
	return EXIT_SUCCESS;
}

int run_stdin(struct client *client)
{
	struct input input = { .fd = STDIN_FILENO, .name = "stdin" };
	int status;

	if (input_skip_bom(&input) || input_refuse_utf16(&input))
		status = EXIT_FAILURE;
	else if (input_starts_with(&input, "*5\r\n") || input_starts_with(&input, "*3\r\n"))
		status = fail("stdin is RESP, not one command a line: load a dump with `kvctl restore`");
	else
		status = run_lines(client, &input);
	input_release(&input);
	return client->failed ? EXIT_FAILURE : status;
}
