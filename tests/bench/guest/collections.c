// SPDX-License-Identifier: GPL-2.0-only
/* Hashes, sets, sorted sets and lists on a server that speaks RESP: instructions, and RAM. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "experiments.h"
#include "requests.h"

#define CALLS 1000
#define LOAD_STEP 5000
#define SCORES 1000000000

enum action { ADD, CHANGE, READ, REMOVE, NR_ACTIONS };

static const char *const action_names[] = { "add", "change", "read", "remove" };

/*
 * Each command has a letter for each argument after the key: m for the member, f for a short field,
 * v for the value, s for a random score, 0 for the score 0, and i for a random index.
 */
static const struct kind {
	const char *name;
	size_t value_len;
	struct verb {
		const char *command, *arguments;
	} verbs[NR_ACTIONS];
} kinds[] = {
	{ "hash", 16, { { "HSET", "mv" }, { "HSET", "mv" }, { "HGET", "m" }, { "HDEL", "m" } } },
	{ "wide-hash", VALUE_LEN,
	  { { "HSET", "mv" }, { "HSET", "mv" }, { "HGET", "m" }, { "HDEL", "m" } } },
	{ "short-hash", 8, { { "HSET", "fv" } } },
	{ "set", 0, { { "SADD", "m" }, { 0 }, { "SISMEMBER", "m" }, { "SREM", "m" } } },
	{ "zset", 0, { { "ZADD", "sm" }, { "ZADD", "sm" }, { "ZRANK", "m" }, { "ZREM", "m" } } },
	{ "flat-zset", 0, { { "ZADD", "0m" }, { 0 }, { "ZRANK", "m" }, { "ZREM", "m" } } },
	{ "list", 16, { { "LPUSH", "v" }, { "LSET", "iv" }, { "LINDEX", "i" }, { "RPOP", "" } } },
	{ "wide-list", VALUE_LEN,
	  { { "LPUSH", "v" }, { "LSET", "iv" }, { "LINDEX", "i" }, { "RPOP", "" } } },
};

static const struct kind *kind_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(name, kinds[i].name))
			return &kinds[i];
	die("there is no kind of collection called %s", name);
}

static void send_decimal(const char *prefix, uint64_t number)
{
	char text[32];

	send_bulk(text, snprintf(text, sizeof(text), "%s%" PRIu64, prefix, number));
}

static void send_argument(const struct kind *kind, char letter, uint64_t member, uint64_t size)
{
	if (letter == 'm')
		send_key('m', member);
	else if (letter == 'f')
		send_decimal("field", member);
	else if (letter == 'v')
		send_bulk(value_source + random_below(VALUE_LEN), kind->value_len);
	else
		send_decimal("", letter == '0' ? 0 : random_below(letter == 's' ? SCORES : size));
}

/* Queues one command on @count members from @first on, for a collection of @size elements. */
static void send_action(const struct kind *kind, enum action action, uint64_t key, uint64_t first,
			uint64_t count, uint64_t size)
{
	const struct verb *verb = &kind->verbs[action];

	send_name(verb->command, 1 + count * strlen(verb->arguments));
	send_key('c', key);
	for (uint64_t member = first; member < first + count; member++)
		for (const char *letter = verb->arguments; *letter; letter++)
			send_argument(kind, *letter, member, size);
}

static void load(const struct kind *kind, uint64_t key, uint64_t size)
{
	for (uint64_t first = 0; first < size; first += LOAD_STEP) {
		send_action(kind, ADD, key, first, MIN(size - first, LOAD_STEP), size);
		receive_replies(1);
	}
}

/*
 * The actions take turns, so the size stays the same: a new member comes, and the oldest goes. The
 * clock runs from sending a request to its reply. What the writes leave to do is shared among them.
 */
static void measure(const struct kind *kind, uint64_t size)
{
	int64_t spent[NR_ACTIONS] = { 0 }, left;
	int nr_writes = 2 + !!kind->verbs[CHANGE].command;

	load(kind, size, size);
	aftermath();
	for (uint64_t i = 0; i < CALLS; i++) {
		uint64_t members[] = {
			i + size, i + random_below(size), i + random_below(size), i,
		};

		for (enum action action = 0; action < NR_ACTIONS; action++) {
			if (!kind->verbs[action].command)
				continue;
			send_action(kind, action, size, members[action], 1, size);
			spent[action] -= now_ns();
			receive_replies(1);
			spent[action] += now_ns();
		}
	}
	left = aftermath() / nr_writes;
	for (enum action action = 0; action < NR_ACTIONS; action++)
		if (spent[action])
			figure((double)(spent[action] + (action == READ ? 0 : left)) / CALLS,
			       "%s.%s.%" PRIu64, kind->name, action_names[action], size);
}

void run_elements(char **args)
{
	const struct kind *kind = kind_named(*args++);

	store->open(ROOMY_CAP);
	for (; *args; args++)
		measure(kind, parse_number(*args));
}

/* As run_density() does for strings. A first key makes the server's buffers, and does not count. */
void run_collection_ram(char **args)
{
	const struct kind *kind = kind_named(args[0]);
	uint64_t keys = parse_number(args[1]), size = parse_number(args[2]);
	int64_t baseline;

	store->open(ROOMY_CAP);
	load(kind, keys, size);
	sleep_for(2 * SECOND);
	baseline = free_ram_bytes();
	for (uint64_t key = 0; key < keys; key++)
		load(kind, key, size);
	sleep_for(2 * SECOND);
	if (store->count() != keys + 1)
		die("%s has dropped keys", store->name);
	figure((double)(baseline - free_ram_bytes()) / (double)keys, "%s.ram", kind->name);
}
