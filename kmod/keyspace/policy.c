// SPDX-License-Identifier: GPL-2.0-only
#include "keyspace/policy.h"

#define LFU_COUNTER		GENMASK_ULL(7, 0)
#define LFU_SECOND		GENMASK_ULL(KVC_ACCESS_TOP_BIT, 8)
#define LFU_NEW			5U
#define LFU_MAX			255U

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

static struct lfu lfu_new(u64 now_ns)
{
	return (struct lfu){ now_ns / NSEC_PER_SEC, LFU_NEW };
}

static u64 lfu_access(struct lfu lfu)
{
	return FIELD_PREP(KVC_ACCESS_SCHEME, KVC_SCHEME_LFU) | FIELD_PREP(LFU_SECOND, lfu.second) |
	       lfu.counter;
}

/* The time moves on by whole periods only, so that frequent hits do not hold off the decay. */
static struct lfu lfu_decayed(const struct kvc_policy *policy, u64 access, u64 now_ns)
{
	u64 period_s = kvc_config_get(policy->config, KVC_SETTING_LFU_DECAY_TIME) * 60;
	struct lfu lfu = { FIELD_GET(LFU_SECOND, access), FIELD_GET(LFU_COUNTER, access) };
	struct lfu fresh = lfu_new(now_ns);
	u64 periods;

	if (!kvc_written_by(access, KVC_SCHEME_LFU))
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

/*
 * A hit raises the counter once in @odds times. So many hits are taken as one sure rise, and
 * @random decides for the rest.
 */
u64 kvc_lfu_accessed(const struct kvc_policy *policy, u64 access, u32 nr_hits, u64 now_ns,
		     u64 random)
{
	struct lfu lfu = lfu_decayed(policy, access, now_ns);
	u64 factor = kvc_config_get(policy->config, KVC_SETTING_LFU_LOG_FACTOR);

	while (nr_hits && lfu.counter < LFU_MAX) {
		u64 odds = (max(lfu.counter, LFU_NEW) - LFU_NEW) * factor + 1;

		if (mul_u64_u64_shr(random, odds, 64) < nr_hits)
			lfu.counter++;
		nr_hits -= min_t(u64, nr_hits, odds);
	}
	return lfu_access(lfu);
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
		return lfu_access(lfu_new(kvc_now_local_ns(now)));
	case KVC_SCHEME_ADAPTIVE:
		return kvc_history_access((struct kvc_history){ .tick = kvc_policy_tick(policy) });
	default:
		return kvc_stamp(now);
	}
}

/*
 * Many keys have the same counter. Random low bits settle such ties, which would otherwise
 * always go against the key that is first in its bucket.
 */
u64 kvc_lfu_score(const struct kvc_policy *policy, u64 access, struct kvc_now *now)
{
	u64 rarity = LFU_MAX - lfu_decayed(policy, access, kvc_now_local_ns(now)).counter;

	return rarity << BITS_PER_BYTE | (u8)kvc_now_random(now);
}

s64 kvc_policy_idle_ms(const struct kvc_policy *policy, u64 access, struct kvc_now *now)
{
	if (kvc_policy_scheme(policy) != KVC_SCHEME_LRU)
		return -EOPNOTSUPP;
	return (kvc_lru_idle(policy, access, now) << KVC_STAMP_SHIFT) / NSEC_PER_MSEC;
}

s64 kvc_policy_frequency(const struct kvc_policy *policy, u64 access, struct kvc_now *now)
{
	switch (kvc_policy_scheme(policy)) {
	case KVC_SCHEME_LFU:
		return lfu_decayed(policy, access, kvc_now_local_ns(now)).counter;
	case KVC_SCHEME_ADAPTIVE:
		return kvc_history_of(policy, access).frequency;
	default:
		return -EOPNOTSUPP;
	}
}
