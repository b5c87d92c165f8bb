/* SPDX-License-Identifier: GPL-2.0-only */
/* Random requests for the fuzzer. */
#ifndef SELFTESTS_REQUESTS_H
#define SELFTESTS_REQUESTS_H

#include "contract.h"

#define REQUEST_OPS_MAX 64

struct request {
	unsigned long command;
	void *argument;
	/* The command and its structure are not corrupted, though a batch's operations may be. */
	bool intact;
	/* It is for a transaction's descriptor. */
	bool in_txn;
	/* The first byte past the output buffer; at least a page follows. */
	char *after_output;
	union {
		struct kvcache_get get;
		struct kvcache_get_copy get_copy;
		struct kvcache_hits hits;
		struct kvcache_set set;
		struct kvcache_batch batch;
		struct kvcache_scan scan;
		struct kvcache_delprefix delprefix;
		struct kvcache_lease lease;
		struct kvcache_lease_async lease_async;
		struct kvcache_watch watch;
		struct kvcache_begin begin;
		struct kvcache_config config;
		uint32_t words[128];
	};
};

extern struct kvcache_op *request_ops;
extern struct kvcache_result *request_results;

void prepare_requests(void);
void make_request(struct request *request, bool in_txn);

/* What the module has handed out, for later requests to hand back. */
void remember_version(uint64_t version);
void remember_cursor(uint64_t cursor);
void remember_lease(const struct kvcache_lease *lease);
void remember_wait_queue(int queue);

#endif
