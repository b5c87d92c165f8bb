// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copying collections from Redis.
 *
 * Each is built in this process from one or more pieces, and then stored in one step. Its length
 * and its memory decide how many elements make a piece, so that no command keeps the server busy
 * for long. Several collections advance together, one query each a round, so that many small ones
 * take few round trips.
 *
 * A collection that fits in one piece is read at one instant. A larger one may change between
 * pieces. That shows in its length or, in a list, in the elements that two pieces share. It is
 * then read again. If it never holds still, a list is skipped, since its elements may have
 * shifted. The other types are kept with what HSCAN and its like promise: every element that was
 * there throughout.
 */
#include <inttypes.h>
#include <sys/param.h>

#include "collections.h"
#include "kvctl/cli.h"
#include "kvctl/quote.h"
#include "query.h"

#define PIECE_ELEMENTS_MAX	2048
#define OVERLAP_MAX		16	/* elements that two pieces of a list share */
#define CHANGES_MAX		3	/* reads that may see a change, before the last is final */
/* For a server that refuses MEMORY USAGE. */
#define GUESSED_ELEMENT_BYTES	4096

enum step { STEP_NONE, STEP_MEASURE, STEP_PIECE, STEP_FIELD_TTLS };

struct copy {
	struct import_key *key;
	enum step step;			/* the next query */
	struct query query;		/* the one that was sent last */
	struct args arguments;		/* of that query */
	char numbers[2][24];		/* the text of those that are numbers */

	size_t length;			/* as the server last gave it */
	size_t bytes;			/* an estimate for the whole collection */
	size_t piece_elements;
	size_t pieces;			/* read so far */
	char cursor[24];		/* of a scan */
	size_t rank;			/* where the next piece of a list starts */
	struct response piece;		/* the last, which @elements points into */
	const redisReply *elements;
	bool complete;			/* no piece is left */
	bool changed;

	int64_t expire_at_ms;
	struct workspace workspace;
	struct collection *collection;
};

static bool is_list(const struct copy *copy)
{
	return copy->key->kind->type == KVCACHE_TYPE_LIST;
}

static void push_word(struct copy *copy, struct slice word)
{
	if (args_push(&copy->arguments, word))
		out_of_memory();
}

static void push_number(struct copy *copy, size_t slot, size_t number)
{
	snprintf(copy->numbers[slot], sizeof(copy->numbers[slot]), "%zu", number);
	push_word(copy, slice_of(copy->numbers[slot]));
}

static struct query measure_query(const struct copy *copy)
{
	const struct request usage = { "MEMORY", "USAGE", .optional = true };
	const struct request count = { .name = copy->key->kind->count };

	return (struct query){ count.name, { count, usage }, 2, false };
}

static struct query piece_query(struct copy *copy)
{
	const struct collection_kind *kind = copy->key->kind;
	const struct request ttl = { .name = "PTTL" }, count = { .name = kind->count };
	const struct request read = { kind->read, .arguments = &copy->arguments };

	if (is_list(copy)) {
		push_number(copy, 0, copy->rank);
		push_number(copy, 1, copy->rank + copy->piece_elements - 1);
	} else {
		push_word(copy, slice_of(copy->cursor));
		push_word(copy, slice_of("COUNT"));
		push_number(copy, 0, copy->piece_elements);
	}
	return (struct query){ read.name, { ttl, count, read, ttl }, 4, true };
}

/* From Redis 7.4 on, a hash's field can have a TTL of its own. Its copy would never expire. */
static struct query field_ttls_query(struct copy *copy)
{
	const struct request ttls = { "HPTTL", .arguments = &copy->arguments, .optional = true };

	push_word(copy, slice_of("FIELDS"));
	push_number(copy, 0, copy->elements->elements / 2);
	for (size_t i = 0; i < copy->elements->elements; i += 2)
		push_word(copy, redis_text(copy->elements->element[i]));
	return (struct query){ "HPTTL", { ttls }, 1, false };
}

static void send_step(struct copy *copy)
{
	copy->arguments.argc = 0;
	if (copy->step == STEP_MEASURE)
		copy->query = measure_query(copy);
	else
		copy->query = copy->step == STEP_PIECE ? piece_query(copy) : field_ttls_query(copy);
	send_query(copy->key, &copy->query);
}

