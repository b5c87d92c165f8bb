/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a trace, and playing it. Each function that fails prints why. */
#ifndef KVCTL_TOOLS_REPLAY_TRACE_H
#define KVCTL_TOOLS_REPLAY_TRACE_H

#include <kvcache.h>

#include "columns.h"

#define DEFAULT_VALUE_SIZE 100

struct trace_options {
	const char *path;	/* "-" for stdin */
	struct column_options columns;
	int64_t value_size;	/* or -1 for the trace's own sizes, if it has any */
	uint64_t copies_bytes;	/* for the local copies of the handle that plays it */
};

struct trace {
	struct lines lines;
	struct layout layout;
	struct row row;
	size_t value_size;	/* if the layout has no size column */
	size_t largest_size;
	uint64_t requests;
	uint64_t copies_bytes;
};

struct outcome {
	uint64_t requests;
	uint64_t hits;
	uint64_t refused;	/* writes that found no room */
	struct kvcache_stats stats;	/* at the end */
};

/*
 * Opens the trace and checks it to its end, so that a bad one plays no key. Returns an
 * exit status, as trace_play() does. Call trace_close() even after a failure.
 */
int trace_open(struct trace *trace, const struct trace_options *options);
/* A GET for each key, and a SET after a miss. Stops early if interrupted(). */
int trace_play(struct trace *trace, struct kvcache *cache, const char *label,
	       struct outcome *outcome);
void trace_close(struct trace *trace);

static inline double hit_ratio(const struct outcome *outcome)
{
	return (double)outcome->hits / (double)outcome->requests;
}

#endif
