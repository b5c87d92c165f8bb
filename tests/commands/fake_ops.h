/* SPDX-License-Identifier: GPL-2.0-only */
/* The cache of the stand-in for the kernel, and the operations of a batch on it. */
#ifndef TESTS_COMMANDS_FAKE_OPS_H
#define TESTS_COMMANDS_FAKE_OPS_H

#include <linux/kvcache.h>

#include "fake_store.h"

/* The clock stands still at this Unix time, so that runs repeat. */
#define FAKE_NOW_MS	INT64_C(1700000000000)
/* A small cap keeps each input of a fuzzer fast. */
#define FAKE_MAX_BYTES	(2 << 20)

struct fake_cache {
	struct store keys;
	struct store leases;	/* an entry's version is the token */
	uint64_t last_version;
	size_t max_bytes;
	bool lfu;		/* the policy, which decides between FREQ and IDLETIME */
};

/* The buffer for the bytes that operations return. */
struct fake_output {
	uint64_t address;
	uint64_t size;
	uint64_t used;		/* above @size if they did not fit */
	bool measure;		/* go on when it is full, to learn the size that is needed */
};

/* The bytes that a request points to. All must be addressable, so a stale pointer is caught. */
char *bytes_at(uint64_t address, size_t len);
struct slice slice_at(uint64_t address, size_t len);

/* Returns the error for a key or value that is too long, or 0. Asserts that the rest is valid. */
int fake_op_check(const struct kvcache_op *op);
/* Runs an operation that passed fake_op_check(). One whose status is an error writes nothing. */
struct kvcache_result fake_op_run(struct fake_cache *cache, const struct kvcache_op *op,
				  struct fake_output *output);
bool fake_lease_stands(struct fake_cache *cache, struct slice key, uint64_t token);

#endif
