// SPDX-License-Identifier: GPL-2.0-only
/*
 * kvctl import: the strings of a running Redis.
 *
 * Each page of SCAN takes two more round trips. The first asks for types and
 * lengths, so that the second fetches only what fits, in groups that keep the
 * server's output buffer small.
 */
#include <inttypes.h>

#include "cli.h"
#include "loader.h"
#include "progress.h"
#include "quote.h"
#include "redis.h"
#include "tools.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define PAGE_KEYS	"256"
#define PAGE_MAX_KEYS	(1 << 16)	/* COUNT is only a hint to the server */
#define GROUP_BYTES	(1 << 20)

static const char *const other_types[] = { "hash", "list", "set", "zset", "stream", "other" };

struct source {
	struct redis_address address;
	const char *database;
	const char *user;
	const char *pattern;
};

struct page_key {
	size_t offset;		/* in @names */
	size_t len;
	int64_t value_len;	/* negative if the key is skipped */
};

struct import {
	struct redis redis;
	struct loader loader;
	char cursor[24];
	struct buffer names;
	struct page_key *keys;
	size_t count;

	uint64_t seen;
	uint64_t expected;
	uint64_t skipped_types[ARRAY_SIZE(other_types)];
	uint64_t long_keys;
	uint64_t long_values;
};

static struct slice name_of(const struct import *import, size_t index)
{
	return (struct slice){ import->names.data + import->keys[index].offset,
			       import->keys[index].len };
}

static int log_in(struct redis *redis, const struct source *source)
{
	const char *password = getenv("REDISCLI_AUTH") ?: "";
	struct resp_item item;

	if (*password || source->user) {
		redis_request(redis, source->user ? WORDS("AUTH", source->user, password) :
						    WORDS("AUTH", password));
		if (redis_expect(redis, "the password in REDISCLI_AUTH", &item, RESP_STATUS))
			return EXIT_FAILURE;
	}
	if (strcmp(source->database, "0") != 0) {
		redis_request(redis, WORDS("SELECT", source->database));
		if (redis_expect(redis, "SELECT", &item, RESP_STATUS))
			return EXIT_FAILURE;
	}
	/* Leaves the server's own eviction order alone. Before Redis 7.2, it is refused. */
	redis_request(redis, WORDS("CLIENT", "NO-TOUCH", "ON"));
	return redis_read(redis, &item);
}

/* Learns how many keys to expect, and tells of the other databases, if INFO is allowed. */
static int survey(struct import *import, const struct source *source)
{
	struct resp_item item;
	char *text, *rest;

	redis_request(&import->redis, WORDS("INFO", "keyspace"));
	if (redis_read(&import->redis, &item))
		return EXIT_FAILURE;
	text = item.type == RESP_BULK ? strndup(item.text.data, item.text.len) : NULL;
	for (rest = text; rest;) {
		char database[12], keys[21];

		if (sscanf(strsep(&rest, "\n"), "db%11[0-9]:keys=%20[0-9]", database, keys) != 2)
			continue;
		if (strcmp(database, source->database) != 0)
			notice("skipping database %s and its %s keys: import it with --db %s",
			       database, keys, database);
		else if (!strcmp(source->pattern, "*"))
			import->expected = strtoull(keys, NULL, 10);
	}
	free(text);
	return EXIT_SUCCESS;
}

static int read_names(struct import *import, int64_t count)
{
	if (count > PAGE_MAX_KEYS)
		return fail("%s answers SCAN with %" PRId64 " keys at once, past the limit of %d",
			    import->redis.name, count, PAGE_MAX_KEYS);
	import->count = 0;
	import->names.len = 0;
	for (; count > 0; count--) {
		struct resp_item item;

		if (redis_expect(&import->redis, "SCAN", &item, RESP_BULK))
			return EXIT_FAILURE;
		import->seen++;
		if (item.text.len > KVCACHE_KEY_MAX) {
			import->long_keys++;
			continue;
		}
		import->keys[import->count++] = (struct page_key){
			.offset = import->names.len, .len = item.text.len };
		buffer_append(&import->names, item.text.data, item.text.len);
	}
	if (!buffer_reserve(&import->names, 1) || import->names.failed)
		out_of_memory();
	return EXIT_SUCCESS;
}

