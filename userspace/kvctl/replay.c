// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "cli.h"
#include "replay.h"
#include "replay_sizes.h"
#include "replay_trace.h"

#define DEFAULT_VALUE_SIZE 100

static const char help[] =
	"Usage: kvctl [-d DEVICE] replay [--value-size N] FILE\n"
	"       kvctl [-d DEVICE] replay --sizes LIST [--policies LIST] [--value-size N] FILE\n"
	"\n"
	"Plays a trace of one key a line (FILE, or stdin for -): a GET for each key,\n"
	"and a SET after a miss. Blank lines and blanks around a key are ignored.\n"
	"\n"
	"The first form plays into the cache as it is, and leaves the keys there with\n"
	"filler for values. It prints the requests, the hits, their ratio, and the\n"
	"keys that the cache then holds.\n"
	"\n"
	"The second prints the hit ratio for each cap and policy. It plays into caches\n"
	"of its own, with DEVICE's sampling and LFU settings, and needs CAP_SYS_ADMIN.\n"
	"\n"
	"  --value-size N    bytes in each value (default: 100)\n"
	"  --sizes LIST      caps, such as 8mb,16mb,32mb\n"
	"  --policies LIST   (default: allkeys-adaptive,allkeys-lru,allkeys-lfu,\n"
	"                    allkeys-random)\n"
	"  --help            print this help\n";

static const struct word_list default_policies = {
	{ "allkeys-adaptive", "allkeys-lru", "allkeys-lfu", "allkeys-random" }, 4
};

static void parse_list(const char *option, char *text, struct word_list *list)
{
	size_t before = list->count;
	char *rest;

	for (char *word = strtok_r(text, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest)) {
		if (list->count == SWEEP_LIST_MAX)
			usage_error("%s takes at most %d values", option, SWEEP_LIST_MAX);
		list->words[list->count++] = word;
	}
	if (list->count == before)
		usage_error("%s needs at least one value", option);
}

/* Returns the trace's path. */
static const char *parse_options(int argc, char **argv, struct sweep *sweep)
{
	static const struct option options[] = {
		{ "value-size", required_argument, NULL, 'v' },
		{ "sizes", required_argument, NULL, 's' },
		{ "policies", required_argument, NULL, 'p' },
		{ "help", no_argument, NULL, OPTION_HELP },
		{}
	};
	const char *path;
	int option;

	while ((option = next_option(argc, argv, ":", options)) != -1) {
		if (option == 'v')
			sweep->value_size = parse_number("--value-size", optarg, 0,
							 KVCACHE_VALUE_MAX);
		else if (option == 's')
			parse_list("--sizes", optarg, &sweep->sizes);
		else
			parse_list("--policies", optarg, &sweep->policies);
	}
	if (sweep->policies.count && !sweep->sizes.count)
		usage_error("--policies needs --sizes: a plain replay keeps the cache's settings");
	if (!sweep->policies.count)
		sweep->policies = default_policies;
	if (optind == argc)
		usage_error("name a trace file, or - for stdin");
	path = argv[optind++];
	take_no_operands(argc, argv);
	return path;
}

static void print_outcome(const struct outcome *outcome)
{
	printf("requests: %" PRIu64 "\n", outcome->requests);
	printf("hits: %" PRIu64 "\n", outcome->hits);
	printf("hit_ratio: %.4f\n", hit_ratio(outcome));
	printf("keys: %llu\n", outcome->stats.keys);
	if (outcome->refused)
		notice("%" PRIu64 " writes were refused: %s", outcome->refused,
		       kvcache_strerror(-ENOSPC));
}

static int replay_once(const char *device, size_t value_size, const char *path)
{
	struct kvcache *cache = open_cache(device, O_RDWR);
	struct outcome outcome;
	struct trace trace;
	int status;

	if (!cache)
		return EXIT_FAILURE;
	status = trace_open(&trace, path, false) ?:
		 trace_play(&trace, cache, value_size, "replaying", &outcome);
	if (!status)
		print_outcome(&outcome);
	trace_close(&trace);
	kvcache_close(cache);
	return status;
}

static int replay_main(const char *device, int argc, char **argv)
{
	struct sweep sweep = { .value_size = DEFAULT_VALUE_SIZE };
	const char *path;

	path = parse_options(argc, argv, &sweep);
	if (sweep.sizes.count)
		return replay_sizes(device, &sweep, path);
	return replay_once(device, sweep.value_size, path);
}

const struct tool replay_tool = {
	"replay", replay_main, help, "play a trace of keys, for its hit ratio at one cap or many"
};
