/* SPDX-License-Identifier: GPL-2.0-only */
/* Asking Redis about one key, in a transaction where that is allowed, and across redirections. */
#ifndef KVCTL_TOOLS_IMPORT_QUERY_H
#define KVCTL_TOOLS_IMPORT_QUERY_H

#include "keys.h"
#include "resp/parser.h"

/* About how much a server is asked for at once. This keeps its output buffer small. */
#define GROUP_BYTES	(1 << 20)
#define COMMANDS_MAX	4
#define REPLIES_MAX	(2 * COMMANDS_MAX)

/* Its words are @name, any @subcommand, the key, and any @arguments. */
struct request {
	const char *name;
	const char *subcommand;
	const struct args *arguments;
	bool optional;		/* that the server lacks or forbids it is a result, and no error */
};

/* Commands that are sent together about one key. */
struct query {
	const char *title;
	struct request commands[COMMANDS_MAX];
	size_t count;
	bool atomic;
};

struct response {
	struct redisReply *replies[REPLIES_MAX];	/* those of ASKING, MULTI and EXEC too */
	const struct redisReply *results[COMMANDS_MAX];
};

void send_query(struct import_key *key, const struct query *query);
/*
 * Returns an exit status. It leaves the results NULL if the key is to be tried again. A result
 * may be the error WRONGTYPE.
 */
int read_response(struct import *import, struct import_key *key, const struct query *query,
		  struct response *response);
void release_response(struct response *response);

/*
 * Takes the results of PTTL from before and after a read that was sent at @asked_ms. Returns false
 * if they show that the key was rewritten in between.
 */
bool find_deadline(const redisReply *ttl, const redisReply *later_ttl, int64_t asked_ms,
		   int64_t *expire_at_ms);

#endif
