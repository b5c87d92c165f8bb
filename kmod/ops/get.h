/* SPDX-License-Identifier: GPL-2.0-only */
/* GET with no transaction, no lock and no write to a shared cache line, for the usual case. */
#ifndef KVC_GET_H
#define KVC_GET_H

#include "txn/txn.h"

int kvc_get_quickly(struct kvcache *cache, u64 key, u32 key_len, u8 __user *buf, u64 buf_len,
		    struct kvc_now *now, struct kvc_view *view);
long kvc_get(struct kvcache *cache, u64 key, u32 key_len, u8 __user *buf, u32 buf_len);

#endif