static int skip(struct import *import, struct copy *copy, enum skip_reason reason, const char *why)
{
	/* The first few names show an operator which keys to look at. */
	if (import->skipped[reason] < 10)
		notice("skipping %s: %s", quoted(copy->key->name).text, why);
	return finish_key(copy->key, &import->skipped[reason]);
}

static int handle_measure(struct copy *copy, const redisReply *length, const redisReply *usage)
{
	bool measured = usage->type == REDIS_REPLY_INTEGER && usage->integer > 0;
	size_t element_bytes;

	if (length->type != REDIS_REPLY_INTEGER)
		return redis_fail(&copy->key->server->redis, copy->query.title, length);
	copy->length = MAX(length->integer, 1);
	element_bytes = measured ? usage->integer / copy->length + 1 : GUESSED_ELEMENT_BYTES;
	copy->bytes = element_bytes * copy->length;
	copy->piece_elements = MAX(MIN(GROUP_BYTES / element_bytes, PIECE_ELEMENTS_MAX), 2);
	copy->step = STEP_PIECE;
	return EXIT_SUCCESS;
}

/* Stores a collection of which every piece has been read, or leaves it to be read again. */
static int finish(struct import *import, struct copy *copy)
{
	size_t count = collection_count(copy->collection);
	struct import_key *key = copy->key;

	copy->changed |= copy->pieces > 1 && count != copy->length;
	if (copy->changed && ++key->changes < CHANGES_MAX)
		return EXIT_SUCCESS;
	if (copy->changed && is_list(copy))
		return skip(import, copy, SKIP_CHANGING_LIST,
			    "the list kept changing while it was read: pause its writers, and run this again");
	if (!count && !copy->workspace.err)
		return finish_key(key, &import->loader.expired);
	if (copy->changed)
		notice("%s kept changing while it was read: its copy may have only some of those changes",
		       quoted(key->name).text);
	key->done = true;
	return loader_store_collection(&import->loader, key->name, &copy->workspace,
				       copy->collection, copy->expire_at_ms);
}

static int after_piece(struct import *import, struct copy *copy)
{
	bool in_vain = copy->changed && (is_list(copy) || copy->key->changes + 1 < CHANGES_MAX);

	if (copy->complete || in_vain || copy->workspace.err)
		return finish(import, copy);
	copy->step = STEP_PIECE;
	return EXIT_SUCCESS;
}

/* Takes the reply to LRANGE. It starts with the last elements of the piece before. */
static bool take_range(struct copy *copy, const redisReply *range)
{
	size_t known = collection_count(copy->collection);
	struct element earlier;

	for (size_t i = 0; i < range->elements; i++) {
		struct slice member = redis_text(range->element[i]);

		if (copy->rank + i >= known)
			add_element(copy->collection, member, member);
		else if (collection_at(copy->collection, copy->rank + i, &earlier))
			copy->changed |= !slice_equal(earlier.member, member);
	}
	copy->complete = range->elements < copy->piece_elements;
	copy->rank += copy->piece_elements - MIN(copy->piece_elements / 2, OVERLAP_MAX);
	return range->type == REDIS_REPLY_ARRAY;
}

/* Takes the reply to HSCAN, SSCAN or ZSCAN. Returns false if it has another shape. */
static bool take_scan(struct copy *copy, const redisReply *page)
{
	size_t words = copy->key->kind->words;
	const redisReply *found;

	if (!redis_is_scan_page(page) || page->element[1]->elements % words)
		return false;
	snprintf(copy->cursor, sizeof(copy->cursor), "%s", page->element[0]->str);
	copy->complete = !strcmp(copy->cursor, "0");
	found = page->element[1];
	copy->elements = found;
	for (size_t i = 0; i < found->elements; i += words)
		if (!add_element(copy->collection, redis_text(found->element[i]),
				 redis_text(found->element[i + words - 1])))
			return false;
	return true;
}

static int handle_piece(struct import *import, struct copy *copy,
			const redisReply *const *results, int64_t asked_ms)
{
	const redisReply *length = results[1], *piece = results[2];
	struct import_key *key = copy->key;

	if (results[3]->type == REDIS_REPLY_INTEGER && results[3]->integer == KVCACHE_NO_KEY)
		return finish_key(key, &import->loader.expired);
	if (!find_deadline(results[0], results[3], asked_ms, &copy->expire_at_ms))
		return EXIT_SUCCESS;
	if (!copy->pieces++)
		copy->collection = collection_new(&copy->workspace, key->kind->type);
	else
		copy->changed |= (size_t)length->integer != copy->length;
	copy->length = length->integer;
	if (!(is_list(copy) ? take_range(copy, piece) : take_scan(copy, piece)))
		return redis_fail(&key->server->redis, copy->query.title, piece);
	if (copy->workspace.err == -EMLINK)
		return skip(import, copy, SKIP_LARGE_COLLECTION, TOO_LARGE);
	if (key->kind->type != KVCACHE_TYPE_HASH || key->server->lacks_field_ttls ||
	    !copy->elements->elements)
		return after_piece(import, copy);
	copy->step = STEP_FIELD_TTLS;
	return EXIT_SUCCESS;
}

