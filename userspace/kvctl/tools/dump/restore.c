// SPDX-License-Identifier: GPL-2.0-only
/*
 * kvctl restore: loads a dump. Its checksum comes last, so it is read twice: once to
 * check it, and once to store its keys.
 */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "commands/floats.h"
#include "dump.h"
#include "kvctl/cli.h"
#include "kvctl/interrupt.h"
#include "kvctl/progress.h"
#include "kvctl/quote.h"
#include "kvctl/tools/elements.h"
#include "kvctl/tools/tools.h"
#include "resp/number.h"
#include "resp/parser.h"

/* One key, one value and their framing. */
#define RECORD_MAX_BYTES (KVCACHE_VALUE_MAX + 2 * KVCACHE_KEY_MAX)

/* What may come next. All but the first are inside a collection, between MULTI and EXEC. */
enum expecting { EXPECT_KEY, EXPECT_DEL, EXPECT_ELEMENTS, EXPECT_EXEC };

/* The collection that is being read. It is built in this process, and stored at its EXEC. */
struct draft {
	char key_bytes[KVCACHE_KEY_MAX];
	struct slice key;
	const struct collection_kind *kind;	/* NULL before the first elements */
	int64_t expire_at_ms;
	struct workspace workspace;
	struct collection *collection;		/* NULL while checking */
};

