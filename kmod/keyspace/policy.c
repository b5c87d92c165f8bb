// SPDX-License-Identifier: GPL-2.0-only
#include "keyspace/policy.h"

#define LFU_COUNTER		GENMASK_ULL(7, 0)
#define LFU_SECOND		GENMASK_ULL(KVC_ACCESS_TOP_BIT, 8)
#define LFU_NEW			5U
#define LFU_MAX			255U

#define ADAPTIVE_FREQUENCY	GENMASK_ULL(3, 0)
#define ADAPTIVE_TICK		GENMASK_ULL(KVC_ACCESS_TOP_BIT, 4)

static bool written_by(u64 access, enum kvc_scheme scheme)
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
static u64 lru_idle(const struct kvc_policy *policy, u64 access, struct kvc_now *now)
{
	u64 stamp = written_by(access, KVC_SCHEME_LRU) ? access : READ_ONCE(policy->since_stamp);

	return max_t(s64, sign_extend64(kvc_stamp(now) - stamp, KVC_ACCESS_TOP_BIT), 0);
}

/*
 * LFU evicts the key that is used least often, so a scan cannot push out the hot keys.
 * Its counter behaves as Redis's does. It starts at LFU_NEW, which gives a new key time
 * to be hit. A hit raises it only by chance, and the higher it is the less likely, so that
 * eight bits reach to about a million hits. It falls by one for each lfu-decay-time that
 * passes, so LFU takes minutes to forget keys that are no longer hot.
 */
struct lfu {
	u64 second;		/* up to when the decay has been applied */
	unsigned int counter;
};

static struct lfu lfu_new(struct kvc_now *now)
{
	return (struct lfu){ kvc_now_local_ns(now) / NSEC_PER_SEC, LFU_NEW };
}

static u64 lfu_access(struct lfu lfu)
{
	return FIELD_PREP(KVC_ACCESS_SCHEME, KVC_SCHEME_LFU) | FIELD_PREP(LFU_SECOND, lfu.second) |
	       lfu.counter;
}

/* The time moves on by whole periods only, so that frequent hits do not hold off the decay. */
static struct lfu lfu_decayed(const struct kvc_policy *policy, u64 access, struct kvc_now *now)
{
	u64 period_s = kvc_config_get(policy->config, KVC_SETTING_LFU_DECAY_TIME) * 60;
	struct lfu lfu = { FIELD_GET(LFU_SECOND, access), FIELD_GET(LFU_COUNTER, access) };
	struct lfu fresh = lfu_new(now);
	u64 periods;

	if (!written_by(access, KVC_SCHEME_LFU))
		return fresh;
	if (!period_s)
		return (struct lfu){ fresh.second, lfu.counter };
	if (fresh.second < lfu.second + period_s)
		return lfu;
	periods = (fresh.second - lfu.second) / period_s;
	lfu.second += periods * period_s;
	lfu.counter -= min_t(u64, periods, lfu.counter);
	return lfu;
}

/* A hit raises the counter once in @odds times, so that many hits are taken as one sure rise. */
static u64 lfu_accessed(const struct kvc_policy *policy, u64 access, u32 nr_hits,
			struct kvc_now *now)
{
	struct lfu lfu = lfu_decayed(policy, access, now);
	u64 factor = kvc_config_get(policy->config, KVC_SETTING_LFU_LOG_FACTOR);

