// SPDX-License-Identifier: GPL-2.0-only
/*
 * kvctl import: copies the keys of a running Redis, or of a whole cluster.
 *
 * A cluster takes four passes over its primaries. PASS_CONNECT reaches them all before
 * any key is stored. PASS_OWNED scans each for the slots that it owns. During resharding,
 * a key may leave one node before that is scanned and reach another afterwards, so
 * PASS_GAINED scans each for the slots that it has gained or is importing. PASS_CHECK
 * makes sure that no slot was missed.
 */
#include <stdio.h>

#include "keys.h"
#include "kvctl/cli.h"
#include "kvctl/progress.h"
#include "kvctl/tools/tools.h"

#define PAGE_KEYS 256

enum pass { PASS_CONNECT, PASS_OWNED, PASS_GAINED, PASS_CHECK };

struct job {
	struct import import;
	struct redis_address address;
	const char *pattern;
	uint64_t seen;
};

/* Which keys a scan of one node copies, by slot. Keys in a @stray slot are counted as skipped. */
struct slot_filter {
	bool wanted[CLUSTER_SLOTS];
	bool stray[CLUSTER_SLOTS];
};

/* @filter is NULL outside a cluster. */
static bool is_wanted(struct job *job, const struct slot_filter *filter, struct slice key)
{
	unsigned int slot = filter ? cluster_slot(key) : 0;

	if (filter && !filter->wanted[slot]) {
		job->import.skipped[SKIP_STRAY] += filter->stray[slot];
		return false;
	}
	job->seen++;
	job->import.skipped[SKIP_LONG_KEY] += key.len > KVCACHE_KEY_MAX;
	return key.len <= KVCACHE_KEY_MAX;
}

static int copy_page(struct job *job, struct server *server, const struct slot_filter *filter,
		     const redisReply *names)
{
	struct import_key *keys = calloc(names->elements + 1, sizeof(*keys));
	size_t count = 0;
	int status;

	if (!keys)
		out_of_memory();
	for (size_t i = 0; i < names->elements; i++)
		if (is_wanted(job, filter, redis_text(names->element[i])))
			keys[count++].name = redis_text(names->element[i]);
	status = import_keys(&job->import, server, keys, count);
	free(keys);
	return status;
}

static int copy_server(struct job *job, struct server *server, const struct slot_filter *filter)
{
	uint64_t expected = strcmp(job->pattern, "*") != 0 ? 0 : job->import.source.keys;
	char cursor[24] = "0";
	int status;

	do {
		redisReply *page;

		progress_show("importing", job->seen, expected, "keys");
		redis_send(&server->redis, "SCAN %s MATCH %s COUNT %d", cursor, job->pattern,
			   PAGE_KEYS);
		page = redis_expect(&server->redis, "SCAN", REDIS_REPLY_ARRAY);
		if (!page)
			return EXIT_FAILURE;
		if (redis_is_scan_page(page)) {
			snprintf(cursor, sizeof(cursor), "%s", page->element[0]->str);
			status = copy_page(job, server, filter, page->element[1]);
		} else {
			status = redis_fail(&server->redis, "SCAN", page);
		}
		freeReplyObject(page);
	} while (!status && strcmp(cursor, "0") != 0);
	return status;
}

static redisReply *node_table(struct server *server)
{
	redis_send(&server->redis, "CLUSTER NODES");
	return redis_expect(&server->redis, "CLUSTER NODES", REDIS_REPLY_STRING);
}

