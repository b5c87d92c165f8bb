// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "copies.h"
#include "kvctl/cli.h"
#include "resp/number.h"

uint64_t copies_parse(const char *text)
{
	uint64_t bytes;

	if (!slice_to_bytes(slice_of(text), &bytes) || (bytes && bytes < KVCACHE_COPIES_MIN))
		usage_error("--copies takes a size of %dkb or more, such as 2mb, or 0 for none, not '%s'",
			    KVCACHE_COPIES_MIN / 1024, text);
	return bytes;
}

void copies_check_value_size(uint64_t value_size)
{
	if (value_size > KVCACHE_COPY_VALUE_MAX)
		usage_error("only values of up to %d bytes are copied: lower --value-size, or leave out --copies",
			    KVCACHE_COPY_VALUE_MAX);
}

int copies_keep(struct kvcache *cache, uint64_t bytes)
{
	int err = bytes ? kvcache_keep_copies(cache, bytes) : 0;

	if (err == -ENOSPC)
		return fail("--copies: the cache has no room for its change counters: raise maxmemory, or delete some keys");
	if (err == -ENOMEM)
		return fail("out of memory: choose a smaller --copies");
	return err ? fail("--copies: %s", kvcache_strerror(err)) : EXIT_SUCCESS;
}
