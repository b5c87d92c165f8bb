/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A batch that is too large for the cache would evict every key, one write after another, and
 * then fail. So before its first eviction it is run as a rehearsal (txn/txn.h), to learn what all
 * its writes need.
 */
#ifndef KVC_REHEARSAL_H
#define KVC_REHEARSAL_H

#include "ops/op.h"

int kvc_rehearse(struct kvcache *cache, struct kvc_permit *permit, struct kvc_txn *parent,
		 const struct kvc_op *ops, u32 count);
void kvc_rehearsal_free(struct kvc_rehearsed *outcome);

/* Call when the permit's batch has ended, or will start again after a conflict. */
static inline void kvc_rehearsal_forget(struct kvc_permit *permit)
{
	if (likely(!permit->rehearsed))
		return;
	kvc_rehearsal_free(permit->rehearsed);
	permit->rehearsed = NULL;
}

#endif
