// SPDX-License-Identifier: GPL-2.0-only
/* The settings parser, numbers and globs. */
#include <kunit/test.h>
#include <linux/ctype.h>
#include <linux/prandom.h>

#include "base/config.h"
#include "base/decimal.h"
#include "base/glob.h"
#include "base/key.h"

static void settings_take_good_values(struct kunit *test)
{
	static const struct {
		enum kvc_setting setting;
		const char *text, *shown;
	} cases[] = {
		{ KVC_SETTING_MAXMEMORY, "0", "0" },
		{ KVC_SETTING_MAXMEMORY, "007b", "7" },
		{ KVC_SETTING_MAXMEMORY, "1k", "1000" },
		{ KVC_SETTING_MAXMEMORY, "1Kb", "1024" },
		{ KVC_SETTING_MAXMEMORY, "3M", "3000000" },
		{ KVC_SETTING_MAXMEMORY, "100mb", "104857600" },
		{ KVC_SETTING_MAXMEMORY, "2g", "2000000000" },
		{ KVC_SETTING_MAXMEMORY, "5GB", "5368709120" },
		{ KVC_SETTING_MAXMEMORY, "18446744073709551615", "18446744073709551615" },
		{ KVC_SETTING_POLICY, "AllKeys-LFU", "allkeys-lfu" },
		{ KVC_SETTING_SAMPLES, "64", "64" },
		{ KVC_SETTING_HZ, "0", "1" },
		{ KVC_SETTING_HZ, "2147483647", "500" },
		{ KVC_SETTING_EXPIRY, "timed", "timed" },
		{ KVC_SETTING_LAZYFREE, "YES", "yes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct kvc_config_change change = {};
		char text[KVC_SETTING_TEXT_MAX];

		KUNIT_EXPECT_EQ(test, kvc_config_parse(&change, cases[i].setting, cases[i].text),
				0);
		kvc_config_format(&change.config, cases[i].setting, text);
		KUNIT_EXPECT_STREQ(test, text, cases[i].shown);
	}
}

static void settings_refuse_bad_values_with_the_cause(struct kunit *test)
{
	static const struct {
		enum kvc_setting setting;
		const char *text, *cause;
	} cases[] = {
		{ KVC_SETTING_MAXMEMORY, "", "memory value" },
		{ KVC_SETTING_MAXMEMORY, "mb", "memory value" },
		{ KVC_SETTING_MAXMEMORY, "-1", "memory value" },
		{ KVC_SETTING_MAXMEMORY, "1.5gb", "memory value" },
		{ KVC_SETTING_MAXMEMORY, "1tb", "memory value" },
		{ KVC_SETTING_MAXMEMORY, "18014398509481985kb", "memory value" },
		{ KVC_SETTING_MAXMEMORY, "18446744073709551616", "memory value" },
		{ KVC_SETTING_POLICY, "lru", "one of the following" },
		{ KVC_SETTING_SAMPLES, "0", "between 1 and 64" },
		{ KVC_SETTING_SAMPLES, "05", "integer" },
		{ KVC_SETTING_HZ, "-1", "between 0 and 2147483647" },
		{ KVC_SETTING_LAZYFREE, "1", "'yes' or 'no'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct kvc_config_change change = {};

		KUNIT_EXPECT_EQ(test, kvc_config_parse(&change, cases[i].setting, cases[i].text),
				-EINVAL);
		KUNIT_EXPECT_NOT_NULL(test, strstr(change.cause, cases[i].cause));
		KUNIT_EXPECT_EQ(test, change.given, 0);
	}
}

/* Spaces stand for NULs. */
static void expect_pairs(struct kunit *test, const char *words, int err, u32 index)
{
	struct kvc_config_change change = {};
	char pairs[64];

	strscpy(pairs, words, sizeof(pairs));
	strreplace(pairs, ' ', 0);
	KUNIT_EXPECT_EQ(test, kvc_config_parse_pairs(&change, pairs, strlen(words)), err);
	KUNIT_EXPECT_EQ(test, change.bad_index, index);
}

static void pairs_name_the_one_at_fault(struct kunit *test)
{
	expect_pairs(test, "HZ 5 policy noeviction ", 0, 2);
	expect_pairs(test, "hz 5 nothing 1 ", -ENOENT, 1);
	expect_pairs(test, "policy noeviction maxmemory-policy noeviction ", -EINVAL, 1);
	expect_pairs(test, "hz", -EINVAL, 0);
	expect_pairs(test, "hz ", -EINVAL, 0);
	expect_pairs(test, "hz 5", -EINVAL, 0);
}

/* Each input has an allocation of its exact size, so KASAN sees any read past it. */
static void damaged_settings_are_refused_or_read_back(struct kunit *test)
{
	struct kvc_config config;
	struct rnd_state random;
	char pairs[256];

	prandom_seed_state(&random, 1);
	kvc_config_init(&config);
	for (int round = 0; round < 5000; round++) {
		size_t len = kvc_config_format_pairs(&config, pairs, sizeof(pairs));
		struct kvc_config_change change = {}, again = {};
		char *input;

		pairs[prandom_u32_state(&random) % len] =
			"0199-kmgb\0\xff"[prandom_u32_state(&random) % 11];
		if (round % 2)
			len = 1 + prandom_u32_state(&random) % len;
		input = kmemdup(pairs, len, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, input);
		if (kvc_config_parse_pairs(&change, input, len))
			KUNIT_EXPECT_NE(test, change.cause[0], 0);
		else
			kvc_config_apply(&config, &change);
		kfree(input);

		len = kvc_config_format_pairs(&config, pairs, sizeof(pairs));
		KUNIT_ASSERT_EQ(test, kvc_config_parse_pairs(&again, pairs, len), 0);
		KUNIT_ASSERT_MEMEQ(test, &again.config, &config, sizeof(config));
	}
}

static void only_canonical_decimals_parse(struct kunit *test)
{
	static const char *const bad[] = {
		"", "-", "-0", "+1", "01", " 1", "1\n",
		"9223372036854775808", "-9223372036854775809",
	};
	s64 number;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ(test, kvc_parse_decimal(bad[i], strlen(bad[i]), &number), -EDOM);
	KUNIT_EXPECT_EQ(test, kvc_parse_decimal("-9223372036854775808", 20, &number), 0);
	KUNIT_EXPECT_EQ(test, number, S64_MIN);
	KUNIT_EXPECT_EQ(test, kvc_parse_decimal("9223372036854775807", 19, &number), 0);
	KUNIT_EXPECT_EQ(test, number, S64_MAX);
}

static void decimals_print_as_printf_does(struct kunit *test)
{
	static const s64 numbers[] = { 0, 9, 10, -1, -10, 1234567890123, S64_MAX, S64_MIN };
	char text[KVC_DECIMAL_MAX + 1] = "", wanted[KVC_DECIMAL_MAX + 1];

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		snprintf(wanted, sizeof(wanted), "%lld", numbers[i]);
		KUNIT_EXPECT_STREQ(test, kvc_format_decimal(text, numbers[i]), wanted);
	}
}

static void keys_that_differ_in_any_one_byte_are_unequal(struct kunit *test)
{
	u8 a[41] = {}, b[41] = {};

	for (size_t len = 0; len < sizeof(a); len++) {
		for (size_t at = 0; at <= len; at++) {
			b[at] = 1;
			KUNIT_EXPECT_EQ(test, kvc_bytes_equal(a, b, len), at == len);
			b[at] = 0;
		}
	}
}

static void globs_match_as_in_redis(struct kunit *test)
{
	static const struct {
		const char *pattern, *text;
		bool matches;
	} cases[] = {
		{ "*", "", true }, { "**", "", false }, { "a*b*c", "aXbXbc", true },
		{ "a*b", "abc", false }, { "?", "", false }, { "[z-a]", "m", true },
		{ "[^a]", "a", false }, { "[a", "a", true }, { "[", "[", false },
		{ "[]a]", "a", false }, { "[^", "x", true }, { "[a-]", "^", true },
		{ "[\\]]", "]", true }, { "\\*", "a", false }, { "a\\", "a\\", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		KUNIT_EXPECT_EQ_MSG(test, kvc_glob_match(cases[i].pattern, strlen(cases[i].pattern),
							 cases[i].text, strlen(cases[i].text)),
				    cases[i].matches, "%s", cases[i].pattern);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(settings_take_good_values),
	KUNIT_CASE(settings_refuse_bad_values_with_the_cause),
	KUNIT_CASE(pairs_name_the_one_at_fault),
	KUNIT_CASE(damaged_settings_are_refused_or_read_back),
	KUNIT_CASE(only_canonical_decimals_parse),
	KUNIT_CASE(decimals_print_as_printf_does),
	KUNIT_CASE(keys_that_differ_in_any_one_byte_are_unequal),
	KUNIT_CASE(globs_match_as_in_redis),
	{}
};

static struct kunit_suite text_suite = { .name = "kvcache-text", .test_cases = cases };

kunit_test_suite(text_suite);