struct restore {
	struct input *input;
	struct loader *loader;	/* NULL while checking */
	struct args words;
	enum dump_format format;
	enum expecting expecting;
	struct draft draft;
	uint64_t records;
	uint64_t keys;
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

static bool is_request(const struct args *words, const char *command, size_t count)
{
	return words->argc == count && slice_is(words->argv[0], command);
}

static bool is_rise(const struct args *words)
{
	return is_request(words, "echo", 2) && slice_equal(words->argv[1], slice_of(DUMP_RISE));
}

static bool is_omission(const struct args *words)
{
	return is_request(words, "echo", 2) && slice_starts_with(words->argv[1], DUMP_OMITTED);
}

static bool is_trailer(const struct args *words)
{
	return is_request(words, "echo", 2) && !is_rise(words) && !is_omission(words);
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

static struct label command_name(const struct restore *restore)
{
	return quoted(restore->words.argc ? restore->words.argv[0] : slice_of(""));
}

static bool parse_deadline(struct slice text, int64_t *expire_at_ms)
{
	return slice_to_int(text, expire_at_ms) && *expire_at_ms > 0;
}

/* Checks and counts the key that a SET or a collection starts with. */
static int take_key(struct restore *restore, struct slice key)
{
	if (key.len > KVCACHE_KEY_MAX)
		return reject(restore, "the dump is damaged: the key is longer than %d bytes",
			      KVCACHE_KEY_MAX);
	progress_show(restore->loader ? "restoring" : "checking", ++restore->keys,
		      restore->expected, "keys");
	return EXIT_SUCCESS;
}

static int restore_string(struct restore *restore)
{
	const struct slice *words = restore->words.argv;
	int64_t expire_at_ms = KVCACHE_NO_DEADLINE;
	size_t count = restore->words.argc;

	if (!count || !slice_is(words[0], "set"))
		return reject(restore, "the dump is damaged: %s is not SET%s or the closing ECHO, and was not run",
			      command_name(restore).text,
			      restore->format == DUMP_STRINGS ? "" : ", MULTI");
	if (count != 3 && (count != 5 || !slice_is(words[3], "pxat") ||
			   !parse_deadline(words[4], &expire_at_ms)))
		return reject(restore, "the dump is damaged: this is not SET KEY VALUE [PXAT TIME]");
	if (take_key(restore, words[1]))
		return EXIT_FAILURE;
	if (restore->loader && loader_store(restore->loader, words[1], words[2], expire_at_ms))
		return reject(restore, "stopped here");
	return EXIT_SUCCESS;
}

static int begin_collection(struct restore *restore, struct slice key)
{
	struct draft *draft = &restore->draft;

	if (take_key(restore, key))
		return EXIT_FAILURE;
	*draft = (struct draft){ .expire_at_ms = KVCACHE_NO_DEADLINE };
	draft->key = (struct slice){ memcpy(draft->key_bytes, key.data, key.len), key.len };
	restore->expecting = EXPECT_ELEMENTS;
	return EXIT_SUCCESS;
}

static int restore_elements(struct restore *restore, const struct collection_kind *kind)
{
	const struct args *words = &restore->words;
	bool scored = kind->type == KVCACHE_TYPE_ZSET;
	struct draft *draft = &restore->draft;
	double score;

	if ((words->argc - 2) % kind->words)
		return reject(restore, "the dump is damaged: this %s lacks a word", kind->add);
	if (restore->loader && !draft->kind)
		draft->collection = collection_new(&draft->workspace, kind->type);
	draft->kind = kind;
	for (size_t i = 2; i < words->argc; i += kind->words) {
		struct slice first = words->argv[i], last = words->argv[i + kind->words - 1];

		if (scored && !parse_double(first, &score))
			return reject(restore, "the dump is damaged: %s is no score",
				      quoted(first).text);
		if (draft->collection)
			add_element(draft->collection, scored ? last : first,
				    scored ? first : last);
	}
	return EXIT_SUCCESS;
}

static int end_collection(struct restore *restore)
{
	struct draft *draft = &restore->draft;
	int status = EXIT_SUCCESS;

	if (restore->loader &&
	    loader_store_collection(restore->loader, draft->key, &draft->workspace,
				    draft->collection, draft->expire_at_ms))
		status = reject(restore, "stopped here");
	workspace_release(&draft->workspace);
	restore->expecting = EXPECT_KEY;
	return status;
}

/* Takes a request that follows MULTI. */
static int continue_collection(struct restore *restore)
{
	const struct args *words = &restore->words;
	struct draft *draft = &restore->draft;

	if (restore->expecting == EXPECT_DEL) {
		if (is_request(words, "del", 2))
			return begin_collection(restore, words->argv[1]);
	} else if (draft->kind && is_request(words, "exec", 1)) {
		return end_collection(restore);
	} else if (restore->expecting == EXPECT_ELEMENTS && words->argc > 2 &&
		   slice_equal(words->argv[1], draft->key)) {
		const struct collection_kind *kind = kind_added_by(words->argv[0]);

		if (kind && (!draft->kind || kind == draft->kind))
			return restore_elements(restore, kind);
		restore->expecting = EXPECT_EXEC;
		if (draft->kind && is_request(words, "pexpireat", 3) &&
		    parse_deadline(words->argv[2], &draft->expire_at_ms))
			return EXIT_SUCCESS;
	}
	return reject(restore, "the dump is damaged: this %s does not belong in the collection that MULTI began, and was not run",
		      command_name(restore).text);
}

static void report_omission(struct restore *restore, struct slice note)
{
	if (!restore->loader)
		return;
	restore->loader->omitted++;
	notice("the dump lacks %s, whose value could not be read when it was made",
	       quoted(slice_from(note, strlen(DUMP_OMITTED))).text);
}

static int check_trailer(const struct restore *restore, struct slice trailer)
{
	char expected[DUMP_TRAILER_MAX];

	if (!slice_starts_with(trailer, DUMP_MAGIC))
		return reject(restore, "the dump is damaged: it closes with %s",
			      quoted(trailer).text);
	if (!slice_starts_with(trailer, DUMP_MAGIC "1 ") &&
	    !slice_starts_with(trailer, DUMP_MAGIC "2 "))
		return reject(restore, "%s is not of format 1 or 2: restore it with a newer kvctl",
			      quoted(trailer).text);
	snprintf(expected, sizeof(expected), DUMP_COUNT, restore->format, restore->keys);
	if (!slice_starts_with(trailer, expected))
		return reject(restore, "the dump is damaged: it holds %" PRIu64 " keys in format %d, but closes with %s",
			      restore->keys, restore->format, quoted(trailer).text);
	snprintf(expected, sizeof(expected), DUMP_TRAILER, restore->format, restore->keys,
		 restore->crc);
	if (!slice_equal(trailer, slice_of(expected)))
		return reject(restore, "the dump is damaged: the checksum does not match, so some key, value or deadline is wrong: use a good copy");
	return EXIT_SUCCESS;
}

static int take_record(struct restore *restore)
{
	const struct args *words = &restore->words;

	if (restore->expecting != EXPECT_KEY)
		return continue_collection(restore);
	if (is_trailer(words))
		return check_trailer(restore, words->argv[1]);
	if (is_rise(words))
		restore->format = DUMP_COLLECTIONS;
	else if (restore->format == DUMP_COLLECTIONS && is_omission(words))
		report_omission(restore, words->argv[1]);
	else if (restore->format == DUMP_COLLECTIONS && is_request(words, "multi", 1))
		restore->expecting = EXPECT_DEL;
	else
		return restore_string(restore);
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
	restore->records++;
}

static int read_dump(struct restore *restore)
{
	bool last = false;

	restore->format = DUMP_STRINGS;
	if (input_skip_bom(restore->input))
		return EXIT_FAILURE;
	while (!last) {
		size_t len = read_record(restore);

		if (!len || interrupted() || take_record(restore))
			return EXIT_FAILURE;
		last = is_trailer(&restore->words);
		pass_record(restore, len);
	}
	return check_end(restore);
}

int dump_restore(struct input *dump, struct loader *loader)
{
	struct restore check = { .input = dump }, store = { .input = dump, .loader = loader };
	int status = input_make_seekable(dump) || read_dump(&check) || input_rewind(dump);

	progress_clear();
	store.expected = check.keys;
	if (!status && check.format == DUMP_COLLECTIONS)
		status = loader_check_types(loader);
	status = status ?: read_dump(&store);
	workspace_release(&store.draft.workspace);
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
