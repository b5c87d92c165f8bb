/* SPDX-License-Identifier: GPL-2.0-only */
/* The work of kvctl bench: its keys, and the clients that use them. */
#ifndef KVCTL_TOOLS_BENCH_WORKLOAD_H
#define KVCTL_TOOLS_BENCH_WORKLOAD_H

#include <kvcache.h>

#include "histogram.h"

/* A key is the prefix, which is random for each run, and eight hexadecimal digits. */
#define LOAD_PREFIX_LEN	(sizeof("kvctl-bench:0123456789abcdef:") - 1)
#define LOAD_KEY_LEN	(LOAD_PREFIX_LEN + 8)

struct load {
	const char *device;
	char prefix[LOAD_PREFIX_LEN + 1];
	uint64_t clients;
	uint64_t requests;
	uint64_t keys;
	uint64_t value_size;
	uint64_t read_percent;
	uint64_t batch;
};

struct tally {
	uint64_t gets;
	uint64_t misses;
	uint64_t sets;
	uint64_t refused;
	uint64_t start_ns;
	uint64_t end_ns;
	struct histogram call_ns;
};

/*
 * Writes every key, then runs the clients. Stops early if interrupted(). Says
 * why it fails, and returns an exit status. The keys stay in any case.
 */
int load_run(const struct load *load, struct tally *total);

#endif
