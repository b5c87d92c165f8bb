/* SPDX-License-Identifier: GPL-2.0-only */
/* Between the ABI's operations and results, and the core's. */
#ifndef KVC_DECODE_H
#define KVC_DECODE_H

#include "ops/op.h"

int kvc_check_op(const struct kvcache_op *op, u32 access, bool atomic);
void kvc_decode_op(struct kvc_op *op, const struct kvcache_op *from);

static inline void kvc_encode_result(struct kvcache_result *to, const struct kvc_result *result,
				     struct kvc_now *now)
{
	const struct kvc_view *view = &result->view;

	if (result->status) {
		*to = (struct kvcache_result){ .status = result->status };
		return;
	}
	*to = (struct kvcache_result){
		.flags = (result->found ? KVCACHE_R_FOUND : 0) |
			 (result->applied ? KVCACHE_R_APPLIED : 0),
		.data_offset = result->data_offset,
		.data_len = result->data_len,
		.value_len = view->value_len,
		.number = result->number,
		.version = view->version,
		.expire_at_ms = kvc_view_expire_at(view),
	};
	if (view->deadline_ms == KVC_NEVER)
		to->ttl_ms = to->expire_at_ms;
	else
		to->ttl_ms = min_t(u64, view->deadline_ms - kvc_now_ms(now), S64_MAX);
}

#endif
