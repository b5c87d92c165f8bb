/* SPDX-License-Identifier: GPL-2.0-only */
/* Plays a trace at each cap under each policy, in caches made for the purpose. */
#ifndef KVCTL_TOOLS_REPLAY_SWEEP_H
#define KVCTL_TOOLS_REPLAY_SWEEP_H

#include "trace.h"

#define SWEEP_LIST_MAX 64

struct word_list {
	const char *words[SWEEP_LIST_MAX];
	size_t count;
};

struct sweep {
	struct word_list sizes;
	struct word_list policies;
};

/* The caches copy @device's sampling and LFU settings. Returns an exit status. */
int replay_sizes(const char *device, const struct sweep *sweep, const struct trace_options *trace);

#endif
