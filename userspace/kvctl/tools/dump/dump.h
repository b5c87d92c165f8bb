/* SPDX-License-Identifier: GPL-2.0-only */
/* The dump format, which docs/saving.md defines, and its writer and reader. */
#ifndef KVCTL_TOOLS_DUMP_DUMP_H
#define KVCTL_TOOLS_DUMP_DUMP_H

/*
 * A dump is RESP requests: SET KEY VALUE [PXAT UNIX_MS] for each key, then ECHO
 * of the trailer. Its CRC-32 covers every byte before the ECHO.
 */
#include <inttypes.h>

#include "kvctl/input.h"
#include "kvctl/tools/loader.h"

#define DUMP_MAGIC	"kvcache-dump format="
#define DUMP_FORMAT	"1"
#define DUMP_COUNT	DUMP_MAGIC DUMP_FORMAT " keys=%" PRIu64 " "
#define DUMP_TRAILER	DUMP_COUNT "crc32=%08lx"
#define DUMP_TRAILER_MAX 80

/*
 * These return an exit status, print what went wrong, and stop once interrupted().
 * dump_write() sets @keys to the number written, and leaves the caller to check @out for
 * errors.
 */
int dump_write(struct kvcache *cache, FILE *out, uint64_t *keys);
/* Stores no key unless the whole dump is sound. */
int dump_restore(struct input *dump, struct loader *loader);

#endif
