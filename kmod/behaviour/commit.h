/* SPDX-License-Identifier: GPL-2.0-only */
/* Making a transaction take effect, and taking turns when that keeps failing. */
#ifndef KVC_COMMIT_H
#define KVC_COMMIT_H

#include "behaviour/txn.h"

/* What a request remembers from one attempt to the next. Starts zeroed. */
struct kvc_retry {
	unsigned int conflicts;
	unsigned long attempt_jiffies;
	unsigned long turn_until;
};

int kvc_commit(struct kvc_txn *txn, const struct kvc_retry *retry);
int kvc_retry_again(struct kvcache *cache, struct kvc_retry *retry);
void kvc_retry_done(struct kvcache *cache, struct kvc_retry *retry);

#endif
