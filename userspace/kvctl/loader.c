// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>

#include "cli.h"
#include "loader.h"
#include "progress.h"
#include "quote.h"

static uint64_t evicted_keys(struct kvcache *cache)
{
	struct kvcache_stats stats;

	return kvcache_stats(cache, &stats) ? 0 : stats.evicted_keys;
}

int loader_open(struct loader *loader, const char *device)
{
	*loader = (struct loader){ .cache = open_cache(device, O_RDWR) };
	if (!loader->cache)
		return EXIT_FAILURE;
	loader->evicted_before = evicted_keys(loader->cache);
	return EXIT_SUCCESS;
}

static int set(struct kvcache *cache, struct slice key, struct slice value, int64_t expire_at_ms)
{
	bool expires = expire_at_ms != KVCACHE_NO_DEADLINE;
	struct kvcache_result result = {};
	struct kvcache_op op = {
		.opcode = KVCACHE_OP_SET,
		.flags = expires ? KVCACHE_F_EXPIRE_AT : 0,
		.key = kvcache_ptr(key.data),
		.key_len = key.len,
		.value = kvcache_ptr(value.data),
		.value_len = value.len,
		.time_ms = expires ? expire_at_ms : 0,
	};
	int ret = kvcache_batch(cache, &op, &result, 1, 0, NULL, 0, NULL);

	return ret < 0 ? ret : result.status;
}

int loader_store(struct loader *loader, struct slice key, struct slice value,
		 int64_t expire_at_ms)
{
	int err;

	/* Sent to the cache, a dead key would delete a live one of that name. */
	if (expire_at_ms != KVCACHE_NO_DEADLINE && expire_at_ms <= clock_ms(CLOCK_REALTIME)) {
		loader->expired++;
		return EXIT_SUCCESS;
	}
	err = set(loader->cache, key, value, expire_at_ms);
	if (err && err != -ENOSPC)
		return fail("cannot store %s: %s", quoted(key).text, kvcache_strerror(err));
	if (!err)
		loader->stored++;
	else if (!loader->refused++)
		notice("no room for %s; going on with the keys that fit", quoted(key).text);
	return EXIT_SUCCESS;
}

int loader_close(struct loader *loader, const char *verb)
{
	uint64_t evicted = evicted_keys(loader->cache);

	kvcache_close(loader->cache);
	progress_clear();
	printf("%s: %" PRIu64 "\nexpired: %" PRIu64 "\n", verb, loader->stored, loader->expired);
	if (evicted > loader->evicted_before)
		notice("the cache evicted %" PRIu64 " keys meanwhile: raise maxmemory to keep them all",
		       evicted - loader->evicted_before);
	if (!loader->refused)
		return EXIT_SUCCESS;
	printf("refused: %" PRIu64 "\n", loader->refused);
	return fail("%" PRIu64 " keys did not fit: raise maxmemory, and run this again",
		    loader->refused);
}
