/* SPDX-License-Identifier: GPL-2.0-only */
/* Removing keys until a goal is met, for a writer, a lowered cap and the host alike. */
#ifndef KVC_GOAL_H
#define KVC_GOAL_H

#include "cache.h"

struct kvc_goal {
	s64 bytes;		/* still to remove; the goal is met at 0 or less */
	/*
	 * With @to_limit, the goal is also met once the live bytes are no more than @credit_bytes
	 * past the limit. Others may be removing keys for the same excess, or may raise the cap.
	 */
	s64 credit_bytes;
	bool to_limit;
	bool evicts;		/* if not, only dead keys go */
	bool none_dead;		/* the last look found no dead key */
	const struct kvc_spared *spared;	/* may be NULL */
	struct kvc_now *now;
	struct kvc_pace *pace;	/* NULL if the work is urgent */
	u64 nr_evicted;
};

bool kvc_goal_pursue(struct kvcache *cache, struct kvc_goal *goal);

#endif
