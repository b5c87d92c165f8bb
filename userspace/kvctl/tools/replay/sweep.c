// SPDX-License-Identifier: GPL-2.0-only
/* kvctl replay --sizes: a table of hit ratios, by cap and policy. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "commands/util.h"
#include "kvctl/cli.h"
#include "kvctl/interrupt.h"
#include "kvctl/tools/caches.h"
#include "sweep.h"

#define SIZE_HEADING	"maxmemory"

static const char *const inherited[] = { "maxmemory-samples", "lfu-log-factor", "lfu-decay-time" };

/* A named cache that is made afresh for each play, so that no policy starts with a history. */
struct scratch {
	struct kvcache *control;
	char name[KVCACHE_NAME_MAX + 1];
	char inherited[ARRAY_SIZE(inherited)][24];
};

static int inherit(struct scratch *scratch, const char *device)
{
	struct kvcache *model = open_cache(device, O_RDONLY);
	ssize_t len = 0;

	if (!model)
		return EXIT_FAILURE;
	for (size_t i = 0; i < ARRAY_SIZE(inherited) && len >= 0; i++)
		len = kvcache_config_get(model, inherited[i], scratch->inherited[i],
					 sizeof(scratch->inherited[i]));
	kvcache_close(model);
	return len < 0 ? fail("cannot read the settings: %s", kvcache_strerror((int)len)) : 0;
}

static int make_cache(struct scratch *scratch, const char *size, const char *policy)
{
	const char *settings[2 * ARRAY_SIZE(inherited) + 5] = {
		"maxmemory", size, "maxmemory-policy", policy,
	};
	struct kvcache_refusal refusal;
	int err;

	for (size_t i = 0; i < ARRAY_SIZE(inherited); i++) {
		settings[4 + 2 * i] = inherited[i];
		settings[5 + 2 * i] = scratch->inherited[i];
	}
	err = kvcache_create(scratch->control, scratch->name, settings, &refusal);
	if (err && *refusal.cause) {
		fail("%s '%s': %s", refusal.index ? "--policies" : "--sizes",
		     refusal.index ? policy : size, refusal.cause);
		return EXIT_USAGE;
	}
	return err ? fail("--sizes cannot make a cache of its own: %s", kvcache_strerror(err)) : 0;
}

/* udev, or a monitor that reads every cache, may have the new one open for a moment. */
static int remove_cache(struct scratch *scratch)
{
	const struct timespec pause = { .tv_nsec = 50000000 };
	int err = kvcache_destroy(scratch->control, scratch->name);

	for (int tries = 0; err == -EBUSY && tries < 40; tries++) {
		nanosleep(&pause, NULL);
		err = kvcache_destroy(scratch->control, scratch->name);
	}
	return err ? fail("cannot remove the cache %s: %s; then run `kvctl destroy %s`",
			  scratch->name, kvcache_strerror(err), scratch->name) : 0;
}

static int try_settings(struct scratch *scratch, const char *size, const char *policy)
{
	int status;

	interrupt_defer();
	status = make_cache(scratch, size, policy) ?: remove_cache(scratch);
	interrupt_allow();
	return status;
}

/*
 * Only the module can validate a size or a policy. Make and remove a cache with each, so
 * that a typing error shows before the first play.
 */
static int check_lists(struct scratch *scratch, const struct sweep *sweep)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < MAX(sweep->sizes.count, sweep->policies.count) && !status; i++)
		status = try_settings(scratch, sweep->sizes.words[i % sweep->sizes.count],
				      sweep->policies.words[i % sweep->policies.count]);
	return status;
}

static int play_in(const struct scratch *scratch, struct trace *trace, const char *label,
		   struct outcome *outcome)
{
	char path[DEVICE_PATH_SIZE];
	struct kvcache *cache;
	int status;

	snprintf(path, sizeof(path), NAMED_PREFIX "%s", scratch->name);
	cache = open_cache(path, O_RDWR);
	if (!cache)
		return fail("--sizes needs a /dev in which new caches appear: run it on the host");
	status = trace_play(trace, cache, label, outcome);
	kvcache_close(cache);
	return status;
}

static int measure(struct scratch *scratch, struct trace *trace, const char *size,
		   const char *policy, double *ratio)
{
	struct outcome outcome = {};
	char label[64];
	int status;

	snprintf(label, sizeof(label), "%s, %s", size, policy);
	interrupt_defer();
	status = make_cache(scratch, size, policy);
	if (!status) {
		status = play_in(scratch, trace, label, &outcome);
		status = remove_cache(scratch) ?: status;
	}
	interrupt_allow();
	if (status)
		return status;
	if (outcome.stats.pressure_evicted_keys)
		notice("%s: the host ran short of memory, so this ratio is too low", label);
	if (outcome.refused)
		notice("%s: %" PRIu64 " writes found no room", label, outcome.refused);
	*ratio = hit_ratio(&outcome);
	return EXIT_SUCCESS;
}

static int print_table(struct scratch *scratch, const struct sweep *sweep, struct trace *trace)
{
	const struct word_list *sizes = &sweep->sizes, *policies = &sweep->policies;
	int width = (int)strlen(SIZE_HEADING), status = EXIT_SUCCESS;

	for (size_t row = 0; row < sizes->count; row++)
		width = MAX(width, (int)strlen(sizes->words[row]));
	printf("%-*s", width, SIZE_HEADING);
	for (size_t i = 0; i < policies->count; i++)
		printf("  %s", policies->words[i]);
	putchar('\n');

	for (size_t row = 0; row < sizes->count; row++) {
		double ratios[SWEEP_LIST_MAX];

		status = flush_output();
		for (size_t i = 0; i < policies->count && !status; i++)
			status = measure(scratch, trace, sizes->words[row], policies->words[i],
					 &ratios[i]);
		if (status)
			break;
		printf("%-*s", width, sizes->words[row]);
		for (size_t i = 0; i < policies->count; i++)
			printf("  %*.4f", (int)strlen(policies->words[i]), ratios[i]);
		putchar('\n');
	}
	return status;
}

static int sweep_trace(struct scratch *scratch, const struct sweep *sweep,
		       const struct trace_options *options)
{
	struct trace trace;
	int status = trace_open(&trace, options) ?: print_table(scratch, sweep, &trace);

	trace_close(&trace);
	return status;
}

int replay_sizes(const char *device, const struct sweep *sweep, const struct trace_options *trace)
{
	struct scratch scratch;
	int status = inherit(&scratch, device);
	uint32_t id;

	if (status)
		return status;
	scratch.control = open_cache(KVCACHE_DEVICE, O_RDWR);
	if (!scratch.control)
		return EXIT_FAILURE;
	fill_random(&id, sizeof(id));
	snprintf(scratch.name, sizeof(scratch.name), "replay-%08" PRIx32, id);
	status = check_lists(&scratch, sweep) ?: sweep_trace(&scratch, sweep, trace);
	kvcache_close(scratch.control);
	return status;
}
