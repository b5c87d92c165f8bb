// SPDX-License-Identifier: GPL-2.0-only
/*
 * How soon untouched keys go after their deadline, and at what cost, among
 * LASTING_KEYS that live for an hour. A mode is a value of kvcache's "expiry"
 * setting; a peer has just its own.
 */
#include <math.h>

#include "experiments.h"
#include "store.h"

#define LASTING_KEYS 500000
#define BURST_KEYS 50000
#define BURST_WATCH (30 * SECOND)
#define BURST_SAMPLES 128
#define STEADY_TTL_MS 300
#define STEADY_MS 3000
#define STEADY_WRITES_PER_MS 10
#define LONE_TRIALS 20
#define LONE_WATCH (500 * MS)

static double short_lived_keys(void)
{
	return (double)store->count() - LASTING_KEYS;
}

/* A clock of the instructions that others run: neither this thread nor idle time. */
static int64_t background_ns(void)
{
	int64_t idle = idle_ns();

	return now_ns() - own_ns() - idle;
}

/* Reading a dead key removes it, in every mode. */
static void clear(char family, uint64_t keys)
{
	if (short_lived_keys() > 0)
		store_read(family, keys, 1);
	sleep_for(SECOND);
	if (short_lived_keys() != 0)
		die("%s holds %.0f keys too many", store->name, short_lived_keys());
}

/* Every 5 ms at first, then ever more rarely. */
static int64_t next_sample(int64_t after_deadline)
{
	int64_t step = after_deadline < 320 * MS ? 5 * MS : after_deadline / 8;

	return after_deadline + step < BURST_WATCH ? after_deadline + step : BURST_WATCH;
}

static void watch_burst(const char *mode)
{
	double times_ms[BURST_SAMPLES], dead[BURST_SAMPLES], lag_ms = INFINITY;
	int64_t deadline = now_ns() + 5 * SECOND, background;
	size_t samples = 0;

	for (uint64_t i = 0; i < BURST_KEYS; i += 25)
		store_load('b', i, i + 25, VALUE_LEN, (deadline - now_ns()) / MS);
	sleep_until(deadline - 10 * MS);
	background = background_ns();
	for (int64_t after = 0; after < BURST_WATCH; samples++) {
		after = next_sample(after);
		sleep_until(deadline + after);
		dead[samples] = short_lived_keys();
		times_ms[samples] = (double)(now_ns() - deadline) / MS;
		if (dead[samples] == 0)
			lag_ms = fmin(lag_ms, times_ms[samples]);
	}
	figure((double)(background_ns() - background), "%s.burst.instructions", mode);
	figure(lag_ms, "%s.burst.lag-ms", mode);
	figure(dead[samples - 1], "%s.burst.left", mode);
	figure_series(times_ms, samples, "%s.burst.times-ms", mode);
	figure_series(dead, samples, "%s.burst.dead", mode);
	clear('b', BURST_KEYS);
}

/* Dead keys are counted every 7 ms, which is in step with no expiry cycle. */
static void watch_steady(const char *mode)
{
	const double alive = STEADY_TTL_MS * STEADY_WRITES_PER_MS;
	double dead = 0, samples = 0, entry_bytes = 0;
	int64_t background = background_ns(), start = now_ns();
	uint64_t written = 0;

	for (int ms = 0; ms < STEADY_MS; ms++, written += STEADY_WRITES_PER_MS) {
		sleep_until(start + ms * MS);
		store_load('s', written, written + STEADY_WRITES_PER_MS, VALUE_LEN, STEADY_TTL_MS);
		if (ms > STEADY_TTL_MS && ms % 7 == 0) {
			dead += fmax(0, short_lived_keys() - alive);
			samples++;
		}
	}
	figure(dead / samples, "%s.steady.dead", mode);
	if (cache) {
		figure((double)(background_ns() - background) * 1000 / STEADY_MS,
		       "%s.steady.instructions", mode);
		entry_bytes = (double)cache_stats().used_memory / (double)store->count();
		figure(dead / samples * entry_bytes, "%s.steady.dead-bytes", mode);
	}
	sleep_for(2LL * STEADY_TTL_MS * MS);
	clear('s', written);
}

static double lone_lag_ms(uint64_t trial)
{
	int64_t ttl_ms = 20 + (int64_t)random_below(2000);
	int64_t deadline = now_ns() + ttl_ms * MS;

	store_load('l', trial, trial + 1, VALUE_LEN, ttl_ms);
	for (sleep_until(deadline); short_lived_keys() > 0; sleep_for(500 * US))
		if (now_ns() > deadline + LONE_WATCH)
			return INFINITY;
	return (double)(now_ns() - deadline) / MS;
}

static void watch_lone(const char *mode)
{
	double worst_ms = 0;

	for (uint64_t trial = 0; trial < LONE_TRIALS && isfinite(worst_ms); trial++)
		worst_ms = fmax(worst_ms, lone_lag_ms(trial));
	figure(worst_ms, "%s.lone.lag-ms", mode);
	clear('l', LONE_TRIALS);
}

void run_expiry(char **args)
{
	store->open(ROOMY_CAP);
	store_load('k', 0, LASTING_KEYS, VALUE_LEN, HOUR_MS);
	for (; *args; args++) {
		if (cache)
			cache_configure("expiry", *args);
		watch_burst(*args);
		watch_steady(*args);
		watch_lone(*args);
	}
}
