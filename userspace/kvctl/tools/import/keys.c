// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copying a list of keys from Redis.
 *
 * It takes two steps. The first asks for types and lengths. The second fetches only the
 * strings that fit, in groups that keep the server's output buffer small.
 *
 * A key may be rewritten meanwhile, and the new value must not get the old one's TTL. So
 * PTTL, GET and PTTL again run in one transaction. Where MULTI is refused, as for a user
 * with only +@read, the two TTLs show whether the key was rewritten in between. Such a
 * key, or one that a cluster has moved, is tried again by itself.
 */
#include <inttypes.h>
#include <unistd.h>

#include "keys.h"
#include "kvctl/cli.h"
#include "kvctl/quote.h"

#define GROUP_BYTES	(1 << 20)
#define TRIES_MAX	20
#define TRIES_WITHOUT_PAUSE	4	/* enough for the redirections of a slot on the move */
#define PAUSE_US	100000
#define COMMANDS_MAX	3
#define REPLIES_MAX	(2 * COMMANDS_MAX)

static const char *const skip_names[SKIP_REASONS] = {
	"hash", "list", "set", "zset", "stream", "other", "long_key", "long_value", "stray",
};

/* Commands that are sent together about one key. Each takes the key as its only argument. */
struct query {
	const char *title;
	const char *commands[COMMANDS_MAX];
	size_t count;
	bool atomic;
};

static const struct query measure = { "TYPE and STRLEN", { "TYPE", "STRLEN" }, 2, false };
static const struct query fetch = { "PTTL and GET", { "PTTL", "GET", "PTTL" }, 3, true };

struct response {
	struct redisReply *replies[REPLIES_MAX];	/* those of ASKING, MULTI and EXEC too */
	const struct redisReply *results[COMMANDS_MAX];
};

/*
 * After a redirection by ASK, each command needs ASKING before it. A transaction needs
 * only one, before MULTI.
 */
