/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving memory back: in the background, after a flush, and down to a lowered ceiling. */
#ifndef KVC_TIDY_H
#define KVC_TIDY_H

#include "cache.h"

void kvc_tidy_init(struct kvcache *cache);
void kvc_tidy_now(struct kvcache *cache);
u64 kvc_tidy_down_to(struct kvcache *cache, s64 target_bytes, struct kvc_pace *pace);
void kvc_tidy_to_cap(struct kvcache *cache);

#endif
