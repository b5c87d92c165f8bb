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
	struct script_limits scripts;

	struct kvcache *cache;
	struct service *service;
	struct session *session;
	bool failed;		/* some command has failed */
	bool done;		/* run no more commands */
	uint64_t line;		/* the number of the line being run, or 0 for none */
	uint64_t multi_line;	/* the line of the last MULTI */

	struct args words;	/* of the queued commands, end to end */
	struct request queue[CLIENT_QUEUE_MAX];
	uint64_t queue_lines[CLIENT_QUEUE_MAX];
	size_t queued;
};

/* Set the first three fields, and leave the rest zero. Returns an exit status. */
int client_open(struct client *client, const char *device);
void client_close(struct client *client);

void client_run(struct client *client, struct request request);

/*
 * Splits @line in place, and runs or queues its command. Queued commands share a system
 * call at the next client_flush(), and @line must stay valid until then.
 */
void client_take_line(struct client *client, char *line, size_t len);
void client_flush(struct client *client);

/* As fail(). @line is 0 if there is no number to give. */
int fail_on_line(uint64_t line, struct slice cause);

/* The sources of commands. Each returns an exit status. */
int run_arguments(struct client *client, int argc, char **argv, bool last_from_stdin);
/* The words are keys up to a lone comma, and then arguments. */
int run_script(struct client *client, const char *path, int argc, char **argv);
int run_stdin(struct client *client);
int run_prompt(struct client *client, const char *device);

#endif
