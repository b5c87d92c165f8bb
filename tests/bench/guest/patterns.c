// SPDX-License-Identifier: GPL-2.0-only
/* Access patterns that trouble one policy or another. A miss stores the key. */
#include <math.h>
#include <string.h>

#include "experiments.h"
#include "store.h"

#define WINDOW 2000		/* requests for each point of a chart */
#define WINDOWS 60
#define POPULAR_KEYS 20000
#define SKEW 0.9
#define SCAN_HOT_KEYS 4000
#define SCAN_START 40000
#define SCAN_END 60000
#define PHASE 30000		/* requests before the hot set moves */
#define PICTURE_CAP (2ULL * MIB)
#define PICTURE_KEYS_MAX (PICTURE_CAP / VALUE_LEN * 2)

struct request {
	struct key key;
	size_t len;
};

/* A rank below POPULAR_KEYS, from the continuous form of Zipf's law. */
static uint64_t popular_rank(void)
{
	double uniform = (double)random_below(1 << 30) / (1 << 30);

	return (uint64_t)pow(1 + uniform * (pow(POPULAR_KEYS, 1 - SKEW) - 1), 1 / (1 - SKEW)) - 1;
}

/* Each key has its own size, from 32 bytes to 8 KB, whatever its popularity. */
static struct request mixed(uint64_t step)
{
	uint64_t rank = popular_rank();

	(void)step;
	return (struct request){
		key_of('k', rank), (size_t)(32 * pow(256, (double)(scramble(rank) % 1001) / 1000))
	};
}

static struct request scan(uint64_t step)
{
	if (step >= SCAN_START && step < SCAN_END)
		return (struct request){ key_of('s', step), VALUE_LEN };
	return (struct request){ key_of('k', random_below(SCAN_HOT_KEYS)), VALUE_LEN };
}

static struct request moving(uint64_t step)
{
	return (struct request){ key_of((char)('a' + step / PHASE), popular_rank()), VALUE_LEN };
}

static const struct pattern {
	const char *name;
	struct request (*next)(uint64_t step);
	uint64_t cap_bytes;
} patterns[] = {
	{ "mixed", mixed, 4ULL * MIB },
	{ "scan", scan, MIB },
	{ "moving", moving, MIB / 2 },
};

static void play(const struct pattern *pattern)
{
	double windows[WINDOWS] = { 0 }, total = 0;

	store->open(pattern->cap_bytes);
	for (uint64_t step = 0; step < (uint64_t)WINDOWS * WINDOW; step++) {
		struct request request = pattern->next(step);
		double hit = (double)store->fetch_many(&request.key, 1, request.len);

		windows[step / WINDOW] += 100 * hit / WINDOW;
		total += 100 * hit / WINDOW / WINDOWS;
	}
	figure(total, "%s.hits", pattern->name);
	figure_series(windows, WINDOWS, "%s.windows", pattern->name);
	if (pattern->next == scan)
		figure(windows[SCAN_END / WINDOW], "scan.after");
}

void run_pattern(char **args)
{
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (!strcmp(patterns[i].name, args[0])) {
			play(&patterns[i]);
			return;
		}
	}
	die("no pattern is named %s", args[0]);
}

static bool exists(uint64_t number)
{
	struct key key = key_of('k', number);

	return kvcache_exists(cache, &key, KEY_LEN) == 1;
}

/* Returns how many keys were written by the time of the first eviction. */
static uint64_t fill_to_the_brim(void)
{
	uint64_t keys = 0;

	for (; !cache_stats().evicted_keys; keys += 8)
		store_load('k', keys, keys + 8, VALUE_LEN, 0);
	return keys;
}

/* Fills the cache, reads the keys in order, and adds half as many again. */
void run_lru_picture(char **args)
{
	double *alive = use_memory(PICTURE_KEYS_MAX * sizeof(*alive));
	uint64_t *order = use_memory(PICTURE_KEYS_MAX * sizeof(*order));
	size_t held = 0, count, victims = 0, oldest_victims = 0;
	uint64_t written;

	store->open(PICTURE_CAP);
	cache_configure("maxmemory-samples", args[0]);
	written = fill_to_the_brim();
	for (uint64_t i = 0; i < written; i++) {
		struct key key = key_of('k', i);

		if (store->get(&key) >= 0)
			order[held++] = i;
	}
	for (count = held; count < held + held / 2; count++) {
		order[count] = written++;
		store_load('k', order[count], written, VALUE_LEN, 0);
	}

	for (size_t i = 0; i < count; i++) {
		alive[i] = exists(order[i]);
		victims += alive[i] == 0;
	}
	for (size_t i = 0; i < victims; i++)
		oldest_victims += alive[i] == 0;
	figure(100.0 * (double)oldest_victims / (double)victims, "picture.%s.true", args[0]);
	figure_series(alive, count, "picture.%s.alive", args[0]);
}

/* The share of a full cache's keys that outlast a switch to adaptive and back. */
void run_policy_switch(char **args)
{
	uint64_t before;

	(void)args;
	store->open(PICTURE_CAP);
	store_load('k', 0, PICTURE_KEYS_MAX, VALUE_LEN, 0);
	before = store->count();
	cache_configure("maxmemory-policy", "allkeys-adaptive");
	sleep_for(SECOND);
	cache_configure("maxmemory-policy", store_policy);
	sleep_for(SECOND);
	figure(100.0 * (double)store->count() / (double)before, "switch.kept");
}
