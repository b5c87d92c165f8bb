/* SPDX-License-Identifier: GPL-2.0-only */
/* Emptying sparse pages, so that their RAM can go to another size or back to the host. */
#ifndef KVC_COMPACT_H
#define KVC_COMPACT_H

#include "cache.h"

unsigned int kvc_compact(struct kvcache *cache, unsigned int max_chunks);
bool kvc_compact_bytes(struct kvcache *cache, s64 goal_bytes, struct kvc_pace *pace);
void kvc_compact_to(struct kvcache *cache, s64 target_bytes, struct kvc_pace *pace);

#endif
