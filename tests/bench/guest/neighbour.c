// SPDX-License-Identifier: GPL-2.0-only
/*
 * The interrupts that work on one CPU sends to another, which is busy: function calls and
 * requests to reschedule. What that CPU gets while the first one sleeps is taken off.
 */
#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "../../selftests/lib/cpus.h"
#include "experiments.h"
#include "store.h"

#define OWN_CPU 0
#define OTHER_CPU 1
#define CAP (8ULL * MIB)
#define HOT_KEYS 100
#define WRITES 10000
#define CONFIG_SETS 1000
#define BASELINE_TIME (500 * MS)
#define KINDS 2

static const struct {
	const char *name;
	int64_t (*count)(int cpu);
} kinds[KINDS] = { { "calls", call_interrupts }, { "reschedules", reschedule_interrupts } };

static double baseline_per_ns[KINDS];

static _Noreturn void keep_busy(bool reads, atomic_bool *started)
{
	stay_on_cpu(OTHER_CPU);
	*started = true;
	for (uint64_t turn = 0;; turn++) {
		struct key key = key_of('h', turn % HOT_KEYS);

		if (reads)
			store->get(&key);
	}
}

static pid_t start_neighbour(bool reads)
{
	atomic_bool *started = map_shared(sizeof(*started));
	pid_t neighbour = in_child(keep_busy(reads, started));

	require(eventually(*started));
	return neighbour;
}

/* Runs @work, and gives its duration. @counts gets the interrupts of each kind meanwhile. */
static double count_during(void (*work)(size_t size), size_t size, double counts[KINDS])
{
	int64_t start = now_ns(), before[KINDS];

	for (int kind = 0; kind < KINDS; kind++)
		before[kind] = kinds[kind].count(OTHER_CPU);
	work(size);
	for (int kind = 0; kind < KINDS; kind++)
		counts[kind] = (double)(kinds[kind].count(OTHER_CPU) - before[kind]);
	return (double)(now_ns() - start);
}

static void rest(size_t duration_ns)
{
	sleep_for((int64_t)duration_ns);
}

static void measure_baseline(void)
{
	double elapsed = count_during(rest, BASELINE_TIME, baseline_per_ns);

	for (int kind = 0; kind < KINDS; kind++)
		baseline_per_ns[kind] /= elapsed;
}

static double median(double a, double b, double c)
{
	return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

/* Reports the interrupts that @work causes, divided by @units, as the median of three rounds. */
static void measure(const char *name, void (*work)(size_t size), size_t size, double units)
{
	double counts[3][KINDS];

	for (size_t round = 0; round < ARRAY_SIZE(counts); round++) {
		double elapsed = count_during(work, size, counts[round]);

		for (int kind = 0; kind < KINDS; kind++)
			counts[round][kind] -= baseline_per_ns[kind] * elapsed;
	}
	for (int kind = 0; kind < KINDS; kind++)
		figure(fmax(0, median(counts[0][kind], counts[1][kind], counts[2][kind])) / units,
		       "%s.%s", name, kinds[kind].name);
}

static void write_new_keys(size_t len)
{
	static uint64_t number;

	for (int i = 0; i < WRITES; i++) {
		struct key key = key_of('n', number++);

		require(store->set(&key, len, 0));
	}
}

/* Moves the cap up and down, but not below @cap_bytes, so that nothing is evicted. */
static void move_cap(size_t cap_bytes)
{
	for (int left = CONFIG_SETS; left--;)
		cache_set_cap(cap_bytes << left % 2);
}

static void refill(uint64_t keys, size_t len)
{
	cache_flush(0);
	store_load('k', 0, keys, len, 0);
	store_load('h', 0, HOT_KEYS, VALUE_LEN, 0);
}

void run_neighbour(char **args)
{
	const char *habit = *args++;
	pid_t neighbour;

	if (strcmp(habit, "spins") && strcmp(habit, "reads"))
		die("a neighbour either spins or reads, and \"%s\" is neither", habit);
	stay_on_cpu(OWN_CPU);
	store->open(CAP);
	refill(0, 0);
	neighbour = start_neighbour(!strcmp(habit, "reads"));
	measure_baseline();
	measure(text("%s.config-set", habit), move_cap, CAP, CONFIG_SETS);
	for (; *args; args++) {
		size_t len = parse_number(*args);

		refill(CAP / (KEY_LEN + len), len);
		measure(text("%s.writes.%zu", habit, len), write_new_keys, len, 1);
	}
	kill_child(neighbour);
}
