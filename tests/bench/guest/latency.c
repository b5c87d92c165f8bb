// SPDX-License-Identifier: GPL-2.0-only
/*
 * The slowest small operation while the cache does something large. "slowest" is
 * all that passes on the one CPU between call and return. "own" leaves out the
 * time for which the caller slept or another task had the CPU.
 */
#include "experiments.h"
#include "store.h"

#define FEW_KEYS 10000
#define MANY_KEYS 1000000
#define DOOMED_KEYS 200000
#define EVICTING_CAP (16ULL * MIB)
#define EVICTING_WRITES 100000
#define SLOW (50 * US)
#define CHECKPOINT_CALLS 64
#define TIMEOUT (20 * SECOND)

static struct {
	int64_t slowest;
	int64_t slowest_own;
	int64_t off_cpu;	/* now_ns() - own_ns() at the last checkpoint */
	uint64_t calls;
} watch;

/* Returns how long this thread has been off the CPU since the last call. */
static int64_t checkpoint(void)
{
	int64_t before = watch.off_cpu;

	watch.off_cpu = now_ns() - own_ns();
	return watch.off_cpu - before;
}

static void start_watch(void)
{
	watch.slowest = 0;
	watch.slowest_own = 0;
	checkpoint();
}

static void record(int64_t start)
{
	int64_t elapsed = now_ns() - start, own = elapsed;

	if (elapsed > SLOW)
		own -= checkpoint();
	else if (++watch.calls % CHECKPOINT_CALLS == 0)
		checkpoint();
	if (elapsed > watch.slowest)
		watch.slowest = elapsed;
	if (own > watch.slowest_own)
		watch.slowest_own = own;
}

static void report(const char *during)
{
	figure((double)watch.slowest, "slowest.%s", during);
	figure((double)watch.slowest_own, "own.%s", during);
}

static void watched_set(char family, uint64_t number)
{
	struct key key = key_of(family, number);
	int64_t start = now_ns();
	bool stored = store->set(&key, VALUE_LEN, 0);

	record(start);
	if (!stored)
		die("%s refused a write", store->name);
}

static void watched_get(char family, uint64_t number)
{
	struct key key = key_of(family, number);
	int64_t start = now_ns();

	store->get(&key);
	record(start);
}

static void add_keys(char family, uint64_t first, uint64_t end)
{
	for (uint64_t i = first; i < end; i++) {
		watched_set(family, i);
		if (i % 8 == 0)
			watched_get(family, random_below(i + 1));
	}
}

static void small_operations(void)
{
	for (int i = 0; i < 500; i++) {
		watched_set('s', random_below(1000));
		watched_get('s', random_below(1000));
	}
}

/* Keeps up small operations until the cache has let go of nearly all its memory. */
static void work_until_drained(void)
{
	int64_t deadline = now_ns() + TIMEOUT;
	struct kvcache_stats stats;

	do {
		small_operations();
		stats = cache_stats();
		if (now_ns() > deadline)
			die("the cache still holds %llu keys in %llu bytes", stats.keys,
			    stats.used_memory);
	} while (stats.keys > 1000 || stats.used_memory > 8ULL * MIB);
}

static void costs_at(uint64_t keys)
{
	figure(cost_of("get", keys, VALUE_LEN), "get.%lu", keys);
	figure(cost_of("set", keys, VALUE_LEN), "set.%lu", keys);
}

void run_growth(char **args)
{
	(void)args;
	store->open(ROOMY_CAP);
	store_load('k', 0, FEW_KEYS, VALUE_LEN, 0);
	costs_at(FEW_KEYS);

	start_watch();
	add_keys('k', FEW_KEYS, MANY_KEYS);
	report("growth");
	costs_at(MANY_KEYS);

	start_watch();
	cache_flush(KVCACHE_F_ASYNC);
	work_until_drained();
	report("flush");
}

static void during_mass_expiry(void)
{
	int64_t deadline = now_ns() + 10 * SECOND;

	for (uint64_t i = 0; i < DOOMED_KEYS; i += BATCH)
		store_load('d', i, i + BATCH, VALUE_LEN, (deadline - now_ns()) / MS);
	sleep_until(deadline - 10 * MS);
	start_watch();
	work_until_drained();
	report("expiry");
}

static void during_eviction(void)
{
	const uint64_t keys = EVICTING_CAP / (KEY_LEN + VALUE_LEN);

	cache_set_cap(EVICTING_CAP);
	start_watch();
	add_keys('e', 0, keys + EVICTING_WRITES);
	report("eviction");
}

void run_disturbances(char **args)
{
	(void)args;
	store->open(ROOMY_CAP);
	during_mass_expiry();
	during_eviction();
}

/* What the guest's own timers and kernel threads add to any call. */
void run_noise(char **args)
{
	(void)args;
	store->open(ROOMY_CAP);
	start_watch();
	add_keys('k', 0, DOOMED_KEYS);
	report("noise");
}
