// SPDX-License-Identifier: GPL-2.0-only
/* Connecting to each server of an import, and finding out its role and what it allows. */
#include <stdio.h>

#include "kvctl/cli.h"
#include "source.h"

/* A primary pings its replicas every 10 seconds by default, so this is two missed. */
#define SILENCE_MAX_S 20

static int expect_ok(struct redis *redis, const char *command)
{
	redisReply *reply = redis_expect(redis, command, REDIS_REPLY_STATUS);
	int status = reply ? EXIT_SUCCESS : EXIT_FAILURE;

	freeReplyObject(reply);
	return status;
}

static int log_in(struct redis *redis, const struct source *source)
{
	const char *password = getenv("REDISCLI_AUTH") ?: "";

	if (source->user)
		redis_send(redis, "AUTH %s %s", source->user, password);
	else if (*password)
		redis_send(redis, "AUTH %s", password);
	else
		return EXIT_SUCCESS;
	return expect_ok(redis, "AUTH");
}

/* Returns the number after @field in INFO's text, or 0. @field is written "\nNAME:". */
static long info_number(const char *info, const char *field)
{
	const char *found = strstr(info, field);

	return found ? strtol(found + strlen(field), NULL, 10) : 0;
}

/* Returns why the keys of a server may be missing or old, or NULL. */
static const char *replica_fault(const char *info)
{
	if (!strstr(info, "\nrole:slave"))
		return NULL;
	if (info_number(info, "\nmaster_sync_in_progress:"))
		return "is still copying its primary's keys";
	if (info_number(info, "\nmaster_link_down_since_seconds:") < 0)
		return "has never synced with its primary";
	if (!strstr(info, "\nmaster_link_status:up"))
		return "is cut off from its primary";
	if (info_number(info, "\nmaster_last_io_seconds_ago:") > SILENCE_MAX_S)
		return "has stopped hearing from its primary";
	return NULL;
}

int source_check_replica(struct server *server)
{
	const char *fault;
	redisReply *info;

	redis_send(&server->redis, "INFO replication");
	info = redis_expect(&server->redis, "INFO", REDIS_REPLY_STRING);
	if (!info)
		return EXIT_FAILURE;
	fault = replica_fault(info->str);
	freeReplyObject(info);
	return fault ? fail("%s is a replica that %s, so its keys may be missing or old: import from the primary, or wait until they are in sync",
			    server->redis.name, fault) : EXIT_SUCCESS;
}

static void parse_info(struct source *source, struct server *server, char *info)
{
	server->info_allowed = true;
	server->in_cluster = strstr(info, "\ncluster_enabled:1");
	server->is_replica = strstr(info, "\nrole:slave");
	while (info) {
		char database[12], keys[21];

		if (sscanf(strsep(&info, "\n"), "db%11[0-9]:keys=%20[0-9]", database, keys) != 2)
			continue;
		if (strtol(database, NULL, 10) != source->database)
			notice("skipping database %s and its %s keys: import it with --db %s",
			       database, keys, database);
		else if (!server->in_cluster || !server->is_replica)
			source->keys += strtoull(keys, NULL, 10);
	}
}

/* For a user who may not run INFO. Every user may run HELLO, which gives the mode and role. */
static int probe_by_hello(struct server *server)
{
	redisReply *hello;

	redis_send(&server->redis, "HELLO 2");
	hello = redis_expect(&server->redis, "INFO and HELLO", REDIS_REPLY_ARRAY);
	if (!hello)
		return EXIT_FAILURE;
	for (size_t i = 1; i < hello->elements; i += 2) {
		server->in_cluster |= slice_is(redis_text(hello->element[i]), "cluster");
		server->is_replica |= slice_is(redis_text(hello->element[i]), "replica");
	}
	freeReplyObject(hello);
	return EXIT_SUCCESS;
}

static int probe(struct source *source, struct server *server)
{
	int status = EXIT_SUCCESS;
	redisReply *info;

	redis_send(&server->redis, "INFO");
	info = redis_read(&server->redis);
	if (!info)
		return EXIT_FAILURE;
	if (info->type == REDIS_REPLY_STRING)
		parse_info(source, server, info->str);
	else if (redis_is_error(info, "NOPERM") || redis_is_error(info, "ERR unknown"))
		status = probe_by_hello(server);
	else
		status = redis_fail(&server->redis, "the connection", info);
	freeReplyObject(info);
	return status;
}

/*
 * Tries two things that the server may refuse. CLIENT NO-TOUCH, from Redis 7.2 on, keeps
 * the import's reads from changing which keys the server evicts. An empty transaction
 * shows whether this user may use MULTI.
 *
 * A cluster's node does not get the first: it makes Redis 8.0 crash on a key whose slot is
 * migrating, and a migration may start at any time.
 */
static int probe_optional_commands(struct server *server)
{
	static const char *const requests[] = { "CLIENT NO-TOUCH ON", "MULTI", "EXEC" };
	size_t first = server->in_cluster ? 1 : 0;

	for (size_t i = first; i < ARRAY_SIZE(requests); i++)
		redis_send(&server->redis, requests[i]);
	for (size_t i = first; i < ARRAY_SIZE(requests); i++) {
		redisReply *reply = redis_read(&server->redis);

		if (!reply)
			return EXIT_FAILURE;
		server->multi_allowed = reply->type == REDIS_REPLY_ARRAY;
		freeReplyObject(reply);
	}
	return EXIT_SUCCESS;
}

static int select_database(struct redis *redis, int database)
{
	if (!database)
		return EXIT_SUCCESS;
	redis_send(redis, "SELECT %d", database);
	return expect_ok(redis, "SELECT");
}

struct server *source_server(struct source *source, const struct redis_address *address)
{
	struct server *server;

	for (server = source->servers; server; server = server->next)
		if (server->redis.address.socket == address->socket &&
		    server->redis.address.port == address->port &&
		    !strcmp(server->redis.address.host, address->host))
			return server;
	server = calloc(1, sizeof(*server));
	if (!server)
		out_of_memory();
	server->redis.address = *address;
	server->next = source->servers;
	source->servers = server;
	if (redis_connect(&server->redis, source->timeout_ms) || log_in(&server->redis, source) ||
	    probe(source, server) || select_database(&server->redis, source->database) ||
	    probe_optional_commands(server))
		return NULL;
	return server;
}

void source_close(struct source *source)
{
	while (source->servers) {
		struct server *server = source->servers;

		source->servers = server->next;
		redis_close(&server->redis);
		free(server);
	}
}
