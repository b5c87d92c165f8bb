/* SPDX-License-Identifier: GPL-2.0-only */
/* The work of kvctl bench: its keys, and the clients that use them. */
#ifndef KVCTL_TOOLS_BENCH_WORKLOAD_H
#define KVCTL_TOOLS_BENCH_WORKLOAD_H

#include <kvcache.h>

#include "histogram.h"

/* A key is the prefix, which is random for each run, and eight hexadecimal digits. */
#define BENCH_PREFIX_LEN	(sizeof("kvctl-bench:0123456789abcdef:") - 1)
#define BENCH_KEY_LEN	(BENCH_PREFIX_LEN + 8)

struct workload {
	const char *device;
	char prefix[BENCH_PREFIX_LEN + 1];
	uint64_t clients;
	uint64_t requests;
	uint64_t keys;
	uint64_t value_size;
	uint64_t read_percent;
	uint64_t batch;
	uint64_t copies_bytes;	/* of each client */
	double skew;		/* Zipf's exponent; 0 for keys that are all equally likely */
};

struct totals {
	uint64_t gets;
	uint64_t misses;
	uint64_t sets;
	uint64_t refused;
	uint64_t start_ns;
	uint64_t end_ns;
	struct histogram call_ns;
};

/*
 * Writes every key, then runs the clients, and stops early if interrupted(). Returns an
 * exit status, and prints why it failed. The caller must remove the keys either way.
 */
int workload_run(const struct workload *workload, struct totals *total);

#endif
