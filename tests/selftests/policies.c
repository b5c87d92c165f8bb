// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each policy meets the same work and leaves its own pattern of victims. The
 * test of a policy checks that the pattern fits it, and fits none of the others.
 */
#include "lib/harness.h"

#define GROUP_KEYS	300
#define VALUE_LEN	scaled(400)
#define VICTIMS		220

enum group { OLD, OLD_TTL, UNREAD, UNREAD_TTL, SHORT_TTL, GROUPS };

/*
 * OLD keys were read often, before the UNREAD ones were written. SHORT_TTL keys
 * were read both often and last, and have the nearest deadline.
 */
static const struct {
	const char *prefix;
	int64_t ttl_ms;
} groups[] = {
	[OLD] = { "a", 0 },
	[OLD_TTL] = { "b", 9 * HOUR_MS },
	[UNREAD] = { "c", 0 },
	[UNREAD_TTL] = { "d", 9 * HOUR_MS },
	[SHORT_TTL] = { "e", HOUR_MS },
};

struct outcome {
	unsigned int lost[GROUPS];
	bool refused;
	bool follows_a_new_hot_set;
};

static void fill_group(int fd, enum group group)
{
	fill(fd, groups[group].prefix, GROUP_KEYS, VALUE_LEN, groups[group].ttl_ms);
}

/* The adaptive policy counts time in insertions, so some go between the reads. */
static void read_often(int fd, enum group first, enum group last)
{
	for (unsigned int round = 0; round < 4; round++) {
		fill(fd, text("filler:%u", round), GROUP_KEYS / 3, VALUE_LEN, 0);
		for (enum group group = first; group <= last; group++)
			require(read_keys(fd, groups[group].prefix, GROUP_KEYS) == GROUP_KEYS);
	}
	require(delete_prefix(fd, "filler") > 0);
}

static void make_history(int fd)
{
	fill_group(fd, OLD);
	fill_group(fd, OLD_TTL);
	read_often(fd, OLD, OLD_TTL);
	sleep_ms(30);
	fill_group(fd, UNREAD);
	fill_group(fd, UNREAD_TTL);
	sleep_ms(30);
	fill_group(fd, SHORT_TTL);
	read_often(fd, SHORT_TTL, SHORT_TTL);
}

static void overfill(int fd, struct outcome *outcome)
{
	for (unsigned int i = 0; !outcome->refused && stats(fd).evicted_keys < VICTIMS; i++) {
		long result = set_stamped(fd, key_of("new", i), VALUE_LEN, 10 * HOUR_MS);

		require(!result || result == -ENOSPC);
		outcome->refused = result;
	}
	for (int i = 0; i < GROUPS; i++)
		outcome->lost[i] = GROUP_KEYS - count_keys(fd, groups[i].prefix, GROUP_KEYS);
}

static bool follows_a_new_hot_set(int fd)
{
	unsigned int count, hits = 0;

	require(!RUN(fd, FLUSH).status);
	require(!configure(fd, text("maxmemory=%d samples=32", scaled(320 * KB))));
	count = fill_to_cap(fd, "former", VALUE_LEN, HOUR_MS);
	for (int round = 0; round < 4; round++)
		read_keys(fd, "former", count);
	for (int round = 0; round < 6; round++) {
		hits = 0;
		for (unsigned int i = 0; i < count / 2; i++) {
			if (get_stamped(fd, key_of("latter", i)) >= 0)
				hits++;
			else
				set_stamped(fd, key_of("latter", i), VALUE_LEN, HOUR_MS);
		}
	}
	return hits > count / 4;
}

static bool few(unsigned int lost)
{
	return lost < GROUP_KEYS / 30;
}

static bool noeviction(const struct outcome *o)
{
	return o->refused && is_filled_with(o->lost, sizeof(o->lost), 0);
}

static bool allkeys_lru(const struct outcome *o)
{
	return !few(o->lost[OLD]) && few(o->lost[UNREAD]) && few(o->lost[SHORT_TTL]);
}

static bool keeps_what_was_read(const struct outcome *o)
{
	return few(o->lost[OLD]) && few(o->lost[OLD_TTL]) && few(o->lost[SHORT_TTL]);
}

static bool allkeys_lfu(const struct outcome *o)
{
	return keeps_what_was_read(o) && !few(o->lost[UNREAD]) && !o->follows_a_new_hot_set;
}

