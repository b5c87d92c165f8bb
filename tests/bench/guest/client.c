// SPDX-License-Identifier: GPL-2.0-only
/*
 * Instructions for one call from another language. A program in tests/bench/clients/ makes the
 * calls, and this times them, so that every language is measured in the same way.
 *
 * The program stores 10,000 keys of 16 bytes with 100-byte values, and prints "ready". Then, for
 * each line "OPERATION COUNT" on its input, it makes COUNT calls one after another, and prints
 * "done". It ends with its input. A server listens on $KVBENCH_SOCKET. The operations are:
 *
 * get	reads keys that were drawn at random beforehand
 * hot	likewise, from the first 100 keys
 * set	writes keys that were drawn at random beforehand, with no TTL
 */
#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "experiments.h"
#include "server.h"
#include "store.h"

#define ROUNDS		3
#define ROUND_TIME	(200 * MS)	/* long enough to have its share of garbage collection */
#define WARM_UP_CALLS	5000		/* enough for Node to compile the loop */

struct client {
	pid_t pid;
	FILE *stream;
};

static void expect(const struct client *client, const char *wanted)
{
	char line[256] = "";

	if (!fgets(line, sizeof(line), client->stream) || strcmp(line, wanted) != 0)
		die("the client printed \"%s\", and not \"%s\"", line, wanted);
}

static struct client start(char **argv)
{
	posix_spawn_file_actions_t actions;
	struct client client;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		err(1, "socketpair");
	setenv("KVBENCH_SOCKET", SERVER_SOCKET, 1);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	errno = posix_spawnp(&client.pid, argv[0], &actions, NULL, argv, environ);
	if (errno)
		err(1, "%s", argv[0]);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	client.stream = fdopen(ends[0], "r");
	if (!client.stream)
		err(1, "fdopen");
	expect(&client, "ready\n");
	return client;
}

static void stop(const struct client *client)
{
	int status;

	fclose(client->stream);
	if (waitpid(client->pid, &status, 0) < 0 || status)
		die("the client failed");
}

static double time_calls(const struct client *client, const char *operation, long count)
{
	int64_t begun = now_ns(), elapsed;

	dprintf(fileno(client->stream), "%s %ld\n", operation, count);
	expect(client, "done\n");
	elapsed = now_ns() - begun;
	if (!strcmp(operation, "set"))
		elapsed += aftermath();
	return (double)elapsed / (double)count;
}

static double cost_of_call(const struct client *client, const char *operation)
{
	long count = lround(ceil(ROUND_TIME / time_calls(client, operation, WARM_UP_CALLS)));
	double best = INFINITY;

	for (int round = 0; round < ROUNDS; round++)
		best = fmin(best, time_calls(client, operation, count));
	return best;
}

void run_client(char **args)
{
	struct client client;

	store->open(ROOMY_CAP);
	client = start(args + 2);
	for (const char *operation; (operation = strsep(&args[1], ","));)
		figure(cost_of_call(&client, operation), "%s.%s", args[0], operation);
	stop(&client);
}
