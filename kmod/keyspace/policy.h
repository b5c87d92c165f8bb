/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What an entry's access word means, and how it ranks the entry for eviction.
 * The top bits name the scheme that wrote the word, so that a change of policy
 * needs no pass over the keys: a word of another scheme counts as a new key's.
 *
 *             49   48 47                                    8 7    4 3    0
 *   LRU       [  0  ] [           last access, in 1024 ns                 ]
 *   LFU       [  1  ] [       last decay, in seconds          ] [ counter ]
 *   adaptive  [  2  ] [              tick of the last hit            ] [freq]
 */
#ifndef KVC_POLICY_H
#define KVC_POLICY_H

#include <linux/atomic.h>

#include "base/config.h"
#include "memory/entry.h"

enum kvc_scheme { KVC_SCHEME_LRU, KVC_SCHEME_LFU, KVC_SCHEME_ADAPTIVE };

#define KVC_ACCESS_SCHEME	GENMASK_ULL(49, 48)
#define KVC_ACCESS_STAMP	GENMASK_ULL(47, 0)
#define KVC_STAMP_SHIFT		10
/* A hot key's cache line is written once in this many stamps at most. */
#define KVC_STAMP_SLACK		16
/* Higher counts gain little on a steady load, and keep old favourites long after it moves. */
#define KVC_FREQUENCY_MAX	3U

struct kvc_policy {
	const struct kvc_config *config;
	enum kvc_policy_id id;
	enum kvc_scheme scheme;
	u64 since_stamp;	/* when @scheme came into force */
	u64 since_tick;
	/* The adaptive policy's clock: KVC_SHARDS of these make a tick. */
	atomic64_t subticks;
};

void kvc_policy_update(struct kvc_policy *policy, struct kvc_now *now);
u64 kvc_policy_new_access(const struct kvc_policy *policy, struct kvc_now *now);
u64 kvc_policy_accessed(const struct kvc_policy *policy, u64 access, struct kvc_now *now);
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

/* Records a hit. Of two at once one may be lost, which costs only precision. */
static inline void kvc_policy_touch(const struct kvc_policy *policy, struct kvc_entry *entry,
				    struct kvc_now *now)
{
	u64 old = kvc_entry_access(entry);
	u64 access;

	if (kvc_policy_scheme(policy) == KVC_SCHEME_LRU) {
		access = kvc_stamp(now);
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
