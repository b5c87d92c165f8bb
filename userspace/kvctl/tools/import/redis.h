/* SPDX-License-Identifier: GPL-2.0-only */
/* A connection to Redis through hiredis, with error messages that name the next step. */
#ifndef KVCTL_TOOLS_IMPORT_REDIS_H
#define KVCTL_TOOLS_IMPORT_REDIS_H

#include <hiredis/hiredis.h>

#include "resp/buffer.h"

struct redis_address {
	const char *socket;	/* a path; if NULL, @host and @port count */
	char host[256];
	int port;
};

struct redis {
	struct redis_address address;
	char name[320];
	redisContext *context;
	bool has_answered;
};

/*
 * Set @address first. @timeout_ms limits each wait for the server. Returns an exit
 * status. Call redis_close() even after a failure.
 */
int redis_connect(struct redis *redis, int64_t timeout_ms);
void redis_close(struct redis *redis);

/* Queues a request, in hiredis's format. It goes out when a reply is next awaited. */
void redis_send(struct redis *redis, const char *format, ...);
/* These return a reply for freeReplyObject(), or say why not and return NULL. */
redisReply *redis_read(struct redis *redis);
/* The reply must be of @type. @command names the request, for the error message. */
redisReply *redis_expect(struct redis *redis, const char *command, int type);

/* Says why @reply will not do as the answer to @command. Returns EXIT_FAILURE. */
int redis_fail(const struct redis *redis, const char *command, const redisReply *reply);

static inline struct slice redis_text(const redisReply *reply)
{
	return reply->str ? (struct slice){ reply->str, reply->len } : slice_of("");
}

static inline bool redis_is_error(const redisReply *reply, const char *start)
{
	return reply->type == REDIS_REPLY_ERROR && slice_starts_with(redis_text(reply), start);
}

/* Whether @reply is a cursor and an array, as SCAN and its like give. */
static inline bool redis_is_scan_page(const redisReply *reply)
{
	return reply->elements == 2 && reply->element[0]->type == REDIS_REPLY_STRING &&
	       reply->element[1]->type == REDIS_REPLY_ARRAY;
}

/* Reads "HOST:PORT", and what may follow the port. An empty HOST is that of @origin. */
bool redis_parse_address(const struct redis *origin, const char *text,
			 struct redis_address *address);

#endif
