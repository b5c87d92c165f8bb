/* SPDX-License-Identifier: GPL-2.0-only */
/* A cache's settings, and their text form. */
#ifndef KVC_CONFIG_H
#define KVC_CONFIG_H

#include <linux/compiler.h>
#include <linux/types.h>

enum kvc_policy_id {
	KVC_VOLATILE_LRU,
	KVC_VOLATILE_LFU,
	KVC_VOLATILE_RANDOM,
	KVC_VOLATILE_TTL,
	KVC_ALLKEYS_LRU,
	KVC_ALLKEYS_LFU,
	KVC_ALLKEYS_RANDOM,
	KVC_ALLKEYS_ADAPTIVE,
	KVC_NOEVICTION,
	KVC_NR_POLICIES
};

enum kvc_expiry_mode {
	KVC_EXPIRY_PERIODIC,
	KVC_EXPIRY_SAMPLED,
	KVC_EXPIRY_TIMED,
	KVC_EXPIRY_LAZY,
	KVC_NR_EXPIRY_MODES
};

/*
 * The one list of settings, for the module parameters, sysfs and the ioctls.
 *
 * X(identifier, module parameter, CONFIG name, description, type with range and default)
 */
#define KVC_SETTINGS(X)									\
	X(MAXMEMORY, maxmemory, "maxmemory",						\
	  "Cap on RAM, such as 100mb; 0 for none (default: a quarter of usable RAM)",	\
	  SIZE_SETTING)									\
	X(POLICY, policy, "maxmemory-policy",						\
	  "What to evict at the cap, such as allkeys-lru (default: noeviction)",	\
	  CHOICE_SETTING(policy_names, KVC_NOEVICTION))					\
	X(SAMPLES, samples, "maxmemory-samples",					\
	  "Keys sampled for each LRU or LFU eviction",					\
	  INTEGER_SETTING(1, 64, 5))							\
	X(HZ, hz, "hz",									\
	  "Rounds of background expiry a second",					\
	  CLAMPED_SETTING(1, 500, 10))							\
	X(LFU_LOG_FACTOR, lfu_log_factor, "lfu-log-factor",				\
	  "How slowly LFU counters rise",						\
	  INTEGER_SETTING(0, INT_MAX, 10))						\
	X(LFU_DECAY_TIME, lfu_decay_time, "lfu-decay-time",				\
	  "Minutes for an LFU counter to fall by one; 0 for never",			\
	  INTEGER_SETTING(0, INT_MAX, 1))						\
	X(EXPIRY, expiry, "expiry",							\
	  "Background expiry: periodic, sampled, timed or lazy",			\
	  CHOICE_SETTING(expiry_names, KVC_EXPIRY_PERIODIC))				\
	X(LAZYFREE, lazyfree_lazy_expire, "lazyfree-lazy-expire",			\
	  "Whether a large value that is found dead is freed in the background",	\
	  BOOL_SETTING(false))

#define KVC_SETTING_ID(id, ...) KVC_SETTING_##id,
enum kvc_setting {
	KVC_SETTINGS(KVC_SETTING_ID)
	KVC_NR_SETTINGS
};

#define KVC_SETTING_TEXT_MAX	24	/* bytes of a formatted value, with its NUL */
#define KVC_CAUSE_MAX		256

struct kvc_config {
	u64 values[KVC_NR_SETTINGS];
};

/*
 * New values for some settings, as the parsers collect them. It starts zeroed. @given
 * has a bit for each setting in it. After an error, @cause says why, and @bad_index
 * tells which pair of name and value was refused.
 */
struct kvc_config_change {
	struct kvc_config config;
	unsigned long given;
	u32 bad_index;
	char cause[KVC_CAUSE_MAX];
};

static inline u64 kvc_config_get(const struct kvc_config *config, enum kvc_setting setting)
{
	return READ_ONCE(config->values[setting]);
}

void kvc_config_init(struct kvc_config *config);
void kvc_config_format(const struct kvc_config *config, enum kvc_setting setting, char *text);
int kvc_config_parse(struct kvc_config_change *change, enum kvc_setting setting, const char *text);
int kvc_config_parse_pairs(struct kvc_config_change *change, const char *pairs, size_t len);
size_t kvc_config_format_pairs(const struct kvc_config *config, char *pairs, size_t size);
void kvc_config_apply(struct kvc_config *config, const struct kvc_config_change *change);

#endif
