// SPDX-License-Identifier: GPL-2.0-only
/* kvctl replay: plays a trace of keys, for its hit ratio in one cache or at several caps. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "kvctl/cli.h"
#include "kvctl/tools/copies.h"
#include "kvctl/tools/tools.h"
#include "sweep.h"

static const char help[] =
	"Usage: kvctl [-d DEVICE] replay [OPTION...] FILE\n"
	"       kvctl [-d DEVICE] replay --sizes LIST [--policies LIST] [OPTION...] FILE\n"
	"\n"
	"Plays a trace (FILE, or stdin for -): a GET for each key, and a SET after a\n"
	"miss. It has one key a line, or is a CSV file with a column of keys and perhaps\n"
	"one of sizes.\n"
	"\n"
	"The first form plays into an empty cache that no application uses, and leaves\n"
	"the keys there with filler for values. It prints the requests, the hits, their\n"
	"ratio, and the keys that the cache then holds.\n"
	"\n"
	"The second prints the hit ratio for each cap and policy. It plays into caches\n"
	"of its own, with DEVICE's sampling and LFU settings, and needs CAP_SYS_ADMIN.\n"
	"\n"
	"  --key-column COLUMN    a title, or a number from 1; 0 for the whole line\n"
	"  --size-column COLUMN   the same, for the bytes in each value\n"
	"  --value-size N         bytes in every value (default: the trace's, or 100)\n"
	"  --copies SIZE          read through local copies, such as 2mb (default: 0)\n"
	"  --sizes LIST           caps, such as 8mb,16mb,32mb\n"
	"  --policies LIST        (default: allkeys-adaptive,allkeys-lru,allkeys-lfu,\n"
	"                         allkeys-random)\n"
	"  --force                play into a cache that holds keys\n"
	"  --help                 print this help\n";

struct replay {
	struct trace_options trace;
	struct sweep sweep;
	bool force;
};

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

static void parse_option(struct replay *replay, int option)
{
	switch (option) {
	case 'k':
		replay->trace.columns.key = optarg;
		break;
	case 'z':
		replay->trace.columns.size = optarg;
		break;
	case 'v':
		replay->trace.value_size = (int64_t)parse_number("--value-size", optarg, 0,
								 KVCACHE_VALUE_MAX);
		break;
	case 'c':
		replay->trace.copies_bytes = copies_parse(optarg);
		break;
	case 's':
		parse_list("--sizes", optarg, &replay->sweep.sizes);
		break;
	case 'p':
		parse_list("--policies", optarg, &replay->sweep.policies);
		break;
	default:
		replay->force = true;
	}
}

static void parse_options(int argc, char **argv, struct replay *replay)
{
	static const struct option options[] = {
		{ "key-column", required_argument, NULL, 'k' },
		{ "size-column", required_argument, NULL, 'z' },
		{ "value-size", required_argument, NULL, 'v' },
		{ "copies", required_argument, NULL, 'c' },
		{ "sizes", required_argument, NULL, 's' },
		{ "policies", required_argument, NULL, 'p' },
		{ "force", no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, OPTION_HELP },
		{}
	};
	struct sweep *sweep = &replay->sweep;
	int option;

	while ((option = next_option(argc, argv, ":", options)) != -1)
		parse_option(replay, option);
	if (replay->trace.columns.size && replay->trace.value_size >= 0)
		usage_error("give --size-column or --value-size, not both");
	if (replay->trace.copies_bytes && replay->trace.value_size >= 0)
		copies_check_value_size(replay->trace.value_size);
	if (sweep->policies.count && !sweep->sizes.count)
		usage_error("--policies needs --sizes: a plain replay keeps the cache's settings");
	if (!sweep->policies.count)
		sweep->policies = default_policies;
	if (optind == argc)
		usage_error("name a trace file, or - for stdin");
	replay->trace.path = argv[optind++];
	expect_no_operands(argc, argv);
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

/* Refuses a cache that holds keys: its application would take our filler for real values. */
static int check_unused(struct kvcache *cache)
{
	struct kvcache_stats stats;
	int err = kvcache_stats(cache, &stats);

	if (err)
		return fail("cannot read the statistics: %s", kvcache_strerror(err));
	if (stats.keys)
		return fail("the cache holds %llu keys, and a replay would put filler among them: use --sizes or a cache of its own (kvctl create), or give --force",
			    stats.keys);
	return EXIT_SUCCESS;
}

static int replay_once(const char *device, const struct replay *replay)
{
	struct kvcache *cache = open_cache(device, O_RDWR);
	struct outcome outcome;
	struct trace trace;
	int status;

	if (!cache)
		return EXIT_FAILURE;
	status = trace_open(&trace, &replay->trace) || (!replay->force && check_unused(cache)) ||
		 trace_play(&trace, cache, "replaying", &outcome);
	if (!status)
		print_outcome(&outcome);
	trace_close(&trace);
	kvcache_close(cache);
	return status;
}

static int replay_main(const char *device, int argc, char **argv)
{
	struct replay replay = { .trace.value_size = -1 };

	parse_options(argc, argv, &replay);
	if (replay.sweep.sizes.count)
		return replay_sizes(device, &replay.sweep, &replay.trace);
	return replay_once(device, &replay);
}

const struct tool replay_tool = {
	.name = "replay",
	.main = replay_main,
	.summary = "play a trace of keys, for its hit ratio at one cap or many",
	.help = help,
};