static int scan_page(struct import *import, const char *pattern)
{
	struct redis *redis = &import->redis;
	struct resp_item item;

	redis_request(redis, WORDS("SCAN", import->cursor, "MATCH", pattern, "COUNT", PAGE_KEYS));
	if (redis_expect(redis, "SCAN", &item, RESP_ARRAY) ||
	    redis_expect(redis, "SCAN", &item, RESP_BULK))
		return EXIT_FAILURE;
	snprintf(import->cursor, sizeof(import->cursor), "%.*s", (int)item.text.len,
		 item.text.data);
	return redis_expect(redis, "SCAN", &item, RESP_ARRAY) ?: read_names(import, item.number);
}

static void skip_type(struct import *import, struct slice type)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(other_types) - 1 && !slice_is(type, other_types[i]))
		i++;
	if (slice_is(type, "none"))
		import->loader.expired++;
	else
		import->skipped_types[i]++;
}

static bool is_wrong_type(const struct resp_item *item)
{
	return item->type == RESP_ERROR && starts_with(item->text, "WRONGTYPE");
}

/* Reads the replies to TYPE and STRLEN. The key may have changed between them. */
static int read_measures(struct import *import, struct page_key *key)
{
	struct redis *redis = &import->redis;
	struct resp_item item;

	key->value_len = -1;
	if (redis_expect(redis, "TYPE", &item, RESP_STATUS))
		return EXIT_FAILURE;
	if (!slice_is(item.text, "string")) {
		skip_type(import, item.text);
		return redis_read(redis, &item);
	}
	if (redis_read(redis, &item))
		return EXIT_FAILURE;
	if (is_wrong_type(&item))
		skip_type(import, slice_of("other"));
	else if (redis_check(redis, "STRLEN", &item, RESP_INTEGER))
		return EXIT_FAILURE;
	else if (item.number > KVCACHE_VALUE_MAX)
		import->long_values++;
	else
		key->value_len = item.number;
	return EXIT_SUCCESS;
}

