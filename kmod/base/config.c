// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bitops.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "base/config.h"
#include "base/decimal.h"
#include "base/host.h"

struct setting {
	const char *name;
	const char *parameter;
	int (*parse)(const struct setting *setting, const char *text, u64 *value, char *cause);
	const char *const *choices;
	u64 min, max, initial;
};

static const char *const policy_names[KVC_NR_POLICIES] = {
	[KVC_VOLATILE_LRU] = "volatile-lru",
	[KVC_VOLATILE_LFU] = "volatile-lfu",
	[KVC_VOLATILE_RANDOM] = "volatile-random",
	[KVC_VOLATILE_TTL] = "volatile-ttl",
	[KVC_ALLKEYS_LRU] = "allkeys-lru",
	[KVC_ALLKEYS_LFU] = "allkeys-lfu",
	[KVC_ALLKEYS_RANDOM] = "allkeys-random",
	[KVC_ALLKEYS_ADAPTIVE] = "allkeys-adaptive",
	[KVC_NOEVICTION] = "noeviction",
};

static const char *const expiry_names[KVC_NR_EXPIRY_MODES] = {
	[KVC_EXPIRY_PERIODIC] = "periodic",
	[KVC_EXPIRY_SAMPLED] = "sampled",
	[KVC_EXPIRY_TIMED] = "timed",
	[KVC_EXPIRY_LAZY] = "lazy",
};

static const char *const bool_names[] = { "no", "yes" };

static int refuse(char *cause, const char *why)
{
	strscpy(cause, why, KVC_CAUSE_MAX);
	return -EINVAL;
}

/* memparse() has other units, and overflows silently. */
static int parse_size(const struct setting *setting, const char *text, u64 *value, char *cause)
{
	static const struct {
		const char *suffix;
		u64 bytes;
	} units[] = {
		{ "", 1 }, { "b", 1 }, { "k", 1000 }, { "kb", SZ_1K }, { "m", 1000000 },
		{ "mb", SZ_1M }, { "g", 1000000000 }, { "gb", SZ_1G },
	};
	size_t digits = strspn(text, "0123456789");
	u64 count;

	if (!kvc_parse_digits(text, digits, &count))
		for (size_t i = 0; i < ARRAY_SIZE(units); i++)
			if (!strcasecmp(text + digits, units[i].suffix) &&
			    !check_mul_overflow(count, units[i].bytes, value))
				return 0;
	return refuse(cause, "argument must be a memory value");
}

static int parse_between(s64 min, s64 max, const char *text, u64 *value, char *cause)
{
	s64 number;

	if (kvc_parse_decimal(text, strlen(text), &number))
		return refuse(cause, "argument couldn't be parsed into an integer");
	if (number < min || number > max) {
		snprintf(cause, KVC_CAUSE_MAX, "argument must be between %lld and %lld inclusive",
			 min, max);
		return -EINVAL;
	}
	*value = number;
	return 0;
}

static int parse_integer(const struct setting *setting, const char *text, u64 *value, char *cause)
{
	return parse_between(setting->min, setting->max, text, value, cause);
}

static int parse_clamped(const struct setting *setting, const char *text, u64 *value, char *cause)
{
	int err = parse_between(0, INT_MAX, text, value, cause);

	if (!err)
		*value = clamp(*value, setting->min, setting->max);
	return err;
}

static int parse_choice(const struct setting *setting, const char *text, u64 *value, char *cause)
{
	size_t len = 0;

	for (*value = 0; *value <= setting->max; ++*value)
		if (!strcasecmp(text, setting->choices[*value]))
			return 0;
	for (size_t i = 0; i <= setting->max; i++)
		len += scnprintf(cause + len, KVC_CAUSE_MAX - len, "%s%s",
				 i ? ", " : "argument(s) must be one of the following: ",
				 setting->choices[i]);
	return -EINVAL;
}

