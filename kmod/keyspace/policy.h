/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How each eviction policy ranks keys. reclaim/evict.c picks the keys to rank.
 *
 * All that a policy knows about a key is the 47-bit access word in its entry. A hit
 * updates the word with no lock, and eviction turns it into a score. There are three
 * schemes for the word, each described in policy.c. The random, volatile-ttl and
 * noeviction policies do not rank by it, and keep it as LRU does.
 *
 * The top bits name the scheme that wrote the word, so a change of policy needs no pass
 * over the keys: a word of another scheme counts as that of a new key.
 *
 *             46   45 44                                    8 7    4 3    0
 *   LRU       [  0  ] [       stamp: last access, in units of 8192 ns     ]
 *   LFU       [  1  ] [       last decay, in seconds          ] [ counter ]
 *   adaptive  [  2  ] [              tick of the last hit            ] [freq]
 */
#ifndef KVC_POLICY_H
#define KVC_POLICY_H

#include <linux/atomic.h>

#include "base/config.h"
#include "memory/entry.h"

enum kvc_scheme { KVC_SCHEME_LRU, KVC_SCHEME_LFU, KVC_SCHEME_ADAPTIVE };

#define KVC_ACCESS_SCHEME	GENMASK_ULL(46, 45)
#define KVC_ACCESS_TOP_BIT	44	/* of what each scheme keeps */
#define KVC_ACCESS_STAMP	GENMASK_ULL(KVC_ACCESS_TOP_BIT, 0)
#define KVC_STAMP_SHIFT		13
/* A hit leaves a stamp this recent alone, so that CPUs seldom write to a hot key's entry. */
#define KVC_STAMP_SLACK		2
/*
 * The adaptive scheme's highest frequency. More gains little on a steady load, and keeps
 * keys that were once hot for long after the load has moved on.
 */
#define KVC_FREQUENCY_MAX	3U

struct kvc_policy {
	const struct kvc_config *config;
	enum kvc_policy_id id;
	enum kvc_scheme scheme;
	/* When @scheme came into force. Keys with another scheme's word count as used then. */
	u64 since_stamp;
	u64 since_tick;
	/* The clock that new keys drive (see policy.c): KVC_SHARDS of these make a tick. */
	atomic64_t subticks ____cacheline_aligned;
};

void kvc_policy_update(struct kvc_policy *policy, struct kvc_now *now);
u64 kvc_policy_new_access(const struct kvc_policy *policy, struct kvc_now *now);
u64 kvc_policy_accessed(const struct kvc_policy *policy, u64 access, struct kvc_now *now);
void kvc_policy_touch_often(const struct kvc_policy *policy, struct kvc_entry *entry, u32 nr_hits,
			    struct kvc_now *now);
u64 kvc_policy_score(const struct kvc_policy *policy, u64 access, struct kvc_now *now);
s64 kvc_policy_idle_ms(const struct kvc_policy *policy, u64 access, struct kvc_now *now);
s64 kvc_policy_frequency(const struct kvc_policy *policy, u64 access, struct kvc_now *now);

/* The adaptive scheme's access word, taken apart. */
struct kvc_history {
	u64 tick;
	unsigned int frequency;
};

struct kvc_history kvc_history_of(const struct kvc_policy *policy, u64 access);
u64 kvc_history_access(struct kvc_history history);
u64 kvc_history_score(struct kvc_history history, u64 tick);

static inline u64 kvc_policy_tick(const struct kvc_policy *policy)
{
	return (u64)atomic64_read(&policy->subticks) / KVC_SHARDS;
}

/* Returns whether a new tick has begun. */
static inline bool kvc_policy_add_subticks(struct kvc_policy *policy, u32 nr_subticks)
{
	return (u64)atomic64_add_return(nr_subticks, &policy->subticks) % KVC_SHARDS < nr_subticks;
}

static inline enum kvc_policy_id kvc_policy_id(const struct kvc_policy *policy)
{
	return READ_ONCE(policy->id);
}

static inline enum kvc_scheme kvc_policy_scheme(const struct kvc_policy *policy)
{
	return READ_ONCE(policy->scheme);
}

static inline bool kvc_policy_is_volatile(enum kvc_policy_id id)
{
	return id <= KVC_VOLATILE_TTL;
}

static inline u64 kvc_stamp(struct kvc_now *now)
{
	return kvc_now_local_ns(now) >> KVC_STAMP_SHIFT & KVC_ACCESS_STAMP;
}

/* Records a hit. If two CPUs do so at once, one hit may be lost, which only blurs the rank. */
static inline void kvc_policy_touch(const struct kvc_policy *policy, struct kvc_entry *entry,
				    struct kvc_now *now)
{
	u64 old = kvc_entry_access(entry);
	u64 access;

	if (kvc_policy_scheme(policy) == KVC_SCHEME_LRU) {
		access = kvc_stamp(now);
		/* True if the two stamps differ by less than the slack, either way. */
		if (access - old + KVC_STAMP_SLACK < 2 * KVC_STAMP_SLACK)
			return;
	} else {
		access = kvc_policy_accessed(policy, old, now);
		if (access == old)
			return;
	}
	kvc_entry_set_access(entry, access);
}

#endif
