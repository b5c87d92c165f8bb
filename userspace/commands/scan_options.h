/* SPDX-License-Identifier: GPL-2.0-only */
/* The arguments that SCAN shares with HSCAN, SSCAN and ZSCAN. */
#ifndef COMMANDS_SCAN_OPTIONS_H
#define COMMANDS_SCAN_OPTIONS_H

#include "call.h"

/* A scan stops short of COUNT, as Redis allows, once it has this many bytes to return. */
#define SCAN_ENOUGH_BYTES	(16 << 20)

struct scan_options {
	uint64_t cursor;
	const struct slice *pattern;	/* NULL for everything */
	int64_t count;			/* how many keys or elements to look at */
	const struct slice *type;	/* only for SCAN; NULL for any */
	bool no_values;			/* only for HSCAN */
};

/* As call_int(), each fails the call and returns false if an argument is bad. */
bool scan_parse_cursor(struct call *call, size_t index, struct scan_options *options);
/* Reads the arguments from @first on. */
bool scan_parse_options(struct call *call, size_t first, struct scan_options *options);
bool scan_set_pattern(struct call *call, size_t index, struct scan_options *options);

/* The start of the reply, up to the header of its array of @count items. */
void scan_reply_header(struct call *call, uint64_t cursor, size_t count);

#endif
