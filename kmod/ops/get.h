/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fast path for GET.
 *
 * Most GETs find no key, or a live one whose value has no blob and fits in a buffer that is
 * in memory. Those run under kvc_read_lock() alone, with no transaction. Apart from per-CPU
 * counters they write only the entry's access word, and only if it changes. Any other GET
 * runs as a transaction, through kvc_op_get().
 */
#ifndef KVC_GET_H
#define KVC_GET_H

#include "txn/txn.h"

struct kvc_open_txn;

int kvc_get_quickly(struct kvcache *cache, struct kvc_iobuf key, struct kvc_iobuf buf,
		    struct kvc_now *now, struct kvc_view *view);
long kvc_get_slowly(struct kvcache *cache, struct kvc_open_txn *open, struct kvc_iobuf key,
		    struct kvc_iobuf buf);
long kvc_get(struct kvcache *cache, struct kvc_iobuf key, struct kvc_iobuf buf);
long kvc_get_copy(struct kvcache *cache, struct kvc_iobuf key, struct kvc_iobuf buf, u32 nr_hits,
		  struct kvc_mark *mark, u64 *deadline_ms);
long kvc_get_if_present(struct kvcache *cache, struct kvc_iobuf key, struct kvc_iobuf buf);

#endif