	while (nr_hits && lfu.counter < LFU_MAX) {
		u64 odds = (max(lfu.counter, LFU_NEW) - LFU_NEW) * factor + 1;

		if (mul_u64_u64_shr(kvc_now_random(now), odds, 64) < nr_hits)
			lfu.counter++;
		nr_hits -= min_t(u64, nr_hits, odds);
	}
	return lfu_access(lfu);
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
struct kvc_history kvc_history_of(const struct kvc_policy *policy, u64 access)
{
	if (!written_by(access, KVC_SCHEME_ADAPTIVE))
		return (struct kvc_history){ .tick = READ_ONCE(policy->since_tick) };
	return (struct kvc_history){ FIELD_GET(ADAPTIVE_TICK, access),
				     FIELD_GET(ADAPTIVE_FREQUENCY, access) };
}

u64 kvc_history_access(struct kvc_history history)
{
	return FIELD_PREP(KVC_ACCESS_SCHEME, KVC_SCHEME_ADAPTIVE) |
	       FIELD_PREP(ADAPTIVE_TICK, history.tick) | history.frequency;
}

/* Idle time divided by frequency. A key with no hit ages 16 times as fast as one with one. */
u64 kvc_history_score(struct kvc_history history, u64 tick)
{
	const u32 scale = 1024;
	u64 idle = max_t(s64, sign_extend64(tick - history.tick, KVC_ACCESS_TOP_BIT - 4), 0);

	return (2 * idle + 1) * (history.frequency ? scale / history.frequency : scale * 16);
}

static u64 adaptive_accessed(const struct kvc_policy *policy, u64 access)
{
	struct kvc_history history = kvc_history_of(policy, access);
	u64 tick = kvc_policy_tick(policy) & FIELD_MAX(ADAPTIVE_TICK);

	if (history.tick != tick) {
		history.tick = tick;
		history.frequency = min(history.frequency + 1, KVC_FREQUENCY_MAX);
	}
	return kvc_history_access(history);
}

/* Takes up the policy that the settings now name. */
void kvc_policy_update(struct kvc_policy *policy, struct kvc_now *now)
{
	enum kvc_policy_id id = kvc_config_get(policy->config, KVC_SETTING_POLICY);
	enum kvc_scheme scheme = KVC_SCHEME_LRU;

	if (id == KVC_ALLKEYS_LFU || id == KVC_VOLATILE_LFU)
		scheme = KVC_SCHEME_LFU;
	else if (id == KVC_ALLKEYS_ADAPTIVE)
		scheme = KVC_SCHEME_ADAPTIVE;
	if (scheme != policy->scheme) {
		WRITE_ONCE(policy->since_stamp, kvc_stamp(now));
		/* A new tick, so that the first hit on an old key counts. */
		WRITE_ONCE(policy->since_tick, kvc_policy_tick(policy));
		atomic64_add(KVC_SHARDS, &policy->subticks);
		WRITE_ONCE(policy->scheme, scheme);
	}
	WRITE_ONCE(policy->id, id);
}

/* The access word of a new key. */
u64 kvc_policy_new_access(const struct kvc_policy *policy, struct kvc_now *now)
{
	switch (kvc_policy_scheme(policy)) {
	case KVC_SCHEME_LFU:
		return lfu_access(lfu_new(now));
	case KVC_SCHEME_ADAPTIVE:
		return kvc_history_access((struct kvc_history){ .tick = kvc_policy_tick(policy) });
	default:
		return kvc_stamp(now);
	}
}

/* What a hit makes of the word @access. */
u64 kvc_policy_accessed(const struct kvc_policy *policy, u64 access, struct kvc_now *now)
{
	switch (kvc_policy_scheme(policy)) {
	case KVC_SCHEME_LFU:
		return lfu_accessed(policy, access, 1, now);
	case KVC_SCHEME_ADAPTIVE:
		return adaptive_accessed(policy, access);
	default:
		return kvc_stamp(now);
	}
}

/* Records hits that a process has served from its copy. Only LFU cares how many they were. */
void kvc_policy_touch_often(const struct kvc_policy *policy, struct kvc_entry *entry, u32 nr_hits,
			    struct kvc_now *now)
{
	if (kvc_policy_scheme(policy) == KVC_SCHEME_LFU)
		kvc_entry_set_access(entry,
				     lfu_accessed(policy, kvc_entry_access(entry), nr_hits, now));
}

/*
 * Many keys have the same counter. Random low bits settle such ties, which would otherwise
 * always go against the key that is first in its bucket.
 */
static u64 lfu_score(const struct kvc_policy *policy, u64 access, struct kvc_now *now)
{
	u64 rarity = LFU_MAX - lfu_decayed(policy, access, now).counter;

	return rarity << BITS_PER_BYTE | (u8)kvc_now_random(now);
}

/* The highest score is evicted first. */
u64 kvc_policy_score(const struct kvc_policy *policy, u64 access, struct kvc_now *now)
{
	switch (kvc_policy_scheme(policy)) {
	case KVC_SCHEME_LFU:
		return lfu_score(policy, access, now);
	case KVC_SCHEME_ADAPTIVE:
		return kvc_history_score(kvc_history_of(policy, access), kvc_policy_tick(policy));
	default:
		return lru_idle(policy, access, now);
	}
}

s64 kvc_policy_idle_ms(const struct kvc_policy *policy, u64 access, struct kvc_now *now)
{
	if (kvc_policy_scheme(policy) != KVC_SCHEME_LRU)
		return -EOPNOTSUPP;
	return (lru_idle(policy, access, now) << KVC_STAMP_SHIFT) / NSEC_PER_MSEC;
}

s64 kvc_policy_frequency(const struct kvc_policy *policy, u64 access, struct kvc_now *now)
{
	switch (kvc_policy_scheme(policy)) {
	case KVC_SCHEME_LFU:
		return lfu_decayed(policy, access, now).counter;
	case KVC_SCHEME_ADAPTIVE:
		return kvc_history_of(policy, access).frequency;
	default:
		return -EOPNOTSUPP;
	}
}
