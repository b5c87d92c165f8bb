/* SPDX-License-Identifier: GPL-2.0-only */
/* The dump format, which docs/kvctl.md defines. */
#ifndef KVCTL_DUMP_H
#define KVCTL_DUMP_H

/*
 * A dump is RESP requests: SET KEY VALUE [PXAT UNIX_MS] for each key, then ECHO
 * of the trailer. Its CRC-32 covers every byte before the ECHO.
 */
#include <inttypes.h>

#define DUMP_MAGIC	"kvcache-dump format="
#define DUMP_FORMAT	"1"
#define DUMP_COUNT	DUMP_MAGIC DUMP_FORMAT " keys=%" PRIu64 " "
#define DUMP_TRAILER	DUMP_COUNT "crc32=%08lx"
#define DUMP_TRAILER_MAX 80

#endif
