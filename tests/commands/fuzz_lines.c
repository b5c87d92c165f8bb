// SPDX-License-Identifier: GPL-2.0-only
/* Command lines, as kvctl reads them: words survive quoting, and a line gets one reply. */
#include <assert.h>
#include <stdlib.h>

#include "fuzz.h"

static void check_requoted(const struct args *words)
{
	struct buffer line = { 0 };
	struct args again = { 0 };
	int err;

	for (size_t i = 0; i < words->argc; i++) {
		buffer_append(&line, " \"", 2);
		for (size_t at = 0; at < words->argv[i].len; at++) {
			unsigned char byte = words->argv[i].data[at];
			char escape[] = { '\\', 'x', "0123456789abcdef"[byte >> 4],
					  "0123456789ABCDEF"[byte & 15] };

			buffer_append(&line, escape, sizeof(escape));
		}
		buffer_append(&line, "\"", 1);
	}
	err = split_line(line.data, line.len, line.data, &again);
	assert(!err && again.argc == words->argc);
	for (size_t i = 0; i < again.argc; i++)
		assert(slice_equal(again.argv[i], words->argv[i]));
	args_release(&again);
	buffer_release(&line);
}

static void run_line(struct session *session, const char *line, size_t len)
{
	char *bytes = malloc(len);
	struct args words = { 0 };

	if (!split_line(line, len, bytes, &words) && words.argc) {
		struct request request = { words.argv, words.argc };
		size_t ran = session_run(session, &request, 1);
		size_t replies = fuzz_take_replies(session);

		assert(ran == 1 && replies == 1);
		check_requoted(&words);
	}
	args_release(&words);
	free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct session *session = fuzz_session_new(0);
	const char *text = (const char *)data;

	for (size_t at = 0; at < size && !session_has_quit(session);) {
		const char *end = memchr(text + at, '\n', size - at) ?: text + size;
		size_t len = end - (text + at);

		if (len)
			run_line(session, text + at, len);
		at += len + 1;
	}
	session_free(session);
	return 0;
}
