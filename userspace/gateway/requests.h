/* SPDX-License-Identifier: GPL-2.0-only */
/* From a client's bytes to its session's replies. */
#ifndef GATEWAY_REQUESTS_H
#define GATEWAY_REQUESTS_H

#include "commands/commands.h"

#define PIPELINE_REQUESTS	128
/* Only a round's first request may reach past this. */
#define PIPELINE_BYTES	(2 * RESP_LINE_MAX)

/* The requests that go to a session together. Clients share one; it starts as zeroes. */
struct pipeline {
	struct request requests[PIPELINE_REQUESTS];
	size_t starts[PIPELINE_REQUESTS];	/* their offsets in the input */
	size_t count;
	struct args args;
	char words[PIPELINE_BYTES];	/* of inline requests, at their offsets in the input */
};

enum input_state {
	INPUT_NEED_MORE,	/* every whole request has run */
	INPUT_PENDING,	/* call again: the session paused, or has had its turn */
	INPUT_ENDED,	/* by QUIT or a protocol error */
};

/* Runs requests from the start of @input, and moves @input past them. */
enum input_state requests_run(struct pipeline *pipeline, struct resp_parser *parser,
			      struct session *session, struct slice *input);

#endif
