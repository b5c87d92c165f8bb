// SPDX-License-Identifier: GPL-2.0-only
/* From a client's bytes to its session's replies. */
#include <errno.h>

#include "requests.h"

/* How much one client may have run before the others get their turn. */
#define TURN_ROUNDS	8
#define KEPT_ARGS_MAX	(64 << 10)

/* A web page can make a browser send its own lines to loopback, after these. */
static bool is_http(struct slice first_word)
{
	return slice_is(first_word, "post") || slice_is(first_word, "host:");
}

static ssize_t parse_inline(struct resp_parser *parser, struct slice input, char *words,
			    struct args *args)
{
	size_t argc = args->argc, len = input.len < RESP_LINE_MAX ? input.len : RESP_LINE_MAX;
	const char *end = memchr(input.data, '\n', len);
	int err;

	if (!end)
		return len == RESP_LINE_MAX ? resp_fail(parser, "too big inline request") : 0;
	err = split_line(input.data, end - input.data, words, args);
	if (err)
		return err == -EINVAL ? resp_fail(parser, "unbalanced quotes in request") : err;
	if (args->argc > argc && is_http(args->argv[argc]))
		return resp_fail(parser, "this is HTTP, and kvcache-gateway speaks RESP");
	return end + 1 - input.data;
}

/*
 * Fills the round with up to @max requests, and sets @parsed past them. Returns
 * 0 or what stopped the parser.
 */
static int parse_round(struct round *round, struct resp_parser *parser, struct slice input,
		       size_t max, size_t *parsed)
{
	size_t at = 0, end = input.len;
	ssize_t len = 0;

	round->count = 0;
	round->args.argc = 0;
	while (at < end && round->count < max) {
		struct slice rest = { input.data + at, end - at };
		size_t argc = round->args.argc;

		len = rest.data[0] == RESP_ARRAY ?
			resp_parse_request(parser, rest, &round->args) :
			parse_inline(parser, rest, round->words + at, &round->args);
		if (len <= 0)
			break;
		if (round->args.argc > argc) {
			round->starts[round->count] = at;
			round->requests[round->count++].argc = round->args.argc - argc;
		}
		at += len;
		if (end > ROUND_BYTES)
			end = ROUND_BYTES;
	}
	*parsed = at;
	return len < 0 ? (int)len : 0;
}

/* The list of words may move until it is complete. */
static size_t run_round(struct round *round, struct session *session)
{
	const struct slice *argv = round->args.argv;
	size_t done;

	for (size_t i = 0; i < round->count; i++) {
		round->requests[i].argv = argv;
		argv += round->requests[i].argc;
	}
	done = session_run(session, round->requests, round->count);
	if (round->args.size > KEPT_ARGS_MAX)
		args_release(&round->args);
	return done;
}

static void reply_refusal(struct session *session, const struct resp_parser *parser, int err)
{
	if (err == -EPROTO)
		reply_error(session_output(session), "ERR Protocol error: %s", parser->error);
	else
		reply_error(session_output(session), "OOM the gateway is out of memory");
}

enum input_state requests_run(struct round *round, struct resp_parser *parser,
			      struct session *session, struct slice *input)
{
	for (int i = 0; i < TURN_ROUNDS; i++) {
		size_t parsed, done;
		int err;

		/* AUTH lifts the limits on the request after it. */
		parser->unauthenticated = !session_authenticated(session);
		err = parse_round(round, parser, *input,
				  parser->unauthenticated ? 1 : ROUND_REQUESTS, &parsed);
		done = run_round(round, session);
		if (session_has_quit(session))
			return INPUT_ENDED;
		if (done < round->count) {
			*parser = (struct resp_parser){ 0 };
			*input = slice_from(*input, round->starts[done]);
			return INPUT_LEFT;
		}
		*input = slice_from(*input, parsed);
		if (err) {
			reply_refusal(session, parser, err);
			return INPUT_ENDED;
		}
		if (!parsed || !input->len)
			return INPUT_WANTED;
	}
	return INPUT_LEFT;
}
