// SPDX-License-Identifier: GPL-2.0-only
/*
 * Instructions for one operation: client, kernel and server together. The guest
 * has one CPU, so its clock counts whatever any of them runs. A round of writes
 * also pays for any time that it waits, and for the work that it leaves behind.
 */
#include <math.h>
#include <string.h>

#include "experiments.h"
#include "store.h"

#define KEYS 50000
#define COUNTERS 1000
#define ROUNDS 3
#define ROUND_KEYS_MAX 32000
#define ROUND_KEYS_MIN BATCH
#define ROUND_TIME (40 * MS)	/* ten timer ticks, so that each round has its share */
#define AFTERMATH (200 * MS)
#define EVICTING_CAP (8ULL * MIB)
#define LARGE_BYTES (8ULL * MIB)

static size_t value_len;

static bool get_hit(const struct key *key)
{
	return store->get(key) == (ssize_t)value_len;
}

static bool get_miss(const struct key *key)
{
	return store->get(key) < 0;
}

static bool get_batch(const struct key *keys)
{
	return store->get_many(keys, BATCH).bytes == BATCH * value_len;
}

static bool get_pipeline(const struct key *keys)
{
	return store->get_pipelined(keys, BATCH).bytes == BATCH * value_len;
}

static bool set(const struct key *key)
{
	return store->set(key, value_len, 0);
}

static bool set_with_ttl(const struct key *key)
{
	return store->set(key, value_len, HOUR_MS);
}

static bool set_batch(const struct key *keys)
{
	return store->set_many(keys, BATCH, value_len, 0) == BATCH;
}

static bool incr(const struct key *key)
{
	store->incr(key);
	return true;
}

static const struct operation {
	const char *name;
	bool (*run)(const struct key *keys);
	size_t keys;	/* in one call */
	char family;	/* 'k' exists, 'm' is missing, 'n' is new each time, 'c' counts */
	bool writes;
} operations[] = {
	{ "get", get_hit, 1, 'k', false },
	{ "miss", get_miss, 1, 'm', false },
	{ "get-batch", get_batch, BATCH, 'k', false },
	{ "get-pipeline", get_pipeline, BATCH, 'k', false },
	{ "set", set, 1, 'k', true },
	{ "set-ttl", set_with_ttl, 1, 'k', true },
	{ "set-new", set, 1, 'n', true },
	{ "set-batch", set_batch, BATCH, 'k', true },
	{ "incr", incr, 1, 'c', true },
};

static const struct operation *find_operation(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		if (!strcmp(operations[i].name, name))
			return &operations[i];
	die("no operation is named %s", name);
}

static struct key next_key(char family, uint64_t keys)
{
	static uint64_t new_keys;

	if (family == 'n')
		return key_of(family, new_keys++);
	return key_of(family, random_below(family == 'c' ? COUNTERS : keys));
}

int64_t aftermath(void)
{
	int64_t idle = idle_ns(), start = now_ns(), elapsed;

	sleep_for(AFTERMATH);
	elapsed = now_ns() - start;
	return elapsed - (idle_ns() - idle);
}

static double time_sequence(const struct operation *operation, const struct key *sequence,
			    size_t count)
{
	int64_t start = now_ns(), elapsed;

	for (size_t i = 0; i < count; i += operation->keys)
		if (!operation->run(&sequence[i]))
			die("%s: %s gave the wrong result", store->name, operation->name);
	elapsed = now_ns() - start;
	if (operation->writes)
		elapsed += aftermath();
	return (double)elapsed / (double)count;
}

double cost_of_sequence(const char *name, const struct key *sequence, size_t count, size_t len)
{
	value_len = len;
	return time_sequence(find_operation(name), sequence, count);
}

static double time_round(const struct operation *operation, uint64_t keys, size_t count)
{
	static struct key sequence[ROUND_KEYS_MAX];

	for (size_t i = 0; i < count; i++)
		sequence[i] = next_key(operation->family, keys);
	return time_sequence(operation, sequence, count);
}

/* How many keys make a round of ROUND_TIME, at @cost each. */
static size_t round_keys(double cost)
{
	size_t count = (size_t)fmin(fmax(ROUND_TIME / cost, ROUND_KEYS_MIN), ROUND_KEYS_MAX);

	return count - count % BATCH;
}

double cost_of(const char *name, uint64_t keys, size_t len)
{
	const struct operation *operation = find_operation(name);
	double cost, best = INFINITY;

	value_len = len;
	sleep_for(AFTERMATH);
	/* Two rounds to warm up, and to find the length of those that count. */
	cost = time_round(operation, keys, ROUND_KEYS_MIN);
	cost = time_round(operation, keys, round_keys(cost));
	for (int round = 0; round < ROUNDS; round++)
		best = fmin(best, time_round(operation, keys, round_keys(cost)));
	return best;
}

void run_costs(char **args)
{
	store->open(ROOMY_CAP);
	store_load('k', 0, KEYS, VALUE_LEN, 0);
	for (; *args; args++)
		figure(cost_of(*args, KEYS, VALUE_LEN), "%s", *args);
}

void run_large_values(char **args)
{
	store->open(ROOMY_CAP);
	for (; *args; args++) {
		size_t len = parse_number(*args);
		uint64_t keys = LARGE_BYTES / len;

		store_load('k', 0, keys, len, 0);
		figure(cost_of("get", keys, len), "get.%zu", len);
		figure(cost_of("set", keys, len), "set.%zu", len);
	}
}

void run_evicting_set(char **args)
{
	const uint64_t keys = EVICTING_CAP / (KEY_LEN + VALUE_LEN);

	(void)args;
	store->open(EVICTING_CAP);
	store_fill('k', 0, keys, VALUE_LEN, 0);
	if (store->count() >= keys)
		die("%s is not at its cap", store->name);
	figure(cost_of("set-new", keys, VALUE_LEN), "set-evict");
}
