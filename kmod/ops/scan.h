/* SPDX-License-Identifier: GPL-2.0-only */
/* Walks over the keys, in short steps under one shard's lock at a time. */
#ifndef KVC_SCAN_H
#define KVC_SCAN_H

#include "txn/txn.h"

struct kvc_scan {
	u64 cursor;		/* in and out; 0 at the start and at the end */
	u32 count;		/* about how many keys to look at */
	u32 pattern_len;
	const u8 *pattern;	/* NULL for every key */
	struct kvc_iobuf buf;	/* takes each key as a u32 length, then its bytes */
	u32 buf_used;		/* out: bytes written or, after ENOBUFS, needed */
};

int kvc_scan(struct kvcache *cache, struct kvc_txn *txn, struct kvc_scan *scan);
int kvc_scan_delete(struct kvcache *cache, const struct kvc_key *prefix, u64 *nr_deleted);
int kvc_scan_delete_in(struct kvc_txn *txn, const struct kvc_key *prefix, u64 *nr_deleted);
bool kvc_scan_random(struct kvcache *cache, struct kvc_now *now, u8 *bytes, struct kvc_key *key);

#endif
