// SPDX-License-Identifier: GPL-2.0-only
/* Reading the options that limit scripts. */
#include <linux/kvcache.h>

#include "options.h"
#include "resp/number.h"

#define SIZE_WANTED	"takes a size of 1mb or more, such as 256mb"

const struct script_limits script_default_limits = {
	.timeout_ms = 5000,
	.memory_bytes = 256 << 20,
	.cache_bytes = 8 << 20,
};

static bool parse_size(const char *text, uint64_t *bytes)
{
	return slice_to_bytes(slice_of(text), bytes) && *bytes >= 1 << 20;
}

/* No script can outlast its transaction. */
static bool parse_timeout(const char *text, int64_t *ms)
{
	return slice_to_int(slice_of(text), ms) && *ms > 0 && *ms <= KVCACHE_TXN_LIMIT_MAX_MS;
}

const char *script_option_parse(struct script_limits *limits, int option, const char *text)
{
	if (option == OPTION_SCRIPT_TIMEOUT && !parse_timeout(text, &limits->timeout_ms))
		return "--script-timeout-ms takes a number from 1 to 60000";
	if (option == OPTION_SCRIPT_MEMORY && !parse_size(text, &limits->memory_bytes))
		return "--script-memory " SIZE_WANTED;
	if (option == OPTION_SCRIPT_CACHE && !parse_size(text, &limits->cache_bytes))
		return "--script-cache " SIZE_WANTED;
	return NULL;
}
