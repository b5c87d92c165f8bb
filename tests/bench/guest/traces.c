// SPDX-License-Identifier: GPL-2.0-only
/* Hit ratios on a trace, whose keys the host has made numbers of one length. */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "experiments.h"
#include "store.h"

#define TRACE_KEY_LEN 8
#define SMALLEST_DATA 2000000	/* bytes; in less, each page of the index moves the count */
#define LARGEST_VALUE 4000
#define CALIBRATION_TRIES 12
#define EQUAL_RAM_VALUE_LEN 1000
#define EQUAL_RAM_REQUESTS 100000
#define EQUAL_RAM_PIPELINE 8	/* short, since Redis counts its buffers against its cap */

/* Leaves an empty cache whose policy remembers nothing. */
static void start_afresh(void)
{
	cache_flush(0);
	cache_configure("maxmemory-policy", "noeviction");
	cache_configure("maxmemory-policy", store_policy);
}

static double keys_that_fit(double cap, uint64_t capacity, size_t len)
{
	double keys;

	cache_set_cap((uint64_t)cap);
	for (uint64_t i = 0; i < 2 * capacity; i++) {
		struct key key = key_of('k', i);

		kvcache_set(cache, key.bytes + KEY_LEN - TRACE_KEY_LEN, TRACE_KEY_LEN,
			    value_source, len, 0);
	}
	keys = (double)store->count();
	start_afresh();
	return keys;
}

/* Sets the cap at which the number of keys held is nearest to @capacity. */
static void calibrate(uint64_t capacity, size_t len)
{
	double key_bytes = (double)len + 48, cap = 65536 + key_bytes * (double)capacity;
	double best_cap = cap, best_gap = INFINITY;

	for (int i = 0; i < CALIBRATION_TRIES && best_gap > (double)capacity / 400; i++) {
		double gap = (double)capacity - keys_that_fit(cap, capacity, len);

		if (fabs(gap) < best_gap) {
			best_gap = fabs(gap);
			best_cap = cap;
		}
		cap += gap * key_bytes;
	}
	cache_set_cap((uint64_t)best_cap);
}

/* Returns what "kvctl replay" has printed. */
static FILE *kvctl_replay(const char *path, size_t len, const char *copies_bytes)
{
	char size[24];
	const char *const argv[] = {
		"kvctl", "replay", "--value-size", size, "--copies", copies_bytes, path, NULL
	};
	posix_spawn_file_actions_t actions;
	FILE *output = tmpfile();
	int status;
	pid_t pid;

	if (!output)
		err(1, "tmpfile");
	snprintf(size, sizeof(size), "%zu", len);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
	errno = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	if (errno)
		err(1, "kvctl");
	if (waitpid(pid, &status, 0) < 0 || status)
		die("kvctl replay failed");
	posix_spawn_file_actions_destroy(&actions);
	return output;
}

static double field(FILE *output, const char *label)
{
	char line[128];

	rewind(output);
	while (fgets(line, sizeof(line), output))
		if (!strncmp(line, label, strlen(label)))
			return strtod(line + strlen(label), NULL);
	die("kvctl replay printed no \"%s\"", label);
}

static void replay(const char *path, size_t len, const char *copies_bytes, const char *row,
		   const char *prefix)
{
	FILE *output = kvctl_replay(path, len, copies_bytes);

	figure(100 * field(output, "hits:") / field(output, "requests:"), "%s.%shits", row, prefix);
	figure(field(output, "keys:"), "%s.%skeys", row, prefix);
	fclose(output);
}

/* The play with copies comes second, since the cache keeps the counters that it makes. */
void run_replay(char **args)
{
	uint64_t capacity = parse_number(args[2]);
	size_t len = MIN(MAX(VALUE_LEN, SMALLEST_DATA / capacity), LARGEST_VALUE);
	char row[NAME_MAX + 24];

	snprintf(row, sizeof(row), "%s.%lu", args[0], capacity);
	store->open(ROOMY_CAP);
	cache_configure("lfu-decay-time", "0");
	calibrate(capacity, len);
	replay(args[1], len, "0", row, "");
	start_afresh();
	replay(args[1], len, args[3], row, "copies.");
}

static size_t read_trace(const char *path, struct key *keys)
{
	FILE *trace = fopen(path, "re");
	size_t count = 0;
	char line[32];

	if (!trace)
		err(1, "%s", path);
	while (count < EQUAL_RAM_REQUESTS && fgets(line, sizeof(line), trace))
		keys[count++] = key_of('k', strtoull(line, NULL, 10));
	fclose(trace);
	return count;
}

/* RAM is the growth over the empty store, so a server's own size is not held against it. */
void run_equal_ram(char **args)
{
	struct key *keys = use_memory(EQUAL_RAM_REQUESTS * sizeof(*keys));
	size_t count = read_trace(args[1], keys), hits = 0;
	int64_t baseline;

	store->open(ROOMY_CAP);
	store->allow(parse_number(args[2]));
	sleep_for(SECOND);
	baseline = free_ram_bytes();
	for (size_t i = 0; i < count; i += EQUAL_RAM_PIPELINE)
		hits += store->fetch_many(keys + i, count - i < EQUAL_RAM_PIPELINE ?
					  count - i : EQUAL_RAM_PIPELINE, EQUAL_RAM_VALUE_LEN);
	figure((double)(baseline - free_ram_bytes()), "%s.ram", args[0]);
	figure(100.0 * (double)hits / (double)count, "%s.hits", args[0]);
}
