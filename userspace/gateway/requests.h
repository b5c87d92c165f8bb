/* SPDX-License-Identifier: GPL-2.0-only */
/* From a client's bytes to its session's replies. */
#ifndef GATEWAY_REQUESTS_H
#define GATEWAY_REQUESTS_H

#include "commands/commands.h"

#define ROUND_REQUESTS	128
/* Only a round's first request may reach past this. */
#define ROUND_BYTES	(2 * RESP_LINE_MAX)

/* The requests that go to a session together. Clients share one; it starts as zeroes. */
struct round {
	struct request requests[ROUND_REQUESTS];
	size_t starts[ROUND_REQUESTS];	/* their offsets in the input */
	size_t count;
	struct args args;
	char words[ROUND_BYTES];	/* of inline requests, at their offsets in the input */
};

enum input_state {
	INPUT_WANTED,	/* every whole request has run */
	INPUT_LEFT,	/* call again: the session paused, or has had its turn */
	INPUT_ENDED,	/* by QUIT or a protocol error */
};

/* Runs requests from the start of @input, and moves @input past them. */
enum input_state requests_run(struct round *round, struct resp_parser *parser,
			      struct session *session, struct slice *input);

#endif
