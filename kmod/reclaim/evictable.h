/* SPDX-License-Identifier: GPL-2.0-only */
/* How much a volatile policy could free, so that a write can ask before it evicts. */
#ifndef KVC_EVICTABLE_H
#define KVC_EVICTABLE_H

#include "cache.h"

bool kvc_volatile_can_free(struct kvcache *cache, s64 bytes, const struct kvc_spared *spared,
			   struct kvc_now *now);

#endif
