/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting the RAM for bytes that are reserved, and waiting for it at the ceiling. */
#ifndef KVC_STALL_H
#define KVC_STALL_H

#include "reclaim/claim.h"

struct kvc_writer {
	struct kvcache *cache;
	struct kvc_claim *claim;
	const struct kvc_demand *demand;	/* which is in the live bytes by now */
	struct kvc_now *now;
};

int kvc_obtain_parts(const struct kvc_writer *writer);
int kvc_obtain_table_page(const struct kvc_writer *writer, struct kvc_table *table);
int kvc_try_table_page(struct kvcache *cache, void *table);

#endif
