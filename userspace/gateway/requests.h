/* SPDX-License-Identifier: GPL-2.0-only */
/* Cutting a client's input into requests, and running them on its session. */
#ifndef GATEWAY_REQUESTS_H
#define GATEWAY_REQUESTS_H

#include "commands/commands.h"

#define PIPELINE_REQUESTS	128
/* A pipeline covers at most this much input, unless its first request alone is longer. */
#define PIPELINE_BYTES	(2 * RESP_LINE_MAX)

/* The requests that go to one session_run(). All clients share one, which starts zeroed. */
struct pipeline {
	struct request requests[PIPELINE_REQUESTS];
	size_t starts[PIPELINE_REQUESTS];	/* their offsets in the input */
	size_t count;
	struct args args;
	char words[PIPELINE_BYTES];	/* unquoted inline requests, at their input offsets */
};

enum input_state {
	INPUT_NEED_MORE,	/* every complete request has run */
	INPUT_PENDING,	/* requests are left: the session paused, or its turn is over */
	INPUT_ENDED,	/* by QUIT or a protocol error */
};

/* Runs requests from the start of @input, and moves @input past them. */
enum input_state requests_run(struct pipeline *pipeline, struct resp_parser *parser,
			      struct session *session, struct slice *input);

#endif
