/* SPDX-License-Identifier: GPL-2.0-only */
/* Running a list of operations as one transaction, until it commits or fails. */
#ifndef KVC_REQUEST_H
#define KVC_REQUEST_H

#include "ops/op.h"

struct kvc_request {
	const struct kvc_op *ops;
	u32 count;
	/*
	 * For one plain SET whose caller wants only the status. Nothing then depends on the
	 * key's old state, so only a flush can conflict with it. Not for an open transaction.
	 */
	bool status_only;
	struct kvc_output *output;
	struct kvc_result result;	/* of the last operation that ran */
	/*
	 * If not NULL, is called after each operation to take @result. That is before the
	 * commit, and again in each further attempt. An error from it ends the request.
	 */
	int (*report)(struct kvc_request *request, u32 index, struct kvc_now *now);
};

int kvc_request_run(struct kvcache *cache, struct kvc_request *request);

#endif