static void send_query(struct import_key *key, const struct query *query)
{
	struct redis *redis = &key->server->redis;
	bool multi = query->atomic && key->server->multi_allowed;

	key->in_multi = multi;
	for (size_t i = 0; i < query->count; i++) {
		if (key->asking && !(multi && i))
			redis_send(redis, "ASKING");
		if (multi && !i)
			redis_send(redis, "MULTI");
		redis_send(redis, "%s %b", query->commands[i], key->name.data, key->name.len);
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

/* Leaves the results NULL if the key is to be tried again. */
static int read_response(struct import *import, struct import_key *key,
			 const struct query *query, struct response *response)
{
	bool multi = key->in_multi;
	size_t stride = 1 + key->asking;
	size_t count = multi ? key->asking + query->count + 2 : stride * query->count;
	const redisReply *last = NULL;

	for (size_t i = 0; i < count; i++) {
		response->replies[i] = redis_read(&key->server->redis);
		last = response->replies[i];
		if (!last)
			return EXIT_FAILURE;
	}
	for (size_t i = 0; i < count; i++)
		if (redis_is_error(response->replies[i], "") &&
		    !redis_is_error(response->replies[i], "WRONGTYPE"))
			return handle_error(import, key, query, response->replies[i]);
	if (multi && last->elements != query->count)
		return redis_fail(&key->server->redis, "EXEC", last);
	for (size_t i = 0; i < query->count; i++)
		response->results[i] = multi ? last->element[i] :
					     response->replies[stride * i + key->asking];
	return EXIT_SUCCESS;
}

static void release_response(struct response *response)
{
	for (size_t i = 0; i < REPLIES_MAX; i++)
		freeReplyObject(response->replies[i]);
}

static int finish_key(struct import_key *key, uint64_t *count)
{
	key->done = true;
	++*count;
	return EXIT_SUCCESS;
}

static enum skip_reason reason_for_type(struct slice type)
{
	enum skip_reason reason = SKIP_HASH;

	while (reason < SKIP_OTHER && !slice_is(type, skip_names[reason]))
		reason++;
	return reason;
}

/* Handles the replies to TYPE and STRLEN. The key may have changed its type between the two. */
static int handle_type_and_len(struct import *import, struct import_key *key,
			       const redisReply *type, const redisReply *len)
{
	if (type->type != REDIS_REPLY_STATUS)
		return redis_fail(&key->server->redis, "TYPE", type);
	if (slice_is(redis_text(type), "none"))
		return finish_key(key, &import->loader.expired);
	if (!slice_is(redis_text(type), "string") || redis_is_error(len, "WRONGTYPE"))
		return finish_key(key, &import->skipped[reason_for_type(redis_text(type))]);
	if (len->type != REDIS_REPLY_INTEGER)
		return redis_fail(&key->server->redis, "STRLEN", len);
	if (len->integer > KVCACHE_VALUE_MAX)
		return finish_key(key, &import->skipped[SKIP_LONG_VALUE]);
	key->value_len = len->integer;
	return EXIT_SUCCESS;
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
 * Handles the replies to PTTL, GET and PTTL, and stores the key. Its TTL is counted from
 * @asked_ms, when the request was sent, on this host's clock. So the server's clock need
 * not agree, and the copy never outlives the original.
 */
static int handle_value(struct import *import, struct import_key *key,
			const redisReply *const *results, int64_t asked_ms)
{
	const redisReply *ttl = results[0], *value = results[1], *later_ttl = results[2];
	int64_t expire_at_ms = KVCACHE_NO_DEADLINE;

	if (ttl->type != REDIS_REPLY_INTEGER)
		return redis_fail(&key->server->redis, "PTTL", ttl);
	if (value->type == REDIS_REPLY_NIL)
		return finish_key(key, &import->loader.expired);
	if (redis_is_error(value, "WRONGTYPE"))
		return finish_key(key, &import->skipped[SKIP_OTHER]);
	if (value->type != REDIS_REPLY_STRING)
		return redis_fail(&key->server->redis, "GET", value);
	if (redis_text(value).len > KVCACHE_VALUE_MAX)
		return finish_key(key, &import->skipped[SKIP_LONG_VALUE]);
	if (!is_same_deadline(ttl->integer, later_ttl->integer, asked_ms))
		return EXIT_SUCCESS;
	if (later_ttl->integer >= 0 &&
	    __builtin_add_overflow(asked_ms, later_ttl->integer, &expire_at_ms))
		expire_at_ms = INT64_MAX;
	key->done = true;
	return loader_store(&import->loader, key->name, redis_text(value), expire_at_ms);
}

static int measure_keys(struct import *import, struct import_key *keys, size_t count)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < count; i++)
		send_query(&keys[i], &measure);
	for (size_t i = 0; i < count && !status; i++) {
		struct response response = {};

		keys[i].value_len = -1;
		status = read_response(import, &keys[i], &measure, &response);
		if (response.results[0])
			status = handle_type_and_len(import, &keys[i], response.results[0],
						     response.results[1]);
		release_response(&response);
	}
	return status;
}

/* Asks for the first of @keys, up to about GROUP_BYTES. Returns how many that covers. */
static size_t send_fetch_group(struct import_key *keys, size_t count)
{
	int64_t bytes = 0;
	size_t i;

	for (i = 0; i < count && bytes < GROUP_BYTES; i++) {
		if (keys[i].value_len < 0)
			continue;
		bytes += keys[i].value_len;
		send_query(&keys[i], &fetch);
	}
	return i;
}

static int fetch_keys(struct import *import, struct import_key *keys, size_t count)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < count && !status;) {
		int64_t asked_ms = clock_ms(CLOCK_REALTIME);
		size_t end = i + send_fetch_group(keys + i, count - i);

		for (; i < end && !status; i++) {
			struct response response = {};

			if (keys[i].value_len >= 0)
				status = read_response(import, &keys[i], &fetch, &response);
			if (response.results[0])
				status = handle_value(import, &keys[i], response.results, asked_ms);
			release_response(&response);
		}
	}
	return status;
}

static int try_keys(struct import *import, struct import_key *keys, size_t count)
{
	return measure_keys(import, keys, count) ?: fetch_keys(import, keys, count);
}

static int retry_key(struct import *import, struct import_key *key)
{
	for (int tries = 1; !key->done; tries++) {
		if (tries == TRIES_MAX)
			return fail("%s kept changing, or moving between nodes, for %d tries: run this again",
				    quoted(key->name).text, TRIES_MAX);
		if (tries > TRIES_WITHOUT_PAUSE)
			usleep(PAUSE_US);
		if (try_keys(import, key, 1))
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

int import_keys(struct import *import, struct server *server, struct import_key *keys,
		size_t count)
{
	int status;

	for (size_t i = 0; i < count; i++)
		keys[i].server = server;
	status = try_keys(import, keys, count);
	for (size_t i = 0; i < count && !status; i++)
		status = retry_key(import, &keys[i]);
	return status;
}

void import_print_skipped(const struct import *import)
{
	for (size_t i = 0; i < SKIP_REASONS; i++)
		if (import->skipped[i])
			printf("skipped_%s: %" PRIu64 "\n", skip_names[i], import->skipped[i]);
}
