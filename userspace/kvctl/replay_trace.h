/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace of one key a line, and playing it. What fails here says why. */
#ifndef KVCTL_REPLAY_TRACE_H
#define KVCTL_REPLAY_TRACE_H

#include <kvcache.h>

#include "input.h"

struct trace {
	const char *name;
	struct input input;
	off_t start;		/* in the file, or -1 if it can be read only once */
	uint64_t line;
	bool after_cr;
	uint64_t requests;	/* 0 if unknown */
};

struct outcome {
	uint64_t requests;
	uint64_t hits;
	uint64_t refused;	/* writes that found no room */
	struct kvcache_stats stats;	/* at the end */
};

/*
 * Opens @path, or stdin for "-". A file is checked to its end before any key is
 * played. So is a pipe if @repeatedly, and it goes to a temporary file.
 * These return an exit status; close the trace whatever it is.
 */
int trace_open(struct trace *trace, const char *path, bool repeatedly);
/* A GET for each key, and a SET after a miss. Stops early if interrupted(). */
int trace_play(struct trace *trace, struct kvcache *cache, size_t value_size, const char *label,
	       struct outcome *outcome);
void trace_close(struct trace *trace);

static inline double hit_ratio(const struct outcome *outcome)
{
	return (double)outcome->hits / (double)outcome->requests;
}

#endif
