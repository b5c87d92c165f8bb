/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fast path for the usual writes: a SET of a string with no condition, or an INCR, on its own.
 *
 * It takes the steps of a transaction (txn/txn.h), but for one key whose old and new values have
 * no blob, so it needs no slots and no plan. It tries once. Anything unusual, such as an expired
 * key, a value that is no number or a conflict, is left to a transaction.
 */
#ifndef KVC_PUT_H
#define KVC_PUT_H

#include "ops/request.h"

static __always_inline bool kvc_put_serves(const struct kvc_request *request)
{
	const struct kvc_op *op = request->ops;

	return request->count == 1 && !kvc_blob_pages_for(op->value.len) &&
	       (kvc_op_is_set_with_only(op, KVC_F_TIMES) ||
		op->type == &kvc_op_types[KVCACHE_OP_INCR]);
}

int kvc_put(struct kvcache *cache, struct kvc_request *request, struct kvc_permit *permit);

#endif
