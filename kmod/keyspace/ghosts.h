/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The adaptive policy's memory of the keys that it evicted.
 *
 * That policy evicts new keys quickly unless they are hit. A key that is used regularly,
 * but a little too seldom for that, would be new each time and never get a hit. So each
 * victim leaves a ghost: 12 bits of its hash, its frequency and its last tick. A key that
 * is inserted again soon takes up the frequency in its ghost.
 *
 * Each bucket has room for its two newest ghosts. Now and then a key matches another's
 * ghost, which only keeps it for a little longer. Every function here needs the shard's lock.
 */
#ifndef KVC_GHOSTS_H
#define KVC_GHOSTS_H

#include "keyspace/policy.h"
#include "keyspace/table.h"

struct kvc_ghosts {
	bool wanted;		/* set by the first eviction; until then the table gets no pages */
	u64 victim_score;	/* a moving average of the victims' scores */
	struct kvc_table table;
};

void kvc_ghosts_remember(struct kvc_ghosts *ghosts, const struct kvc_policy *policy, u32 bucket,
			 u64 hash, u64 access);
u64 kvc_ghosts_admit(struct kvc_ghosts *ghosts, const struct kvc_policy *policy, u32 bucket,
		     u64 hash);
void kvc_ghosts_split(struct kvc_ghosts *ghosts, u32 parent, u32 child);

#endif