static int parse_bool(const struct setting *setting, const char *text, u64 *value, char *cause)
{
	if (parse_choice(setting, text, value, cause))
		return refuse(cause, "argument must be 'yes' or 'no'");
	return 0;
}

#define SIZE_SETTING			.parse = parse_size
#define INTEGER_SETTING(lo, hi, start)	.parse = parse_integer, RANGE(lo, hi, start)
#define CLAMPED_SETTING(lo, hi, start)	.parse = parse_clamped, RANGE(lo, hi, start)
#define CHOICE_SETTING(names, start)	.parse = parse_choice, CHOICES(names, start)
#define BOOL_SETTING(start)		.parse = parse_bool, CHOICES(bool_names, start)
#define CHOICES(names, start)		.choices = (names), RANGE(0, ARRAY_SIZE(names) - 1, start)
#define RANGE(lo, hi, start)		.min = (lo), .max = (hi), .initial = (start)
#define SETTING(id, param, config_name, description, ...) \
	{ .name = (config_name), .parameter = #param, __VA_ARGS__ },

static const struct setting settings[KVC_NR_SETTINGS] = { KVC_SETTINGS(SETTING) };

void kvc_config_init(struct kvc_config *config)
{
	for (int i = 0; i < KVC_NR_SETTINGS; i++)
		config->values[i] = settings[i].initial;
	config->values[KVC_SETTING_MAXMEMORY] = round_down(kvc_host_usable_bytes() / 4, PAGE_SIZE);
}

void kvc_config_format(const struct kvc_config *config, enum kvc_setting setting, char *text)
{
	u64 value = kvc_config_get(config, setting);

	if (settings[setting].choices)
		strscpy(text, settings[setting].choices[value], KVC_SETTING_TEXT_MAX);
	else
		snprintf(text, KVC_SETTING_TEXT_MAX, "%llu", value);
}

int kvc_config_parse(struct kvc_config_change *change, enum kvc_setting setting, const char *text)
{
	u64 value;
	int err = settings[setting].parse(&settings[setting], text, &value, change->cause);

	if (err)
		return err;
	change->config.values[setting] = value;
	__set_bit(setting, &change->given);
	return 0;
}

static int parse_pair(struct kvc_config_change *change, const char *name, const char *text)
{
	for (int i = 0; i < KVC_NR_SETTINGS; i++) {
		if (strcasecmp(name, settings[i].name) && strcasecmp(name, settings[i].parameter))
			continue;
		if (test_bit(i, &change->given))
			return refuse(change->cause, "duplicate parameter");
		return kvc_config_parse(change, i, text);
	}
	refuse(change->cause, "unknown setting");
	return -ENOENT;
}

/* @pairs holds names and values in turn, each ended by a NUL. */
int kvc_config_parse_pairs(struct kvc_config_change *change, const char *pairs, size_t len)
{
	for (size_t name = 0, text, end; name < len; name = end + 1, change->bad_index++) {
		int err;

		text = name + strnlen(pairs + name, len - name) + 1;
		end = text < len ? text + strnlen(pairs + text, len - text) : len;
		if (end == len)
			return refuse(change->cause, "a name needs a value, and each a final NUL");
		err = parse_pair(change, pairs + name, pairs + text);
		if (err)
			return err;
	}
	return 0;
}

size_t kvc_config_format_pairs(const struct kvc_config *config, char *pairs, size_t size)
{
	char text[KVC_SETTING_TEXT_MAX];
	size_t len = 0;

	for (int i = 0; i < KVC_NR_SETTINGS; i++) {
		kvc_config_format(config, i, text);
		len += scnprintf(pairs + len, size - len, "%s%c%s%c", settings[i].name, 0, text, 0);
	}
	return len;
}

void kvc_config_apply(struct kvc_config *config, const struct kvc_config_change *change)
{
	unsigned int i;

	for_each_set_bit(i, &change->given, KVC_NR_SETTINGS)
		WRITE_ONCE(config->values[i], change->config.values[i]);
}