static int measure_page(struct import *import)
{
	for (size_t i = 0; i < import->count; i++) {
		redis_request_key(&import->redis, "TYPE", name_of(import, i));
		redis_request_key(&import->redis, "STRLEN", name_of(import, i));
	}
	for (size_t i = 0; i < import->count; i++)
		if (read_measures(import, &import->keys[i]))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

/*
 * Reads the replies to PTTL and GET. The TTL counts from @asked_ms on this host's
 * clock, so the server's need not agree, and no key outlives its original.
 */
static int copy_key(struct import *import, struct slice key, int64_t asked_ms)
{
	int64_t ttl_ms, expire_at_ms = KVCACHE_NO_DEADLINE;
	struct redis *redis = &import->redis;
	struct resp_item item;

	if (redis_expect(redis, "PTTL", &item, RESP_INTEGER))
		return EXIT_FAILURE;
	ttl_ms = item.number;
	if (ttl_ms >= 0 && __builtin_add_overflow(asked_ms, ttl_ms, &expire_at_ms))
		expire_at_ms = INT64_MAX;
	if (redis_read(redis, &item))
		return EXIT_FAILURE;
	if (ttl_ms == KVCACHE_NO_KEY || item.type == RESP_NULL)
		skip_type(import, slice_of("none"));
	else if (is_wrong_type(&item))
		skip_type(import, slice_of("other"));
	else
		return redis_check(redis, "GET", &item, RESP_BULK) ?:
		       loader_store(&import->loader, key, item.text, expire_at_ms);
	return EXIT_SUCCESS;
}

/* Asks for the keys from @first on, up to about GROUP_BYTES. Returns where it stopped. */
static size_t request_group(struct import *import, size_t first)
{
	int64_t bytes = 0;
	size_t i;

	for (i = first; i < import->count && bytes < GROUP_BYTES; i++) {
		if (import->keys[i].value_len < 0)
			continue;
		bytes += import->keys[i].value_len;
		redis_request_key(&import->redis, "PTTL", name_of(import, i));
		redis_request_key(&import->redis, "GET", name_of(import, i));
	}
	return i;
}

static int copy_page(struct import *import)
{
	for (size_t i = 0; i < import->count;) {
		int64_t asked_ms = clock_ms(CLOCK_REALTIME);

		for (size_t end = request_group(import, i); i < end; i++)
			if (import->keys[i].value_len >= 0 &&
			    copy_key(import, name_of(import, i), asked_ms))
				return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

static int copy_all(struct import *import, const char *pattern)
{
	int status;

	import->keys = calloc(PAGE_MAX_KEYS, sizeof(*import->keys));
	if (!import->keys)
		out_of_memory();
	do {
		progress_show("importing", import->seen, import->expected, "keys");
		status = scan_page(import, pattern) || measure_page(import) || copy_page(import);
	} while (!status && strcmp(import->cursor, "0") != 0);
	free(import->keys);
	buffer_release(&import->names);
	return status;
}

static void print_skipped(const char *reason, uint64_t count)
{
	if (count)
		printf("skipped_%s: %" PRIu64 "\n", reason, count);
}

static int import_from(struct import *import, const struct source *source, const char *device)
{
	int status;

	if (log_in(&import->redis, source) || survey(import, source) ||
	    loader_open(&import->loader, device))
		return EXIT_FAILURE;
	status = copy_all(import, source->pattern);
	status = loader_close(&import->loader, "imported") ?: status;
	for (size_t i = 0; i < ARRAY_SIZE(other_types); i++)
		print_skipped(other_types[i], import->skipped_types[i]);
	print_skipped("long_key", import->long_keys);
	print_skipped("long_value", import->long_values);
	return status;
}

static void take_option(struct source *source, int option)
{
	static char database[12];

	switch (option) {
	case 'h':
		source->address.host = optarg;
		break;
	case 'p':
		parse_number("--port", optarg, 1, UINT16_MAX);
		source->address.port = optarg;
		break;
	case 's':
		source->address.socket = optarg;
		break;
	case 'n':
		snprintf(database, sizeof(database), "%d",
			 (int)parse_number("--db", optarg, 0, INT32_MAX));
		source->database = database;
		break;
	case 'U':
		source->user = optarg;
		break;
	case 'P':
		source->pattern = optarg;
		break;
	case 'T':
		source->address.timeout_ms = parse_seconds("--timeout", optarg, INT32_MAX);
		break;
	default:
		usage_error("other users could read a password here: put it in the variable REDISCLI_AUTH");
	}
}

static int import_main(const char *device, int argc, char **argv)
{
	static const struct option options[] = {
		{ "host", required_argument, NULL, 'h' },
		{ "port", required_argument, NULL, 'p' },
		{ "socket", required_argument, NULL, 's' },
		{ "db", required_argument, NULL, 'n' },
		{ "user", required_argument, NULL, 'U' },
		{ "pattern", required_argument, NULL, 'P' },
		{ "timeout", required_argument, NULL, 'T' },
		{ "help", no_argument, NULL, OPTION_HELP },
		{}
	};
	struct source source = {
		.address = { .host = "127.0.0.1", .port = "6379", .timeout_ms = 30000 },
		.database = "0",
		.pattern = "*",
	};
	struct import import = { .cursor = "0" };
	int option, status;

	while ((option = next_option(argc, argv, ":h:p:s:n:a:", options)) != -1)
		take_option(&source, option);
	take_no_operands(argc, argv);
	if (redis_connect(&import.redis, &source.address))
		return EXIT_FAILURE;
	status = import_from(&import, &source, device);
	redis_close(&import.redis);
	return status;
}

const struct tool import_tool = {
	.name = "import",
	.main = import_main,
	.summary = "copy the strings and their TTLs from a running Redis",
	.help = "Usage: kvctl [-d DEVICE] import [OPTION...]\n"
		"\n"
		"Copies the string keys of a running Redis, with their TTLs, and counts what it\n"
		"skipped. It only reads from the server. A password goes in REDISCLI_AUTH.\n"
		"\n"
		"  -h, --host HOST         the server (default: 127.0.0.1)\n"
		"  -p, --port PORT         its port (default: 6379)\n"
		"  -s, --socket PATH       a Unix socket, in place of host and port\n"
		"  -n, --db NUMBER         the database (default: 0)\n"
		"      --user NAME         log in as this ACL user\n"
		"      --pattern GLOB      only keys that match\n"
		"      --timeout SECONDS   give up on a silent server (default: 30)\n",
};
