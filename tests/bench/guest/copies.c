// SPDX-License-Identifier: GPL-2.0-only
/*
 * Instructions for a GET through a handle that keeps local copies, and for a SET
 * beside such a handle.
 *
 * Copies would learn a short sequence that is played again and again. So each key
 * is a new draw, and a figure is the mean of one long run that follows a warm-up.
 * The runs over all the keys last about a second or more, so that they pay for
 * renewing the copies when the kernel lapses them.
 */
#include <math.h>
#include <stdlib.h>

#include "experiments.h"
#include "store.h"

#define KEYS 100000
#define HOT_KEYS 100
#define SKEW 0.99
#define WARM_UP_SHARE 4		/* the warm-up has one GET for this many of the run */
#define HOT_GETS 200000
#define ZIPF_GETS 2500000
#define UNIFORM_GETS 1000000

/* For each rank, the weight of the keys up to it. */
static uint64_t weight_up_to[KEYS];

static void weigh_keys(void)
{
	uint64_t sum = 0;

	for (size_t rank = 0; rank < KEYS; rank++) {
		sum += (uint64_t)(0x1p40 * pow((double)rank + 1, -SKEW));
		weight_up_to[rank] = sum;
	}
}

/* Searches a table, because millions of pow() calls take long in an emulated guest. */
static uint64_t draw_zipf(void)
{
	uint64_t point = random_below(weight_up_to[KEYS - 1]), low = 0, high = KEYS - 1;

	while (low < high) {
		uint64_t middle = (low + high) / 2;

		if (weight_up_to[middle] > point)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static uint64_t draw_hot(void)
{
	return random_below(HOT_KEYS);
}

static uint64_t draw_uniform(void)
{
	return random_below(KEYS);
}

static void keep_copies(struct kvcache *handle, size_t bytes)
{
	int error = kvcache_keep_copies(handle, bytes);

	if (error)
		die("cannot keep copies: %s", kvcache_strerror(error));
}

/* Starts with no copies, so that no figure depends on the one before. */
static double cost_of_gets(uint64_t (*draw)(void), size_t count, size_t copies_bytes)
{
	size_t warm_up = count / WARM_UP_SHARE;
	struct key *keys = calloc(warm_up + count, sizeof(*keys));
	double cost;

	if (!keys)
		err(1, "calloc");
	for (size_t i = 0; i < warm_up + count; i++)
		keys[i] = key_of('k', draw());
	keep_copies(cache, copies_bytes);
	cost_of_sequence("get", keys, warm_up, VALUE_LEN);
	cost = cost_of_sequence("get", keys + warm_up, count, VALUE_LEN);
	keep_copies(cache, 0);
	free(keys);
	return cost;
}

static double cost_of_set_beside_copies(size_t copies_bytes)
{
	struct kvcache *reader;
	int error = kvcache_open(&reader, NULL, O_RDONLY);
	double cost;

	if (error)
		die(KVCACHE_DEVICE ": %s", kvcache_open_strerror(error));
	keep_copies(reader, copies_bytes);
	for (size_t i = 0; i < KEYS; i++) {
		struct key key = key_of('k', draw_zipf());

		if (kvcache_get(reader, &key, KEY_LEN, value_sink, VALUE_MAX) != VALUE_LEN)
			die("the reader missed a key");
	}
	cost = cost_of("set", KEYS, VALUE_LEN);
	kvcache_close(reader);
	return cost;
}

void run_copies(char **args)
{
	size_t bytes = parse_number(args[0]);

	weigh_keys();
	store->open(ROOMY_CAP);
	store_load('k', 0, KEYS, VALUE_LEN, 0);
	/* These go first: once anybody has asked for copies, the cache keeps its counters. */
	figure(cost_of("get", KEYS, VALUE_LEN), "get");
	figure(cost_of("set", KEYS, VALUE_LEN), "set");

	figure(cost_of_set_beside_copies(bytes), "set-beside");
	figure(cost_of_gets(draw_zipf, ZIPF_GETS, bytes), "zipf");
	figure(cost_of_gets(draw_uniform, UNIFORM_GETS, bytes), "uniform");
	figure(cost_of_gets(draw_hot, HOT_GETS, bytes), "hot");
	store_load('k', 0, HOT_KEYS, VALUE_LEN, HOUR_MS);
	figure(cost_of_gets(draw_hot, HOT_GETS, bytes), "hot-ttl");
}