static bool allkeys_adaptive(const struct outcome *o)
{
	return keeps_what_was_read(o) && !few(o->lost[UNREAD]) && o->follows_a_new_hot_set;
}

static bool allkeys_random(const struct outcome *o)
{
	return !few(o->lost[OLD]) && !few(o->lost[UNREAD]) && !few(o->lost[SHORT_TTL]);
}

static bool spares_keys_without_a_ttl(const struct outcome *o)
{
	return !o->lost[OLD] && !o->lost[UNREAD];
}

static bool volatile_lru(const struct outcome *o)
{
	return spares_keys_without_a_ttl(o) && o->lost[OLD_TTL] > VICTIMS * 3 / 4 &&
	       few(o->lost[SHORT_TTL]);
}

static bool volatile_lfu(const struct outcome *o)
{
	return spares_keys_without_a_ttl(o) && keeps_what_was_read(o) && !few(o->lost[UNREAD_TTL]);
}

static bool volatile_random(const struct outcome *o)
{
	return spares_keys_without_a_ttl(o) && !few(o->lost[OLD_TTL]) &&
	       !few(o->lost[UNREAD_TTL]) && !few(o->lost[SHORT_TTL]);
}

static bool volatile_ttl(const struct outcome *o)
{
	return spares_keys_without_a_ttl(o) && o->lost[SHORT_TTL] > VICTIMS * 3 / 4 &&
	       few(o->lost[UNREAD_TTL]);
}

/* In the order of policies[]. */
static bool (*const fits[])(const struct outcome *) = {
	noeviction, allkeys_lru, allkeys_lfu, allkeys_random, allkeys_adaptive,
	volatile_lru, volatile_lfu, volatile_random, volatile_ttl,
};

static void check_policy(const char *policy)
{
	int fd = scaled_cache("samples=10 lfu_log_factor=0 lfu_decay_time=0");
	struct outcome o = {};
	uint64_t cap;

	require(!configure(fd, text("policy=%s", policy)));
	make_history(fd);
	cap = stats(fd).used_memory + scaled(64 * KB);
	require(!configure(fd, text("maxmemory=%ju", (uintmax_t)cap)));
	/* The peak so far is from before the cap, and includes the fillers. */
	require(!call(fd, KVCACHE_IOC_RESET_STATS, NULL));
	overfill(fd, &o);
	require(o.refused == !strcmp(policy, "noeviction"));
	require(stats(fd).used_memory_peak <= cap);
	o.follows_a_new_hot_set = follows_a_new_hot_set(fd);
	ksft_print_msg("lost %u old, %u with a TTL; %u unread, %u with a TTL; %u short; %s\n",
		       o.lost[OLD], o.lost[OLD_TTL], o.lost[UNREAD], o.lost[UNREAD_TTL],
		       o.lost[SHORT_TTL], o.follows_a_new_hot_set ? "followed" : "did not follow");
	for (size_t i = 0; i < ARRAY_SIZE(fits); i++) {
		bool own = !strcmp(policy, policies[i]);
		bool fitting = (*fits[i])(&o);

		if (fitting != own)
			die("that %s %s", own ? "does not fit" : "also fits", policies[i]);
	}
}

TEST(noeviction_refuses_and_keeps_everything)
{
	check_policy("noeviction");
}

TEST(allkeys_lru_takes_the_longest_idle)
{
	check_policy("allkeys-lru");
}

TEST(allkeys_lfu_takes_the_least_read)
{
	check_policy("allkeys-lfu");
}

TEST(allkeys_random_takes_from_every_group)
{
	check_policy("allkeys-random");
}

TEST(allkeys_adaptive_resists_a_scan_and_follows_a_new_hot_set)
{
	check_policy("allkeys-adaptive");
}

TEST(volatile_lru_takes_the_longest_idle_with_a_ttl)
{
	check_policy("volatile-lru");
}

TEST(volatile_lfu_takes_the_least_read_with_a_ttl)
{
	check_policy("volatile-lfu");
}

TEST(volatile_random_takes_from_every_group_with_a_ttl)
{
	check_policy("volatile-random");
}

TEST(volatile_ttl_takes_the_nearest_deadline)
{
	check_policy("volatile-ttl");
}
