// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sending a query about one key, and reading its response.
 *
 * A key may be rewritten meanwhile, and the new value must not get the old one's TTL. So
 * PTTL, the read and PTTL again run in one transaction. Where MULTI is refused, as for a user
 * with only +@read, the two TTLs show whether the key was rewritten in between.
 */
#include "kvctl/cli.h"
#include "query.h"
#include "resp/reply.h"

static void send_request(struct redis *redis, const struct request *request, struct slice key)
{
	size_t count = request->arguments ? request->arguments->argc : 0;
	struct reply words = {};

	reply_array(&words, 2 + !!request->subcommand + count);
	reply_string(&words, request->name);
	if (request->subcommand)
		reply_string(&words, request->subcommand);
	reply_bulk(&words, key);
	for (size_t i = 0; i < count; i++)
		reply_bulk(&words, request->arguments->argv[i]);
	if (words.bytes.failed ||
	    redisAppendFormattedCommand(redis->context, words.bytes.data, words.bytes.len))
		out_of_memory();
	buffer_release(&words.bytes);
}

/*
 * After a redirection by ASK, each command needs ASKING before it. A transaction needs
 * only one, before MULTI.
 */
void send_query(struct import_key *key, const struct query *query)
{
	struct redis *redis = &key->server->redis;
	bool multi = query->atomic && key->server->multi_allowed;

	key->in_multi = multi;
	for (size_t i = 0; i < query->count; i++) {
		if (key->asking && !(multi && i))
			redis_send(redis, "ASKING");
		if (multi && !i)
			redis_send(redis, "MULTI");
		send_request(redis, &query->commands[i], key->name);
	}
	if (multi)
		redis_send(redis, "EXEC");
}

/*
 * Handles an error in a response. After a redirection, such as "MOVED SLOT HOST:PORT", or
 * an error that a retry can avoid, the key is left to be tried again. Any other fails the
 * import.
 */
static int handle_error(struct import *import, struct import_key *key,
			const struct query *query, const redisReply *error)
{
	const struct redis *redis = &key->server->redis;
	struct redis_address address;

	key->value_len = -1;
	/* A server that is full refuses even reads in a transaction. */
	if (key->in_multi && redis_is_error(error, "OOM")) {
		key->server->multi_allowed = false;
		return EXIT_SUCCESS;
	}
	if (redis_is_error(error, "TRYAGAIN"))
		return EXIT_SUCCESS;
	key->asking = redis_is_error(error, "ASK ");
	if (!key->server->in_cluster || (!key->asking && !redis_is_error(error, "MOVED ")) ||
	    !redis_parse_address(redis, strrchr(error->str, ' ') + 1, &address))
		return redis_fail(redis, query->title, error);
	key->server = source_server(&import->source, &address);
	return key->server ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* @request is the command that @reply answers, or NULL if that is none of the query's own. */
static bool is_failure(const redisReply *reply, const struct request *request)
{
	if (request && request->optional &&
	    (redis_is_error(reply, "ERR unknown") || redis_is_error(reply, "NOPERM")))
		return false;
	return redis_is_error(reply, "") && !redis_is_error(reply, "WRONGTYPE");
}

int read_response(struct import *import, struct import_key *key, const struct query *query,
		  struct response *response)
{
	bool multi = key->in_multi;
	size_t stride = 1 + key->asking;
	size_t count = multi ? key->asking + query->count + 2 : stride * query->count;
	const redisReply *last;
	size_t got = 0;

	do {
		response->replies[got] = redis_read(&key->server->redis);
		last = response->replies[got];
		if (!last)
			return EXIT_FAILURE;
	} while (++got < count);
	for (size_t i = 0; i < count; i++) {
		bool is_own = !multi && i % stride == key->asking;

		if (is_failure(response->replies[i], is_own ? &query->commands[i / stride] : NULL))
			return handle_error(import, key, query, response->replies[i]);
	}
	if (multi && last->elements != query->count)
		return redis_fail(&key->server->redis, "EXEC", last);
	for (size_t i = 0; i < query->count; i++)
		response->results[i] = multi ? last->element[i] :
					     response->replies[stride * i + key->asking];
	return EXIT_SUCCESS;
}

void release_response(struct response *response)
{
	for (size_t i = 0; i < REPLIES_MAX; i++)
		freeReplyObject(response->replies[i]);
	*response = (struct response){};
}

/* Whether two TTLs, both read since @asked_ms, can belong to the same deadline. */
static bool is_same_deadline(int64_t ttl_ms, int64_t later_ttl_ms, int64_t asked_ms)
{
	if (ttl_ms < 0 || later_ttl_ms < 0)
		return ttl_ms == KVCACHE_NO_DEADLINE && later_ttl_ms == KVCACHE_NO_DEADLINE;
	return later_ttl_ms <= ttl_ms &&
	       ttl_ms - later_ttl_ms <= clock_ms(CLOCK_REALTIME) - asked_ms + 1;
}

/*
 * The TTL is counted from @asked_ms on this host's clock. So the server's clock need not agree,
 * and the copy never outlives the original.
 */
bool find_deadline(const redisReply *ttl, const redisReply *later_ttl, int64_t asked_ms,
		   int64_t *expire_at_ms)
{
	*expire_at_ms = KVCACHE_NO_DEADLINE;
	if (later_ttl->integer >= 0 &&
	    __builtin_add_overflow(asked_ms, later_ttl->integer, expire_at_ms))
		*expire_at_ms = INT64_MAX;
	return is_same_deadline(ttl->integer, later_ttl->integer, asked_ms);
}
