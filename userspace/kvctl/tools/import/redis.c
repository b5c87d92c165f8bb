// SPDX-License-Identifier: GPL-2.0-only
/* Talking to one Redis through hiredis, and explaining its failures. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#include "kvctl/cli.h"
#include "redis.h"

/*
 * This reads errno, so call it straight after the failure. hiredis reports a timeout as
 * EAGAIN or ETIMEDOUT, whose own texts would not help the user.
 */
static const char *describe(const redisContext *context)
{
	if (context->err == REDIS_ERR_IO && (errno == EAGAIN || errno == ETIMEDOUT))
		return "no answer within --timeout";
	return context->errstr;
}

int redis_connect(struct redis *redis, int64_t timeout_ms)
{
	struct timeval timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000 };
	const struct redis_address *address = &redis->address;

	/* hiredis would raise SIGPIPE by writing to a server that has gone. */
	signal(SIGPIPE, SIG_IGN);
	if (address->socket) {
		snprintf(redis->name, sizeof(redis->name), "%s", address->socket);
		redis->context = redisConnectUnixWithTimeout(address->socket, timeout);
	} else {
		snprintf(redis->name, sizeof(redis->name), "%s:%d", address->host, address->port);
		redis->context = redisConnectWithTimeout(address->host, address->port, timeout);
	}
	if (!redis->context)
		out_of_memory();
	if (redis->context->err || redisSetTimeout(redis->context, timeout))
		return fail("cannot connect to Redis at %s: %s: check that it runs and listens there",
			    redis->name, describe(redis->context));
	return EXIT_SUCCESS;
}

void redis_close(struct redis *redis)
{
	redisFree(redis->context);
}

void redis_send(struct redis *redis, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (redisvAppendCommand(redis->context, format, args))
		out_of_memory();
	va_end(args);
}

/*
 * A server that refuses a client, as in protected mode, sends an error and closes at
 * once. Our write may fail first, so look for that error in the socket.
 */
static void explain_hangup(const struct redis *redis)
{
	char reason[1536] = "";

	if (redis->has_answered)
		fail("%s closed the connection: it may have shut down, so see its log",
		     redis->name);
	else if (recv(redis->context->fd, reason, sizeof(reason) - 1, MSG_DONTWAIT) > 0 &&
		 *reason == '-')
		fail("%s refused the connection: %.*s", redis->name,
		     (int)strcspn(reason + 1, "\r\n"), reason + 1);
	else
		fail("%s closed the connection without a reply: see its log%s", redis->name,
		     redis->address.socket ? "" : ", and check that the port takes clients without TLS");
}

redisReply *redis_read(struct redis *redis)
{
	redisContext *context = redis->context;
	void *reply = NULL;

	if (!redisGetReply(context, &reply)) {
		redis->has_answered = true;
		return reply;
	}
	if (context->err == REDIS_ERR_PROTOCOL)
		fail("%s sent what is no Redis reply (%s): check the address", redis->name,
		     context->errstr);
	else if (context->err == REDIS_ERR_EOF || errno == EPIPE || errno == ECONNRESET)
		explain_hangup(redis);
	else
		fail("cannot read from %s: %s", redis->name, describe(context));
	return NULL;
}

int redis_fail(const struct redis *redis, const char *command, const redisReply *reply)
{
	if (reply->type != REDIS_REPLY_ERROR)
		return fail("%s does not answer %s as Redis does: check the address", redis->name,
			    command);
	if (redis_is_error(reply, "NOAUTH"))
		return fail("%s needs a password: put it in the variable REDISCLI_AUTH",
			    redis->name);
	fail("%s refused %s: %s", redis->name, command, reply->str);
	if (redis_is_error(reply, "NOPERM"))
		notice("the ACL user needs +@read on every key that --pattern matches, and also +select for --db, +info on a replica, and +cluster|nodes and +asking on a cluster");
	return EXIT_FAILURE;
}

redisReply *redis_expect(struct redis *redis, const char *command, int type)
{
	redisReply *reply = redis_read(redis);

	if (!reply || reply->type == type)
		return reply;
	redis_fail(redis, command, reply);
	freeReplyObject(reply);
	return NULL;
}

bool redis_parse_address(const struct redis *origin, const char *text,
			 struct redis_address *address)
{
	const char *colon = memrchr(text, ':', strcspn(text, "@,"));
	struct slice host = { text, colon ? colon - text : 0 };

	if (!colon)
		return false;
	if (!host.len)
		host = slice_of(origin->address.host);
	*address = (struct redis_address){ .port = (int)strtol(colon + 1, NULL, 10) };
	snprintf(address->host, sizeof(address->host), "%.*s", (int)host.len, host.data);
	return true;
}
