/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting the RAM for bytes that are reserved, and waiting for it at the ceiling. */
#ifndef KVC_STALL_H
#define KVC_STALL_H

#include "reclaim/claim.h"

int kvc_obtain_parts(struct kvcache *cache, struct kvc_claim *claim, struct kvc_layout *layout,
		     struct kvc_now *now);
int kvc_obtain_table_page(struct kvcache *cache, struct kvc_claim *claim, struct kvc_table *table,
			  struct kvc_now *now);
int kvc_try_table_page(struct kvcache *cache, void *table);

#endif
