/* SPDX-License-Identifier: GPL-2.0-only */
/* Making a transaction take effect. */
#ifndef KVC_COMMIT_H
#define KVC_COMMIT_H

#include "txn/retry.h"
#include "txn/txn.h"

void kvc_commit_rehearse(struct kvc_txn *txn);
int kvc_validate(struct kvc_txn *txn);
int kvc_commit(struct kvc_txn *txn, const struct kvc_retry *retry);

#endif
