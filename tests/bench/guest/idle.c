// SPDX-License-Identifier: GPL-2.0-only
/* How often a store runs while it has keys, no TTLs and no clients at work. */
#include <stdio.h>
#include <string.h>

#include "experiments.h"
#include "server.h"
#include "store.h"

#define KEYS 10000
#define WATCH_SECONDS 10
#define TRACING "/sys/kernel/tracing/"

/* Counts the module's work items and timers as the kernel's tracer sees them run. */
static uint64_t module_wakeups(void)
{
	uint64_t wakeups = 0;
	char line[512];
	FILE *trace;

	require(!write_file(TRACING "trace", ""));
	require(!write_file(TRACING "events/workqueue/workqueue_execute_start/enable", "1"));
	require(!write_file(TRACING "events/timer/timer_expire_entry/enable", "1"));
	require(!write_file(TRACING "events/timer/hrtimer_expire_entry/enable", "1"));
	sleep_for(WATCH_SECONDS * SECOND);
	require(!write_file(TRACING "events/enable", "0"));

	trace = fopen(TRACING "trace", "re");
	if (!trace)
		err(1, TRACING "trace");
	while (fgets(line, sizeof(line), trace))
		wakeups += !!strstr(line, "[kvcache]");
	fclose(trace);
	return wakeups;
}

static uint64_t server_wakeups(void)
{
	uint64_t before = server_sleeps();

	sleep_for(WATCH_SECONDS * SECOND);
	return server_sleeps() - before;
}

/* A count of none means something only if the tracer sees a key expire. */
static void check_tracer(void)
{
	store_load('t', 0, 1, VALUE_LEN, WATCH_SECONDS * 1000 / 2);
	if (!module_wakeups())
		die("the tracer does not see the module's background work");
}

void run_idle(char **args)
{
	store->open(ROOMY_CAP);
	store_load('k', 0, KEYS, VALUE_LEN, 0);
	if (cache)
		check_tracer();
	for (; *args; args++) {
		if (cache)
			cache_configure("expiry", *args);
		/* The store has had TTLs, and must notice that the last one has gone. */
		store_load('t', 0, BATCH, VALUE_LEN, 100);
		sleep_for(2 * SECOND);
		store_read('t', BATCH, 1);
		sleep_for(2 * SECOND);
		figure((double)(cache ? module_wakeups() : server_wakeups()) / WATCH_SECONDS,
		       "%s.idle.wakeups", *args);
	}
}