static int handle_field_ttls(struct import *import, struct copy *copy, const redisReply *ttls)
{
	if (redis_is_error(ttls, "ERR unknown"))
		copy->key->server->lacks_field_ttls = true;
	else if (ttls->elements != copy->elements->elements / 2)
		return redis_fail(&copy->key->server->redis, "HPTTL", ttls);
	for (size_t i = 0; i < ttls->elements; i++) {
		if (ttls->element[i]->integer >= 0)
			return skip(import, copy, SKIP_FIELD_TTL,
				    "a field has a TTL of its own, which kvcache does not offer");
		/* The field has gone since it was read, perhaps because it had a TTL. */
		if (ttls->element[i]->integer == KVCACHE_NO_KEY) {
			collection_remove(copy->collection,
					  redis_text(copy->elements->element[2 * i]));
			copy->changed = true;
		}
	}
	return after_piece(import, copy);
}

/* False if the key has moved to another node, or has changed its type. */
static bool is_answered(const struct response *response)
{
	for (size_t i = 0; i < COMMANDS_MAX && response->results[i]; i++)
		if (redis_is_error(response->results[i], "WRONGTYPE"))
			return false;
	return response->results[0];
}

/* Reads the response to send_step(). The copy ends here unless a handler sets its next step. */
static int read_step(struct import *import, struct copy *copy, int64_t asked_ms)
{
	struct response other = {}, *response = copy->step == STEP_PIECE ? &copy->piece : &other;
	const redisReply *const *results = response->results;
	enum step step = copy->step;
	int status;

	copy->step = STEP_NONE;
	release_response(response);
	status = read_response(import, copy->key, &copy->query, response);
	if (!status && is_answered(response)) {
		if (step == STEP_MEASURE)
			status = handle_measure(copy, results[0], results[1]);
		else if (step == STEP_PIECE)
			status = handle_piece(import, copy, results, asked_ms);
		else
			status = handle_field_ttls(import, copy, results[0]);
	}
	release_response(&other);
	return status;
}

/* Takes each of @copies one step further. */
static int run_round(struct import *import, struct copy *copies, size_t count)
{
	int64_t asked_ms = clock_ms(CLOCK_REALTIME);

	for (size_t i = 0; i < count; i++)
		if (copies[i].step)
			send_step(&copies[i]);
	for (size_t i = 0; i < count; i++)
		if (copies[i].step && read_step(import, &copies[i], asked_ms))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

static int run_group(struct import *import, struct copy *copies, size_t count)
{
	for (size_t i = 0; i < count; i++)
		while (copies[i].step)
			if (run_round(import, copies, count))
				return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

/* Returns how many of @copies make up about GROUP_BYTES. */
static size_t group_size(const struct copy *copies, size_t count)
{
	size_t taken, bytes = 0;

	for (taken = 0; taken < count && bytes < GROUP_BYTES; taken++)
		bytes += copies[taken].bytes;
	return taken;
}

static void release_copy(struct copy *copy)
{
	args_release(&copy->arguments);
	release_response(&copy->piece);
	workspace_release(&copy->workspace);
}

int import_collections(struct import *import, struct import_key *keys, size_t count)
{
	struct copy *copies = calloc(count + 1, sizeof(*copies));
	size_t total = 0;
	int status;

	if (!copies)
		out_of_memory();
	for (size_t i = 0; i < count; i++)
		if (keys[i].kind)
			copies[total++] = (struct copy){ &keys[i], STEP_MEASURE, .cursor = "0" };
	status = run_round(import, copies, total);
	for (size_t i = 0; i < total;) {
		size_t end = i + group_size(copies + i, total - i);

		status = status ?: run_group(import, copies + i, end - i);
		while (i < end)
			release_copy(&copies[i++]);
	}
	free(copies);
	return status;
}
