/* SPDX-License-Identifier: GPL-2.0-only */
/* What a writer and reclaim/room.c tell each other. */
#ifndef KVC_CLAIM_H
#define KVC_CLAIM_H

#include "cache.h"

/* One write's use of memory. */
struct kvc_demand {
	s64 bytes;
	s64 credit_bytes;		/* how far it may take the live bytes past the limit */
	struct kvc_layout *layout;	/* the parts to allocate; NULL for a table's page */
	/* The key whose stored value it overwrites, with that value's cost, or NULL. */
	const struct kvc_key *old_key;
	s64 old_bytes;
};

/* What some writes of one request need, when taken together. */
struct kvc_forecast {
	s64 peak_bytes;		/* the most that they hold at once */
	s64 need_bytes;		/* the most by which that exceeds their credit */
	unsigned long classes;	/* a bit for each class of the store that they use */
};

/* What a request of several operations has learnt from its rehearsal (txn/txn.h). */
struct kvc_rehearsed {
	struct kvc_forecast forecast;
	const struct kvc_spared *spared;
	s64 held_bytes;		/* the part of the forecast that is built already */
	bool too_large;		/* eviction cannot make room for it, so must not begin */
	bool wants_packing;	/* see pack() in permit.c */
	bool packed;
};

/*
 * A request's standing with the cache, which lasts from one attempt to the next. It starts zeroed,
 * but for @several.
 *
 * An attempt must neither wait at the gate nor evict for a request whose size it does not know.
 * It fails with EAGAIN instead, having set @postponed. The request then lets go of all that it
 * holds, is rehearsed if it needs that, calls kvc_permit_resume(), and tries again. An open
 * transaction cannot build its earlier writes again. It keeps them, and repeats only the last.
 */
struct kvc_permit {
	struct kvc_ticket ticket;
	struct kvc_rehearsed *rehearsed;	/* NULL until then */
	u32 wait_pages;		/* the size of the ticket to wait for, or 0 */
	bool several;		/* it has more than one operation */
	bool evicted;		/* keys have gone for it */
	bool postponed;
	bool waited;		/* it has been through the queue, and need not go again */
};

/* One attempt's use of memory so far. */
struct kvc_claim {
	struct kvc_permit *permit;
	s64 built_bytes;	/* what it has allocated, and still holds */
	s64 replaced_bytes;	/* what its commit, or the write under way, will retire */
	s64 shared_bytes;	/* at most what its new values share with stored ones */
	struct kvc_spared spared;	/* those that it has met so far */
	bool replaces_copy;	/* some of @replaced_bytes may live on under another key */
	bool no_eviction;	/* it went ahead on what is free, though eviction cannot help it */
};

static inline bool kvc_permit_needs_rehearsal(const struct kvc_permit *permit)
{
	return permit->several && !permit->rehearsed;
}

static inline const struct kvc_spared *kvc_claim_spared(const struct kvc_claim *claim)
{
	const struct kvc_rehearsed *rehearsed = claim->permit->rehearsed;
	const struct kvc_spared *spared = rehearsed ? rehearsed->spared : &claim->spared;

	return spared->count ? spared : NULL;
}

static inline int kvc_claim_postpone(struct kvc_claim *claim, s64 wait_bytes)
{
	claim->permit->postponed = true;
	claim->permit->wait_pages = DIV_ROUND_UP(wait_bytes, PAGE_SIZE);
	return -EAGAIN;
}

/* Adds a write to a forecast, which may start zeroed. */
static inline void kvc_forecast_add(struct kvc_forecast *forecast, const struct kvc_claim *claim,
				    const struct kvc_demand *demand)
{
	s64 bytes = claim->built_bytes + demand->bytes;

	if (!forecast->peak_bytes || bytes - demand->credit_bytes > forecast->need_bytes)
		forecast->need_bytes = bytes - demand->credit_bytes;
	forecast->peak_bytes = max(forecast->peak_bytes, bytes);
	if (demand->layout)
		forecast->classes |= kvc_layout_classes(demand->layout);
}

#endif
