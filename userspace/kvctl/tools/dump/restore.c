// SPDX-License-Identifier: GPL-2.0-only
/*
 * kvctl restore: loads a dump. Its checksum comes last, so it is read twice: once to
 * check it, and once to store its keys.
 */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "dump.h"
#include "kvctl/cli.h"
#include "kvctl/interrupt.h"
#include "kvctl/progress.h"
#include "kvctl/quote.h"
#include "kvctl/tools/tools.h"
#include "resp/number.h"
#include "resp/parser.h"

/* One key, one value and their framing. */
#define RECORD_MAX_BYTES (KVCACHE_VALUE_MAX + 2 * KVCACHE_KEY_MAX)

struct restore {
	struct input *input;
	struct loader *loader;	/* NULL while checking */
	struct args words;
	uint64_t records;
	uint64_t expected;
	unsigned long crc;
};

/* Reports a fault in the record that the input is at. */
__attribute__((format(printf, 2, 3)))
static int reject(const struct restore *restore, const char *format, ...)
{
	char cause[384];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	return fail("%s: record %" PRIu64 ", at byte %" PRIu64 ": %s; %s", restore->input->name,
		    restore->records + 1, restore->input->offset, cause,
		    restore->loader ? "the keys before it were stored" : "no key was stored");
}

static int reject_syntax(const struct restore *restore, const char *cause)
{
	if (restore->records || input_starts_with(restore->input, "*"))
		return reject(restore, "the dump is damaged (%s): fetch it again, as binary",
			      cause);
	return reject(restore, "this is no dump, for it starts with %s: give the output of `kvctl dump`, uncompressed",
		      quoted(input_pending(restore->input)).text);
}

/*
 * Whether a text-mode copy has converted the line ends. A record starts with '*', one
 * digit and CRLF, and such a copy turns that CRLF into something else.
 */
static bool was_copied_as_text(struct slice record)
{
	return record.len > 3 && record.data[0] == '*' &&
	       (record.data[2] == '\n' || (record.data[2] == '\r' && record.data[3] != '\n'));
}

static bool is_trailer(const struct args *words)
{
	return words->argc == 2 && slice_is(words->argv[0], "echo");
}

/*
 * The input has ended inside a record. If that is the trailer and only its last CRLF is
 * missing, which editors and shells often drop, nothing is lost: put it back and parse
 * again. Returns as read_record() does.
 */
static size_t read_unended_trailer(struct restore *restore)
{
	struct input *input = restore->input;
	struct slice rest = input_pending(input), text = slice_trim(rest);
	struct resp_parser parser = {};
	ssize_t len;

	input->window.len -= rest.data + rest.len - (text.data + text.len);
	buffer_append(&input->window, "\r\n", 2);
	len = resp_parse_request(&parser, input_pending(input), &restore->words);
	if (len > 0 && is_trailer(&restore->words))
		return len;
	reject(restore, "the dump is truncated, with no closing ECHO: fetch or make it again");
	return 0;
}

/* Parses the next record into @words. Returns its length, or 0 after saying why not. */
static size_t read_record(struct restore *restore)
{
	struct resp_parser parser = {};

	for (;;) {
		struct slice pending = input_pending(restore->input);
		ssize_t len = 0;

		if (was_copied_as_text(pending)) {
			reject_syntax(restore, "its line ends were converted");
			return 0;
		}
		restore->words.argc = 0;
		if (pending.len)
			len = resp_parse_request(&parser, pending, &restore->words);
		if (len > 0)
			return len;
		if (len == -ENOMEM)
			out_of_memory();
		if (len || pending.len > RECORD_MAX_BYTES) {
			reject_syntax(restore, len ? parser.error : "the record is too long");
			return 0;
		}
		if (restore->input->ended)
			return read_unended_trailer(restore);
		if (input_read(restore->input))
			return 0;
	}
}

static int restore_key(struct restore *restore)
{
	const struct slice *words = restore->words.argv;
	int64_t expire_at_ms = KVCACHE_NO_DEADLINE;
	size_t count = restore->words.argc;

	if (!count || !slice_is(words[0], "set"))
		return reject(restore, "the dump is damaged: %s is not SET or the closing ECHO, and was not run",
			      quoted(count ? words[0] : slice_of("")).text);
	if (count != 3 && (count != 5 || !slice_is(words[3], "pxat") ||
			   !slice_to_int(words[4], &expire_at_ms) || expire_at_ms <= 0))
		return reject(restore, "the dump is damaged: this is not SET KEY VALUE [PXAT TIME]");
	if (words[1].len > KVCACHE_KEY_MAX)
		return reject(restore, "the dump is damaged: the key is longer than %d bytes",
			      KVCACHE_KEY_MAX);
	if (restore->loader && loader_store(restore->loader, words[1], words[2], expire_at_ms))
		return reject(restore, "stopped here");
	return EXIT_SUCCESS;
}

