/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing and removing live keys, as the policy says. */
#ifndef KVC_EVICT_H
#define KVC_EVICT_H

#include "cache.h"

int kvc_evict_init(struct kvcache *cache);
void kvc_evict_destroy(struct kvcache *cache);
void kvc_evict_survey(struct kvcache *cache, s64 bytes, struct kvc_now *now);
u32 kvc_evict_one(struct kvcache *cache, struct kvc_now *now);

#endif
