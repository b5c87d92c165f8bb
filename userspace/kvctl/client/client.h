/* SPDX-License-Identifier: GPL-2.0-only */
/* Running Redis commands on one cache, and printing their replies. */
#ifndef KVCTL_CLIENT_CLIENT_H
#define KVCTL_CLIENT_CLIENT_H

#include "commands/commands.h"
#include "print.h"

#define CLIENT_QUEUE_MAX 128

struct client {
	struct print_style style;
	bool stop_on_error;

	struct kvcache *cache;
	struct service *service;
	struct session *session;
	bool failed;		/* some command did */
	bool done;		/* run no more */
	uint64_t line;		/* of stdin, for client_take_line(); 0 for no number */
	uint64_t multi_line;	/* where the last transaction began */

	struct args words;	/* of the queued commands, end to end */
	struct request queue[CLIENT_QUEUE_MAX];
	uint64_t queue_lines[CLIENT_QUEUE_MAX];
	size_t queued;
};

/* Set the first two fields, and leave the rest zero. Returns an exit status. */
int client_open(struct client *client, const char *device);
void client_close(struct client *client);

void client_run(struct client *client, struct request request);

/*
 * Takes a line as it is typed, and overwrites it. Its command may wait for
 * client_flush(), so that many share a system call; @line must last until then.
 */
void client_take_line(struct client *client, char *line, size_t len);
void client_flush(struct client *client);

/* As fail(). @line is 0 if there is no number to give. */
int fail_on_line(uint64_t line, struct slice cause);

/* The ways to give commands. Each returns an exit status. */
int run_arguments(struct client *client, int argc, char **argv, bool last_from_stdin);
int run_stdin(struct client *client);
int run_prompt(struct client *client, const char *device);

#endif
