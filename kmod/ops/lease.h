/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Get-or-lease. When a popular key is missing, all its readers would compute the value at
 * once. Instead the first gets a lease, and the others sleep until that ends. Then each looks
 * for the value again, and if there is still none, one of them gets a new lease.
 */
#ifndef KVC_OPS_LEASE_H
#define KVC_OPS_LEASE_H

#include "base/iobuf.h"
#include "cache.h"

struct kvc_lease_request {
	struct kvc_iobuf key;
	struct kvc_iobuf buf;		/* for the value */
	struct kvc_holder holder;
	u32 wait_ms;			/* how long to wait for another holder */
	u32 lease_ms;			/* how long others are to wait for this one */
	u64 token;			/* out: of the lease that it got, or 0 */
};

long kvc_lease_get_or_take(struct kvcache *cache, struct kvc_lease_request *request);
int kvc_lease_give_up(struct kvcache *cache, struct kvc_iobuf key, u64 token);
void kvc_lease_abandon_all(struct kvcache *cache, struct kvc_holder holder);

#endif
