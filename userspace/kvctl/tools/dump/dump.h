/* SPDX-License-Identifier: GPL-2.0-only */
/* The dump format, which docs/saving.md defines, and its writer and reader. */
#ifndef KVCTL_TOOLS_DUMP_DUMP_H
#define KVCTL_TOOLS_DUMP_DUMP_H

/*
 * A dump is RESP requests, and closes with ECHO of the trailer, whose CRC-32 covers every byte
 * before it. A string is SET KEY VALUE [PXAT UNIX_MS]. That is all of format 1.
 *
 * Format 2 adds collections. Each is MULTI, DEL KEY, the requests that add its elements,
 * [PEXPIREAT KEY UNIX_MS] and EXEC. ECHO of DUMP_OMITTED and a key stands for a value that could
 * not be read.
 *
 * A dump starts in format 1, and rises with ECHO of DUMP_RISE before the first request that needs
 * it. So an older kvctl loads a dump that has only strings. In any other, it takes that ECHO for
 * the trailer of a later format, and asks for a newer kvctl.
 */
#include <inttypes.h>

#include "kvctl/input.h"
#include "kvctl/tools/loader.h"

#define DUMP_MAGIC	"kvcache-dump format="
#define DUMP_RISE	DUMP_MAGIC "2"
#define DUMP_OMITTED	"kvcache-dump omitted="
#define DUMP_COUNT	DUMP_MAGIC "%d keys=%" PRIu64 " "
#define DUMP_TRAILER	DUMP_COUNT "crc32=%08lx"
#define DUMP_TRAILER_MAX 80

enum dump_format { DUMP_STRINGS = 1, DUMP_COLLECTIONS = 2 };

struct dump_counts {
	uint64_t keys;
	uint64_t omitted;	/* keys whose values could not be read */
};

/*
 * These return an exit status, print what went wrong, and stop once interrupted().
 * dump_write() leaves the caller to check @out for errors. It succeeds even if it omits keys, so
 * that the caller keeps the dump of the rest, and then calls dump_check_omitted().
 */
int dump_write(struct kvcache *cache, FILE *out, struct dump_counts *counts);
int dump_check_omitted(uint64_t omitted);
/* Stores no key unless the whole dump is sound. */
int dump_restore(struct input *dump, struct loader *loader);

#endif
