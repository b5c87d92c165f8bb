/* SPDX-License-Identifier: GPL-2.0-only */
/* What a writer tells reclaim/room.c about itself. */
#ifndef KVC_CLAIM_H
#define KVC_CLAIM_H

#include "cache.h"

/*
 * A request's standing with the cache, which lasts from one attempt to the next. It starts zeroed,
 * but for @needs_rehearsal.
 *
 * An attempt must neither wait at the gate nor evict for a request whose size it does not know.
 * It fails with EAGAIN instead, having set @postponed. The request then lets go of all that it
 * holds, calls kvc_room_judge() if it needs a rehearsal, calls kvc_room_wait(), and tries again.
 */
struct kvc_permit {
	struct kvc_ticket ticket;
	const struct kvc_spared *spared;	/* as its rehearsal found them, or NULL */
	s64 wait_bytes;		/* the ticket to wait for, or 0 */
	bool postponed;
	bool waited;		/* it has been through the queue, and need not go again */
	bool needs_rehearsal;	/* it has several operations, and nobody has added them up yet */
	bool too_large;		/* eviction cannot make room for them all, so it must not start */
};

/* One attempt's use of memory so far. */
struct kvc_claim {
	struct kvc_permit *permit;
	s64 built_bytes;	/* what it has allocated, and still holds */
	s64 replaced_bytes;	/* what its commit will retire */
	struct kvc_spared spared;	/* those that it has met so far */
	bool no_eviction;	/* it went ahead on what is free, though eviction cannot help it */
};

/* One write's use of memory. */
struct kvc_demand {
	s64 bytes;
	s64 credit_bytes;	/* how far it may take the live bytes past the limit */
	/* The key whose stored value it overwrites, with that value's cost, or NULL. */
	const struct kvc_key *old_key;
	s64 old_bytes;
};

static inline const struct kvc_spared *kvc_claim_spared(const struct kvc_claim *claim)
{
	const struct kvc_spared *spared = claim->permit->spared ?: &claim->spared;

	return spared->count ? spared : NULL;
}

static inline bool kvc_claim_may_evict(struct kvcache *cache, const struct kvc_claim *claim)
{
	return kvc_policy_id(kvc_policy(cache)) != KVC_NOEVICTION && !claim->permit->too_large &&
	       !claim->no_eviction;
}

static inline int kvc_claim_postpone(struct kvc_claim *claim, s64 wait_bytes)
{
	claim->permit->postponed = true;
	claim->permit->wait_bytes = wait_bytes;
	return -EAGAIN;
}

#endif
