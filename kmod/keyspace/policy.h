/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How each eviction policy ranks keys. reclaim/evict.c picks the keys to rank.
 *
 * All that a policy knows about a key is the access word in its entry. A hit
 * updates the word with no lock, and eviction turns it into a score. There are three
 * schemes for the word, each described with its code. The random, volatile-ttl and
 * noeviction policies do not rank by it, and keep it as LRU does.
 *
 * The top bits name the scheme that wrote the word, so a change of policy needs no pass
 * over the keys: a word of another scheme counts as that of a new key.
 *
 *             46   45 44                                    8 7    4 3    0
 *   LRU       [  0  ] [       stamp: last access, in units of 8192 ns     ]
 *   LFU       [  1  ] [       last decay, in seconds          ] [ counter ]
 *   adaptive  [  2  ] [              tick of the last hit            ] [freq]
 *
 * That is with 4 KiB pages. Each doubling of the page leaves the word one bit fewer, and
 * doubles the unit of a stamp.
 */
#ifndef KVC_POLICY_H
#define KVC_POLICY_H

#include <linux/atomic.h>

#include "base/config.h"
#include "memory/entry.h"

enum kvc_scheme { KVC_SCHEME_LRU, KVC_SCHEME_LFU, KVC_SCHEME_ADAPTIVE };

#define KVC_ACCESS_TOP_BIT	(61 - KVC_SHAPE_BITS)	/* of what each scheme keeps */
#define KVC_ACCESS_SCHEME	GENMASK_ULL(KVC_ACCESS_TOP_BIT + 2, KVC_ACCESS_TOP_BIT + 1)
#define KVC_ACCESS_STAMP	GENMASK_ULL(KVC_ACCESS_TOP_BIT, 0)
#define KVC_ACCESS_TICK		GENMASK_ULL(KVC_ACCESS_TOP_BIT, 4)
#define KVC_ACCESS_FREQUENCY	GENMASK_ULL(3, 0)
#define KVC_STAMP_SHIFT		(57 - KVC_ACCESS_TOP_BIT)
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
	/* New keys drive this clock: see struct kvc_history. KVC_SHARDS of these make a tick. */
	atomic64_t subticks ____cacheline_aligned;
};

void kvc_policy_update(struct kvc_policy *policy, struct kvc_now *now);
u64 kvc_policy_new_access(const struct kvc_policy *policy, struct kvc_now *now);
u64 kvc_lfu_accessed(const struct kvc_policy *policy, u64 access, u32 nr_hits, u64 now_ns,
		     u64 random);
u64 kvc_lfu_score(const struct kvc_policy *policy, u64 access, struct kvc_now *now);
s64 kvc_policy_idle_ms(const struct kvc_policy *policy, u64 access, struct kvc_now *now);
s64 kvc_policy_frequency(const struct kvc_policy *policy, u64 access, struct kvc_now *now);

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

static __always_inline u64 kvc_stamp(struct kvc_now *now)
{
	return kvc_now_local_ns(now) >> KVC_STAMP_SHIFT & KVC_ACCESS_STAMP;
}

static inline bool kvc_written_by(u64 access, enum kvc_scheme scheme)
{
	return FIELD_GET(KVC_ACCESS_SCHEME, access) == scheme;
}

/*
 * LRU evicts the key that has been idle for longest. A hit stamps the key with the time,
 * and the score is the stamp's age. A loop or a scan over more keys than fit defeats it,
 * because each key is evicted just before it is needed again.
 *
 * Stamps wrap after nine years, and an age is right for half of that. A stamp that seems
 * to lie in the future came from another CPU's clock, and has age 0.
 */
static __always_inline u64 kvc_lru_idle(const struct kvc_policy *policy, u64 access,
					struct kvc_now *now)
{
	if (unlikely(!kvc_written_by(access, KVC_SCHEME_LRU)))
		access = READ_ONCE(policy->since_stamp);
	return max_t(s64, sign_extend64(kvc_stamp(now) - access, KVC_ACCESS_TOP_BIT), 0);
}

