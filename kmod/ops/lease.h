/* SPDX-License-Identifier: GPL-2.0-only */
/* Get-or-lease: one caller fills a missing key while the others wait. */
#ifndef KVC_FILL_H
#define KVC_FILL_H

#include "cache.h"

long kvc_fill_get(struct kvcache *cache, const struct file *file, struct kvcache_lease *request);
int kvc_fill_give_up(struct kvcache *cache, const struct kvcache_lease *request);
void kvc_fill_abandon(struct kvcache *cache, const struct file *file, fl_owner_t files);

#endif
