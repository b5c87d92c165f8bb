// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client's bytes, as the gateway reads them. However they are cut into pieces,
 * they get the same number of whole replies and the same verdict.
 */
#include <assert.h>
#include <stdlib.h>

#include "fuzz.h"
#include "gateway/requests.h"

struct outcome {
	size_t replies;
	bool ended;
};

/* What has arrived gets a new place each time, of just its size. */
static size_t feed(struct session *session, struct resp_parser *parser, struct slice arrived,
		   struct outcome *outcome)
{
	static struct pipeline pipeline;
	char *copy = malloc(arrived.len);
	struct slice input = { memcpy(copy, arrived.data, arrived.len), arrived.len };
	enum input_state state;

	do {
		state = requests_run(&pipeline, parser, session, &input);
		outcome->replies += fuzz_take_replies(session);
	} while (state == INPUT_PENDING);
	outcome->ended = state == INPUT_ENDED;
	free(copy);
	return arrived.len - input.len;
}

static struct outcome serve(struct slice input, unsigned int mode, size_t piece_len)
{
	struct session *session = fuzz_session_new(mode);
	struct resp_parser parser = { 0 };
	struct outcome outcome = { 0 };

	for (size_t done = 0, end = 0; end < input.len && !outcome.ended;) {
		end = input.len - end > piece_len ? end + piece_len : input.len;
		done += feed(session, &parser, (struct slice){ input.data + done, end - done },
			     &outcome);
	}
	session_free(session);
	return outcome;
}

/* kvctl reads a session's replies with this parser, to print them. */
static void parse_as_replies(struct slice input)
{
	struct resp_item item;
	ssize_t len;

	while ((len = resp_parse_item(input, &item)) > 0) {
		struct slice shorter = { input.data, len - 1 };

		assert((size_t)len <= input.len && item.text.len < (size_t)len);
		input = (struct slice){ input.data + len, input.len - len };
		len = resp_parse_item(shorter, &item);
		assert(!len);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice input = { (const char *)data, size };
	struct outcome whole = serve(input, size, size);
	struct outcome pieces = serve(input, size, 1 + size / 4 % 13);

	assert(whole.replies == pieces.replies && whole.ended == pieces.ended);
	parse_as_replies(input);
	return 0;
}