static int check_trailer(const struct restore *restore, struct slice trailer)
{
	char expected[DUMP_TRAILER_MAX];

	if (!slice_starts_with(trailer, DUMP_MAGIC))
		return reject(restore, "the dump is damaged: it closes with %s",
			      quoted(trailer).text);
	if (!slice_starts_with(trailer, DUMP_MAGIC DUMP_FORMAT " "))
		return reject(restore, "%s is not of format " DUMP_FORMAT ": restore it with a newer kvctl",
			      quoted(trailer).text);
	snprintf(expected, sizeof(expected), DUMP_COUNT, restore->records);
	if (!slice_starts_with(trailer, expected))
		return reject(restore, "the dump is damaged: it holds %" PRIu64 " keys, but closes with %s",
			      restore->records, quoted(trailer).text);
	snprintf(expected, sizeof(expected), DUMP_TRAILER, restore->records, restore->crc);
	if (!slice_equal(trailer, slice_of(expected)))
		return reject(restore, "the dump is damaged: the checksum does not match, so some key, value or deadline is wrong: use a good copy");
	return EXIT_SUCCESS;
}

/* Nothing but white space may follow the trailer. */
static int check_end(struct restore *restore)
{
	struct input *input = restore->input;

	while (!slice_trim(input_pending(input)).len) {
		input_consume(input, input_pending(input).len);
		if (input->ended)
			return EXIT_SUCCESS;
		if (input_read(input))
			return EXIT_FAILURE;
	}
	return reject(restore, "more follows the closing ECHO: restore one dump at a time");
}

static void pass_record(struct restore *restore, size_t len)
{
	const Bytef *record = (const Bytef *)input_pending(restore->input).data;

	restore->crc = crc32_z(restore->crc, record, len);
	input_consume(restore->input, len);
	progress_show(restore->loader ? "restoring" : "checking", ++restore->records,
		      restore->expected, "keys");
}

static int read_dump(struct restore *restore)
{
	const struct args *words = &restore->words;
	bool last = false;

	if (input_skip_bom(restore->input))
		return EXIT_FAILURE;
	while (!last) {
		size_t len = read_record(restore);

		if (!len || interrupted())
			return EXIT_FAILURE;
		last = is_trailer(words);
		if (last ? check_trailer(restore, words->argv[1]) : restore_key(restore))
			return EXIT_FAILURE;
		pass_record(restore, len);
	}
	return check_end(restore);
}

int dump_restore(struct input *dump, struct loader *loader)
{
	struct restore check = { .input = dump }, store = { .input = dump, .loader = loader };
	int status = input_make_seekable(dump) || read_dump(&check) || input_rewind(dump);

	progress_clear();
	store.expected = check.records - 1;
	status = status ?: read_dump(&store);
	args_release(&check.words);
	args_release(&store.words);
	return status;
}

static int restore_main(const char *device, int argc, char **argv)
{
	struct input dump = { .fd = STDIN_FILENO, .name = "stdin" };
	struct loader loader;
	int status;

	expect_no_options(argc, argv);
	if (optind < argc || isatty(STDIN_FILENO))
		usage_error("restore reads a dump from stdin: run `kvctl restore <FILE`");
	if (loader_open(&loader, device))
		return EXIT_FAILURE;
	status = dump_restore(&dump, &loader);
	input_release(&dump);
	return loader_close(&loader, "restored") ?: status;
}

const struct tool restore_tool = {
	.name = "restore",
	.main = restore_main,
	.summary = "load a dump from stdin",
	.help = "Usage: kvctl [-d DEVICE] restore <FILE\n"
		"\n"
		"Stores the keys that `kvctl dump` wrote, replacing those of the same name and\n"
		"skipping those past their deadline. A truncated or damaged dump stores nothing.\n"
		"A dump from a pipe is kept in $TMPDIR, or /tmp, until it has been checked.\n",
};