/*
 * The adaptive scheme is for loads on which neither LRU nor LFU does well throughout. It
 * evicts the key with the most idle time for its frequency, and keys that were never hit
 * long before the others. So a scan does little harm, yet a key that was once hot goes
 * when it has been idle for long enough.
 *
 * It counts time in ticks. One passes whenever 1/32 of the keys held have been inserted,
 * so it fits any cache's size and speed with no setting. A key's frequency rises once in a
 * tick at most, because a burst of hits says little about the long run. The scheme also
 * remembers the keys that it evicted: see ghosts.h.
 *
 * While no new keys come in, no tick passes, and it learns nothing from hits.
 */
struct kvc_history {
	u64 tick;
	unsigned int frequency;
};

static __always_inline struct kvc_history kvc_history_of(const struct kvc_policy *policy,
							 u64 access)
{
	if (unlikely(!kvc_written_by(access, KVC_SCHEME_ADAPTIVE)))
		return (struct kvc_history){ .tick = READ_ONCE(policy->since_tick) };
	return (struct kvc_history){ FIELD_GET(KVC_ACCESS_TICK, access),
				     FIELD_GET(KVC_ACCESS_FREQUENCY, access) };
}

static __always_inline u64 kvc_history_access(struct kvc_history history)
{
	return FIELD_PREP(KVC_ACCESS_SCHEME, KVC_SCHEME_ADAPTIVE) |
	       FIELD_PREP(KVC_ACCESS_TICK, history.tick) | history.frequency;
}

/* Idle time divided by frequency. A key with no hit ages 16 times as fast as one with one. */
static __always_inline u64 kvc_history_score(struct kvc_history history, u64 tick)
{
	const u32 scale = 1024;
	u64 idle = max_t(s64, sign_extend64(tick - history.tick, KVC_ACCESS_TOP_BIT - 4), 0);

	return (2 * idle + 1) * (history.frequency ? scale / history.frequency : scale * 16);
}

/* The highest score is evicted first. Each eviction asks for some twenty, so this is inline. */
static __always_inline u64 kvc_policy_score(const struct kvc_policy *policy, u64 access,
					    struct kvc_now *now)
{
	enum kvc_scheme scheme = kvc_policy_scheme(policy);

	if (scheme == KVC_SCHEME_LRU)
		return kvc_lru_idle(policy, access, now);
	if (scheme == KVC_SCHEME_ADAPTIVE)
		return kvc_history_score(kvc_history_of(policy, access), kvc_policy_tick(policy));
	return kvc_lfu_score(policy, access, now);
}

static __always_inline u64 kvc_adaptive_accessed(const struct kvc_policy *policy, u64 access)
{
	struct kvc_history history = kvc_history_of(policy, access);
	u64 tick = kvc_policy_tick(policy) & FIELD_MAX(KVC_ACCESS_TICK);

	if (history.tick != tick) {
		history.tick = tick;
		history.frequency = min(history.frequency + 1, KVC_FREQUENCY_MAX);
	}
	return kvc_history_access(history);
}

/* What a hit makes of the word @access. */
static __always_inline u64 kvc_policy_accessed(const struct kvc_policy *policy, u64 access,
					       struct kvc_now *now)
{
	enum kvc_scheme scheme = kvc_policy_scheme(policy);

	if (scheme == KVC_SCHEME_ADAPTIVE)
		return kvc_adaptive_accessed(policy, access);
	if (scheme == KVC_SCHEME_LFU)
		return kvc_lfu_accessed(policy, access, 1, kvc_now_local_ns(now),
					kvc_now_random(now));
	return kvc_stamp(now);
}

/* Records a hit. If two CPUs do so at once, one hit may be lost, which only blurs the rank. */
static __always_inline void kvc_policy_touch(const struct kvc_policy *policy,
					     struct kvc_entry *entry, struct kvc_now *now)
{
	u64 access, old;

	if (kvc_policy_scheme(policy) == KVC_SCHEME_LRU) {
		access = kvc_stamp(now);
		old = kvc_entry_access(entry);
		/* True if the two stamps differ by less than the slack, either way. */
		if (access - old + KVC_STAMP_SLACK < 2 * KVC_STAMP_SLACK)
			return;
	} else {
		old = kvc_entry_access(entry);
		access = kvc_policy_accessed(policy, old, now);
		if (access == old)
			return;
	}
	kvc_entry_set_access(entry, access);
}

#endif
