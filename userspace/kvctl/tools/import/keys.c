// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copying a list of keys from Redis.
 *
 * It takes two steps. The first asks for types and lengths. The second fetches the strings that
 * fit, in groups that keep the server's output buffer small, and then the collections. A key that
 * is rewritten meanwhile, or that a cluster has moved, is tried again by itself.
 */
#include <inttypes.h>
#include <unistd.h>

#include "collections.h"
#include "kvctl/cli.h"
#include "kvctl/quote.h"
#include "query.h"

#define TRIES_MAX	20
#define TRIES_WITHOUT_PAUSE	4	/* enough for the redirections of a slot on the move */
#define PAUSE_US	100000

static const char *const skip_names[SKIP_REASONS] = {
	"stream", "other", "long_key", "long_value", "large_collection", "field_ttl",
	"changing_list", "stray",
};

static const struct query measure = {
	"TYPE and STRLEN", { { .name = "TYPE" }, { .name = "STRLEN" } }, 2, false
};

static const struct query fetch = {
	"PTTL and GET", { { .name = "PTTL" }, { .name = "GET" }, { .name = "PTTL" } }, 3, true
};

/* Handles the replies to TYPE and STRLEN. The key may have changed its type between the two. */
static int handle_type_and_len(struct import *import, struct import_key *key,
			       const redisReply *type, const redisReply *len)
{
	if (type->type != REDIS_REPLY_STATUS)
		return redis_fail(&key->server->redis, "TYPE", type);
	if (slice_is(redis_text(type), "none"))
		return finish_key(key, &import->loader.expired);
	if (slice_is(redis_text(type), "stream"))
		return finish_key(key, &import->skipped[SKIP_STREAM]);
	key->kind = kind_named(redis_text(type));
	if (!key->kind && !slice_is(redis_text(type), "string"))
		return finish_key(key, &import->skipped[SKIP_OTHER]);
	if (key->kind || redis_is_error(len, "WRONGTYPE"))
		return EXIT_SUCCESS;
	if (len->type != REDIS_REPLY_INTEGER)
		return redis_fail(&key->server->redis, "STRLEN", len);
	if (len->integer > KVCACHE_VALUE_MAX)
		return finish_key(key, &import->skipped[SKIP_LONG_VALUE]);
	key->value_len = len->integer;
	return EXIT_SUCCESS;
}

/* Handles the replies to PTTL, GET and PTTL, and stores the key. */
static int handle_value(struct import *import, struct import_key *key,
			const redisReply *const *results, int64_t asked_ms)
{
	const redisReply *ttl = results[0], *value = results[1], *later_ttl = results[2];
	int64_t expire_at_ms;

	if (ttl->type != REDIS_REPLY_INTEGER)
		return redis_fail(&key->server->redis, "PTTL", ttl);
	if (value->type == REDIS_REPLY_NIL)
		return finish_key(key, &import->loader.expired);
	if (redis_is_error(value, "WRONGTYPE"))
		return EXIT_SUCCESS;
	if (value->type != REDIS_REPLY_STRING)
		return redis_fail(&key->server->redis, "GET", value);
	if (redis_text(value).len > KVCACHE_VALUE_MAX)
		return finish_key(key, &import->skipped[SKIP_LONG_VALUE]);
	if (!find_deadline(ttl, later_ttl, asked_ms, &expire_at_ms))
		return EXIT_SUCCESS;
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
		keys[i].kind = NULL;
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
	return measure_keys(import, keys, count) ?: fetch_keys(import, keys, count) ?:
	       import_collections(import, keys, count);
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
