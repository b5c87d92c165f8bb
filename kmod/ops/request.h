/* SPDX-License-Identifier: GPL-2.0-only */
/* Running a list of operations as one transaction, until it commits or fails. */
#ifndef KVC_REQUEST_H
#define KVC_REQUEST_H

#include "ops/ops.h"

struct kvc_request {
	const struct kvcache_op *ops;
	u32 count;
	struct kvc_output *output;
	/* Where the results go. With a @result_size of 0 there is one, and it goes to @result. */
	u8 __user *results;
	u32 result_size;
	struct kvcache_result result;
	bool blind;	/* a plain SET whose result is not read, so nothing conflicts with it */
};

int kvc_request_run(struct kvcache *cache, struct kvc_request *request);

static inline void kvc_result_describe(struct kvcache_result *result, const struct kvc_view *view,
				       struct kvc_now *now)
{
	result->value_len = view->value_len;
	result->version = view->version;
	result->expire_at_ms = kvc_view_expire_at(view);
	if (view->deadline_ms == KVC_NEVER)
		result->ttl_ms = result->expire_at_ms;
	else
		result->ttl_ms = min_t(u64, view->deadline_ms - kvc_now_ms(now), S64_MAX);
}

#endif
