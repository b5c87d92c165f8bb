/* SPDX-License-Identifier: GPL-2.0-only */
/* Making a cache smaller, for a lowered cap or for the host's sake. */
#ifndef KVC_SHRINK_H
#define KVC_SHRINK_H

#include "cache.h"

u64 kvc_shrink_to(struct kvcache *cache, s64 target_bytes, struct kvc_pace *pace);
void kvc_shrink_to_cap(struct kvcache *cache);

#endif
