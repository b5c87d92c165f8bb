/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The adaptive policy's memory of evicted keys: two ghosts beside each bucket.
 * A key that comes back soon resumes its frequency, and so is not taken for a
 * one-time visitor again. All of it needs the table's lock.
 */
#ifndef KVC_GHOSTS_H
#define KVC_GHOSTS_H

#include "keyspace/policy.h"
#include "keyspace/table.h"

struct kvc_ghosts {
	bool wanted;	/* the table costs memory, so it waits for the first eviction */
	u32 insertions;	/* towards the next subtick */
	u64 bar;	/* a moving average of the victims' scores */
	struct kvc_table table;
};

void kvc_ghosts_remember(struct kvc_ghosts *ghosts, const struct kvc_policy *policy, u32 bucket,
			 u64 hash, u64 access);
u64 kvc_ghosts_admit(struct kvc_ghosts *ghosts, struct kvc_policy *policy, u32 bucket, u64 hash,
		     u32 nr_keys);
void kvc_ghosts_split(struct kvc_ghosts *ghosts, u32 parent, u32 child);

#endif
