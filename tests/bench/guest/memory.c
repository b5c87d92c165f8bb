// SPDX-License-Identifier: GPL-2.0-only
/* RAM as the fall in the guest's free memory, whatever the store says of itself. */
#include <math.h>
#include <stdio.h>

#include "experiments.h"
#include "store.h"

#define HOT_STEP 20		/* every 20th old key is still read */
#define ROUNDS_PER_CAP 8	/* they are read for each eighth of the cap written */
#define SAMPLES_PER_ROUND 4
#define MIXED_ROUNDS (4 * ROUNDS_PER_CAP)

static struct {
	char name[32];
	double cap;
	int64_t baseline;
	double peak;
	double worst_error;	/* of used_memory, as a share of the RAM */
	uint64_t refused;
} load;

static double ram_taken(void)
{
	return (double)(load.baseline - free_ram_bytes());
}

/* Samples are taken in mid-flow, with no time to free anything first. */
static void sample(void)
{
	double ram = ram_taken();

	load.peak = fmax(load.peak, ram);
	if (cache && ram > load.cap / 2)
		load.worst_error = fmax(load.worst_error,
					fabs((double)cache_stats().used_memory / ram - 1));
}

static void start_load(uint64_t cap_bytes)
{
	load.cap = (double)cap_bytes;
	load.baseline = free_ram_bytes();
	store->open(cap_bytes);
}

static void report_load(struct found held)
{
	figure(load.peak / load.cap, "%s.ram", load.name);
	figure((double)(held.keys * KEY_LEN + held.bytes) / load.cap, "%s.held", load.name);
	figure((double)load.refused, "%s.refused", load.name);
	if (cache)
		figure(load.worst_error * 100, "%s.error", load.name);
}

static void write_and_sample(char family, uint64_t first, uint64_t end, size_t len)
{
	uint64_t step = (uint64_t)load.cap / ROUNDS_PER_CAP / SAMPLES_PER_ROUND / len + 1;

	for (; first < end; first += step) {
		load.refused += store_fill(family, first, first + step < end ? first + step : end,
					   len, 0);
		sample();
	}
}

void run_shift(char **args)
{
	uint64_t cap = parse_number(args[0]) * MIB, writes = parse_number(args[2]);
	size_t len = parse_number(args[1]);
	uint64_t old_keys = cap / (KEY_LEN + VALUE_LEN), round = cap / ROUNDS_PER_CAP / len;
	uint64_t hot_keys, old_held;
	struct found held;

	snprintf(load.name, sizeof(load.name), "shift.%zu", len);
	start_load(cap);
	write_and_sample('o', 0, old_keys, VALUE_LEN);
	hot_keys = store_read('o', old_keys, HOT_STEP).keys;
	for (uint64_t done = 0; done < writes; done += round) {
		/* Redis tells accesses apart only if they are a second apart. */
		sleep_for(SECOND);
		store_read('o', old_keys, HOT_STEP);
		write_and_sample('n', done, done + round < writes ? done + round : writes, len);
	}
	figure(100.0 * (double)store_read('o', old_keys, HOT_STEP).keys / (double)hot_keys,
	       "%s.hot", load.name);
	held = store_read('n', writes, 1);
	old_held = store->count() - held.keys;
	held.keys += old_held;
	held.bytes += old_held * VALUE_LEN;
	report_load(held);
}

/* Sizes from 20 bytes to 100 KB, even on a logarithmic scale, over random keys. */
void run_mixed_sizes(char **args)
{
	const uint64_t keys = 20000, cap = parse_number(args[0]) * MIB;

	snprintf(load.name, sizeof(load.name), "mixed");
	start_load(cap);
	for (int i = 0; i < MIXED_ROUNDS * SAMPLES_PER_ROUND; i++) {
		for (size_t bytes = 0; bytes < cap / ROUNDS_PER_CAP / SAMPLES_PER_ROUND;) {
			size_t len = (size_t)(20 * pow(5000, (double)random_below(1001) / 1000));
			struct key key = key_of('k', random_below(keys));

			load.refused += !store->set(&key, len, 0);
			bytes += len;
		}
		sample();
	}
	report_load(store_read('k', keys, 1));
}

void run_density(char **args)
{
	uint64_t keys = parse_number(args[0]);
	size_t len = parse_number(args[1]);
	int64_t ttl_ms = (int64_t)parse_number(args[2]);
	const char *kind = ttl_ms ? "ttl" : "plain";

	store->open(ROOMY_CAP);
	sleep_for(SECOND);
	load.baseline = free_ram_bytes();
	store_load('k', 0, keys, len, ttl_ms);
	/* Time for a server to finish growing its table. */
	sleep_for(2 * SECOND);
	if (store->count() != keys)
		die("%s has dropped keys", store->name);
	figure(ram_taken() / (double)keys, "bytes.%zu.%s", len, kind);
	if (cache) {
		cache_flush(0);
		sleep_for(SECOND);
		figure(ram_taken(), "flushed.%zu.%s", len, kind);
	}
}

void run_tiny_cap(char **args)
{
	(void)args;
	store->open(MIB);
	store_fill('k', 0, 20000, VALUE_LEN, HOUR_MS);
	figure((double)store->count(), "tiny.keys");
}
