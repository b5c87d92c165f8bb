/* SPDX-License-Identifier: GPL-2.0-only */
/* A blocking, pipelined connection to a Redis server. */
#ifndef KVCTL_REDIS_H
#define KVCTL_REDIS_H

#include "commands/reply.h"
#include "commands/resp.h"
#include "input.h"

struct redis_address {
	const char *socket;	/* a path; if NULL, @host and @port count */
	const char *host;
	const char *port;
	int64_t timeout_ms;	/* for each wait on the server */
};

struct redis {
	struct input input;
	struct reply requests;	/* not yet sent */
	char name[320];
};

/* Those that return an int return an exit status, and say what went wrong. */
int redis_connect(struct redis *redis, const struct redis_address *address);
void redis_close(struct redis *redis);

/* These queue a request, which goes out when a reply is next awaited. */
void redis_request(struct redis *redis, const char *const *words);
void redis_request_key(struct redis *redis, const char *command, struct slice key);

/* Waits for the next item of a reply. Its text lasts until the next call. */
int redis_read(struct redis *redis, struct resp_item *item);
/* Fails unless @item is of @type, naming the @command that it answers. */
int redis_check(const struct redis *redis, const char *command, const struct resp_item *item,
		enum resp_type type);
/* Both in turn. */
int redis_expect(struct redis *redis, const char *command, struct resp_item *item,
		 enum resp_type type);

#endif