/* Only a node itself knows which slots it is taking in. */
static int describe_node(struct server *server, struct cluster_member *self)
{
	redisReply *table = node_table(server);
	char *rest = table ? table->str : NULL;
	bool found = false;

	while (!found && cluster_next_member(&server->redis, &rest, self))
		found = self->is_myself;
	if (table && !found)
		redis_fail(&server->redis, "CLUSTER NODES", table);
	freeReplyObject(table);
	return found ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int copy_node(struct job *job, struct server *server, enum pass pass)
{
	struct cluster_member self;
	struct slot_filter filter;
	bool any = false;

	if (describe_node(server, &self))
		return EXIT_FAILURE;
	for (size_t slot = 0; slot < CLUSTER_SLOTS; slot++) {
		bool served = self.owns[slot] || self.imports[slot];

		filter.wanted[slot] = (pass == PASS_OWNED ? self.owns[slot] : served) &&
				      !server->scanned[slot];
		filter.stray[slot] = pass == PASS_OWNED && !served;
		server->scanned[slot] |= filter.wanted[slot];
		any |= filter.wanted[slot] || filter.stray[slot];
	}
	return any && self.is_primary ? copy_server(job, server, &filter) : EXIT_SUCCESS;
}

/*
 * Fails if no node was scanned for one of @primary's slots. That happens when the table
 * of @seed is out of date, and lacks the slot's present owner.
 */
static int check_covered(const struct job *job, const struct server *seed,
			 const struct cluster_member *primary)
{
	for (size_t slot = 0; slot < CLUSTER_SLOTS; slot++) {
		const struct server *server = job->import.source.servers;

		while (primary->owns[slot] && server && !server->scanned[slot])
			server = server->next;
		if (!server)
			return fail("no node serves slot %zu, though %s says that one does: wait until the cluster agrees, and run this again",
				    slot, seed->redis.name);
	}
	return EXIT_SUCCESS;
}

static int visit_primary(struct job *job, struct server *seed,
			 const struct cluster_member *primary, enum pass pass)
{
	struct server *server;

	if (pass == PASS_CHECK)
		return check_covered(job, seed, primary);
	server = primary->is_myself ? seed : source_server(&job->import.source, &primary->address);
	if (!server)
		return EXIT_FAILURE;
	return pass == PASS_CONNECT ? EXIT_SUCCESS : copy_node(job, server, pass);
}

/*
 * Runs @pass on each primary that @seed knows. One with no slots may be importing its
 * first, so it is skipped only if it is also down.
 */
static int visit_primaries(struct job *job, struct server *seed, enum pass pass)
{
	redisReply *table = node_table(seed);
	int status = table ? EXIT_SUCCESS : EXIT_FAILURE;
	char *rest = table ? table->str : NULL;
	struct cluster_member member;

	while (!status && cluster_next_member(&seed->redis, &rest, &member))
		if (member.is_primary && (member.has_slots || !member.is_down))
			status = visit_primary(job, seed, &member, pass);
	freeReplyObject(table);
	return status;
}

/*
 * While a server is read, a replica may lose its primary, and a primary may become a
 * replica. So its replication is checked afterwards, unless it was a primary and does
 * not let this user run INFO.
 */
static int copy_standalone(struct job *job, struct server *server)
{
	if (copy_server(job, server, NULL))
		return EXIT_FAILURE;
	if (server->is_replica || server->info_allowed)
		return source_check_replica(server);
	return EXIT_SUCCESS;
}

static int copy_all(struct job *job, struct server *seed)
{
	if (!seed->in_cluster)
		return copy_standalone(job, seed);
	return visit_primaries(job, seed, PASS_OWNED) ||
	       visit_primaries(job, seed, PASS_GAINED) || visit_primaries(job, seed, PASS_CHECK);
}

static int run(struct job *job, const char *device)
{
	struct import *import = &job->import;
	struct server *seed = source_server(&import->source, &job->address);
	int status;

	if (!seed)
		return EXIT_FAILURE;
	if (seed->in_cluster)
		status = visit_primaries(job, seed, PASS_CONNECT);
	else
		status = seed->is_replica ? source_check_replica(seed) : EXIT_SUCCESS;
	if (status || loader_open(&import->loader, device))
		return EXIT_FAILURE;
	status = copy_all(job, seed);
	status = loader_close(&import->loader, "imported") ?: status;
	import_print_skipped(import);
	return status;
}

static void parse_option(struct job *job, int option)
{
	struct source *source = &job->import.source;

	switch (option) {
	case 'h':
		snprintf(job->address.host, sizeof(job->address.host), "%s", optarg);
		break;
	case 'p':
		job->address.port = (int)parse_number("--port", optarg, 1, UINT16_MAX);
		break;
	case 's':
		job->address.socket = optarg;
		break;
	case 'n':
		source->database = (int)parse_number("--db", optarg, 0, INT32_MAX);
		break;
	case 'U':
		source->user = optarg;
		break;
	case 'P':
		job->pattern = optarg;
		break;
	case 'T':
		source->timeout_ms = parse_seconds("--timeout", optarg, INT32_MAX);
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
	struct job job = {
		.import.source.timeout_ms = 30000,
		.address = { .host = "127.0.0.1", .port = 6379 },
		.pattern = "*",
	};
	int option, status;

	while ((option = next_option(argc, argv, ":h:p:s:n:a:", options)) != -1)
		parse_option(&job, option);
	expect_no_operands(argc, argv);
	status = run(&job, device);
	source_close(&job.import.source);
	return status;
}

const struct tool import_tool = {
	.name = "import",
	.main = import_main,
	.summary = "copy the keys and their TTLs from a running Redis",
	.help = "Usage: kvctl [-d DEVICE] import [OPTION...]\n"
		"\n"
		"Copies the strings, hashes, sets, sorted sets and lists of a running Redis, with\n"
		"their TTLs, and counts what it skipped. It only reads from the server.\n"
		"A password goes in REDISCLI_AUTH.\n"
		"Any node of a cluster gives the whole cluster. A replica must be in sync.\n"
		"\n"
		"  -h, --host HOST         the server (default: 127.0.0.1)\n"
		"  -p, --port PORT         its port (default: 6379)\n"
		"  -s, --socket PATH       a Unix socket, in place of host and port\n"
		"  -n, --db NUMBER         the database (default: 0)\n"
		"      --user NAME         log in as this ACL user\n"
		"      --pattern GLOB      only keys that match\n"
		"      --timeout SECONDS   give up on a silent server (default: 30)\n",
};
