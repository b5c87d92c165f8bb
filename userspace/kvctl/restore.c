// SPDX-License-Identifier: GPL-2.0-only
/* kvctl restore: a dump, from stdin. */
#include <ctype.h>
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "cli.h"
#include "commands/resp.h"
#include "dump.h"
#include "input.h"
#include "loader.h"
#include "progress.h"
#include "quote.h"
#include "tools.h"

/* One key, one value and their framing. */
#define RECORD_MAX_BYTES (KVCACHE_VALUE_MAX + 2 * KVCACHE_KEY_MAX)

struct restore {
	struct input input;
	struct loader loader;
	struct args words;
	uint64_t records;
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
	return fail("record %" PRIu64 ", at byte %" PRIu64 ": %s; %" PRIu64 " keys were restored",
		    restore->records + 1, restore->input.offset, cause, restore->loader.stored);
}

static int reject_syntax(const struct restore *restore, const char *cause)
{
	if (restore->records || input_starts_with(&restore->input, "*"))
		return reject(restore, "the dump is damaged (%s): fetch it again, as binary",
			      cause);
	return reject(restore, "this is no dump, for it starts with %s: give the output of `kvctl dump`, uncompressed",
		      quoted(input_unused(&restore->input)).text);
}

/* A record's first line is '*', one digit and CRLF. Copying as text changes the last. */
static bool was_copied_as_text(struct slice record)
{
	return record.len > 3 && record.data[0] == '*' &&
	       (record.data[2] == '\n' || (record.data[2] == '\r' && record.data[3] != '\n'));
}

/* Parses the next record into @words. Returns its length, or 0 after saying why not. */
static size_t read_record(struct restore *restore)
{
	struct resp_parser parser = {};

	for (;;) {
		struct slice unused = input_unused(&restore->input);
		ssize_t len = 0;

		if (was_copied_as_text(unused)) {
			reject_syntax(restore, "its line ends were converted");
			return 0;
		}
		restore->words.argc = 0;
		if (unused.len)
			len = resp_parse_request(&parser, unused, &restore->words);
		if (len > 0)
			return len;
		if (len == -ENOMEM)
			out_of_memory();
		if (len || unused.len > RECORD_MAX_BYTES) {
			reject_syntax(restore, len ? parser.error : "the record is too long");
			return 0;
		}
		len = input_fill(&restore->input);
		if (len < 0)
			reject(restore, "cannot read stdin: %s", strerror((int)-len));
		if (!len)
			reject(restore, "the dump is truncated, with no closing ECHO: fetch or make it again");
		if (len <= 0)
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
	if (loader_store(&restore->loader, words[1], words[2], expire_at_ms))
		return reject(restore, "stopped here");
	return EXIT_SUCCESS;
}

static int check_trailer(const struct restore *restore, struct slice trailer)
{
	char expected[DUMP_TRAILER_MAX];

	if (!starts_with(trailer, DUMP_MAGIC))
		return reject(restore, "the dump is damaged: it closes with %s",
			      quoted(trailer).text);
	if (!starts_with(trailer, DUMP_MAGIC DUMP_FORMAT " "))
		return reject(restore, "%s is not of format " DUMP_FORMAT ": restore it with a newer kvctl",
			      quoted(trailer).text);
	snprintf(expected, sizeof(expected), DUMP_COUNT, restore->records);
	if (!starts_with(trailer, expected))
		return reject(restore, "the dump is damaged: it holds %" PRIu64 " keys, but closes with %s",
			      restore->records, quoted(trailer).text);
	snprintf(expected, sizeof(expected), DUMP_TRAILER, restore->records, restore->crc);
	if (!slice_equal(trailer, slice_of(expected)))
		return reject(restore, "the dump is damaged: the checksum does not match, so some key, value or deadline is wrong: flush the cache and restore a good copy");
	return EXIT_SUCCESS;
}

/* Nothing but white space may follow the trailer. */
static int check_end(struct restore *restore)
{
	struct input *input = &restore->input;
	ssize_t len;

	do {
		while (input_unused(input).len && isspace((unsigned char)*input_unused(input).data))
			input_use(input, 1);
		if (input_unused(input).len)
			return reject(restore, "more follows the closing ECHO, and was not run: restore one dump at a time");
		len = input_fill(input);
	} while (len > 0);
	return len ? reject(restore, "cannot read stdin: %s", strerror((int)-len)) : EXIT_SUCCESS;
}

static void pass_record(struct restore *restore, size_t len)
{
	const Bytef *record = (const Bytef *)input_unused(&restore->input).data;

	restore->crc = crc32_z(restore->crc, record, len);
	input_use(&restore->input, len);
	progress_show("restoring", ++restore->records, 0, "keys");
}

static int restore_all(struct restore *restore)
{
	const struct args *words = &restore->words;
	int err = input_skip_bom(&restore->input);
	bool last = false;

	if (err)
		return reject(restore, "cannot read stdin: %s", strerror(-err));
	while (!last) {
		size_t len = read_record(restore);

		if (!len)
			return EXIT_FAILURE;
		last = words->argc == 2 && slice_is(words->argv[0], "echo");
		if (last ? check_trailer(restore, words->argv[1]) : restore_key(restore))
			return EXIT_FAILURE;
		pass_record(restore, len);
	}
	return check_end(restore);
}

static int restore_main(const char *device, int argc, char **argv)
{
	struct restore restore = { .input.fd = STDIN_FILENO };
	int status;

	take_no_options(argc, argv);
	if (optind < argc || isatty(STDIN_FILENO))
		usage_error("restore reads a dump from stdin: run `kvctl restore <FILE`");
	if (loader_open(&restore.loader, device))
		return EXIT_FAILURE;
	status = restore_all(&restore);
	args_release(&restore.words);
	input_release(&restore.input);
	return loader_close(&restore.loader, "restored") ?: status;
}

const struct tool restore_tool = {
	.name = "restore",
	.main = restore_main,
	.summary = "load a dump from stdin",
	.help = "Usage: kvctl [-d DEVICE] restore <FILE\n"
		"\n"
		"Stores the keys that `kvctl dump` wrote, replacing those of the same name and\n"
		"skipping those past their deadline. A truncated or damaged dump is an error,\n"
		"reported with the place and the number of keys restored.\n",
};
