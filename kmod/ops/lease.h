/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Get-or-lease. When a popular key is missing, all its readers would compute the value at
 * once. Instead the first gets a lease, and the others wait until that ends. Then each looks
 * for the value again, and if there is still none, one of them gets a new lease.
 *
 * So one request may look for its key many times, over several system calls. Only the look
 * that ends it counts as a hit or a miss.
 */
#ifndef KVC_OPS_LEASE_H
#define KVC_OPS_LEASE_H

#include "base/iobuf.h"
#include "cache.h"
#include "keyspace/waitlist.h"

struct kvc_lease_request {
	struct kvc_iobuf key;
	struct kvc_iobuf buf;		/* for the value */
	const void *descriptor;		/* see kvc_lease_abandon_all() */
	u32 lease_ms;			/* how long others are to wait for this caller */
	u64 token;			/* out: of the lease that it got, or 0 */
};

long kvc_lease_ask(struct kvcache *cache, struct kvc_lease_request *request,
		   struct kvc_waitlist **waitlist);
long kvc_lease_ask_and_sleep(struct kvcache *cache, struct kvc_lease_request *request,
			     u32 *wait_ms);
int kvc_lease_give_up(struct kvcache *cache, struct kvc_iobuf key, u64 token);
void kvc_lease_abandon_all(struct kvcache *cache, const void *descriptor);
void kvc_lease_abandon_if_dead(struct kvcache *cache, struct pid *process);

#endif
