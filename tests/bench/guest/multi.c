// SPDX-License-Identifier: GPL-2.0-only
/* Instructions for transactions and scripts on a server that speaks RESP, counted as in costs.c. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "experiments.h"
#include "requests.h"

#define ROUNDS 3
#define COUNTERS 1000
#define SHA_DIGITS 40

/* What a rate limiter sends. */
static void count_requests(size_t count)
{
	for (size_t i = 0; i < count; i++) {
		send_name("MULTI", 0);
		send_on_key("INCR", 'c', i, NULL);
		send_on_key("PEXPIRE", 'c', i, "3600000");
		send_name("EXEC", 0);
		receive_replies(4);
	}
}

static char limiter_sha[SHA_DIGITS];

static void load_limiter(void)
{
	static const char script[] = "local count = redis.call('INCR', KEYS[1])\n"
				     "redis.call('PEXPIRE', KEYS[1], ARGV[1])\n"
				     "return count";
	const char *line;

	send_name("SCRIPT", 2);
	send_bulk("LOAD", strlen("LOAD"));
	send_bulk(script, strlen(script));
	line = receive_line();
	if (strcmp(line, "$40") != 0)
		die("%s replied \"%s\"", store->name, line);
	memcpy(limiter_sha, receive_line(), SHA_DIGITS);
}

/* The same work as count_requests(). */
static void count_in_scripts(size_t count)
{
	for (size_t i = 0; i < count; i++) {
		send_name("EVALSHA", 4);
		send_bulk(limiter_sha, SHA_DIGITS);
		send_bulk("1", 1);
		send_key('c', i);
		send_bulk("3600000", strlen("3600000"));
		receive_replies(1);
	}
}

static void watch_and_read(size_t count)
{
	send_name("WATCH", count);
	for (size_t i = 0; i < count; i++)
		send_key('k', i);
	receive_replies(1);
	for (size_t i = 0; i < count; i++) {
		send_on_key("GET", 'k', i, NULL);
		receive_replies(1);
	}
	send_name("MULTI", 0);
	send_on_key("INCR", 'c', 0, NULL);
	send_name("EXEC", 0);
	receive_replies(3);
}

static void add_floats(size_t count)
{
	send_name("MULTI", 0);
	for (size_t i = 0; i < count; i++)
		send_on_key("INCRBYFLOAT", 'f', i, "0.5");
	send_name("EXEC", 0);
	receive_replies(count + 2);
}

/* The first round makes the keys, and does not count. */
static double cost_for_each(void (*run)(size_t count), size_t count)
{
	double best = INFINITY;

	run(count);
	aftermath();
	for (int round = 0; round < ROUNDS; round++) {
		int64_t start = now_ns(), elapsed;

		run(count);
		elapsed = now_ns() - start;
		best = fmin(best, (double)(elapsed + aftermath()) / (double)count);
	}
	return best;
}

void run_multi(char **args)
{
	store->open(ROOMY_CAP);
	figure(cost_for_each(count_requests, COUNTERS), "multi");
	load_limiter();
	figure(cost_for_each(count_in_scripts, COUNTERS), "script");
	for (; *args; args++) {
		size_t count = parse_number(*args);

		store_load('k', 0, count, VALUE_LEN, 0);
		figure(cost_for_each(watch_and_read, count), "watch.%zu", count);
		figure(cost_for_each(add_floats, count), "floats.%zu", count);
	}
}
