// SPDX-License-Identifier: GPL-2.0-only
/* The arguments that SCAN shares with HSCAN, SSCAN and ZSCAN. */
#include "resp/number.h"
#include "scan_options.h"

#define DEFAULT_COUNT	10

bool scan_parse_cursor(struct call *call, size_t index, struct scan_options *options)
{
	return slice_to_uint(call->argv[index], &options->cursor) ||
	       call_fail(call, "ERR invalid cursor");
}

bool scan_set_pattern(struct call *call, size_t index, struct scan_options *options)
{
	const struct slice *pattern = &call->argv[index];

	options->pattern = slice_is(*pattern, "*") ? NULL : pattern;
	return pattern->len <= KVCACHE_PATTERN_MAX ||
	       call_fail(call, "ERR pattern is longer than %d bytes", KVCACHE_PATTERN_MAX);
}

/* Reads an option whose value is argument @index. */
static bool parse_pair(struct call *call, size_t index, struct scan_options *options)
{
	struct slice name = call->argv[index - 1];

	if (index == call->argc)
		return false;
	if (slice_is(name, "match"))
		return scan_set_pattern(call, index, options);
	if (slice_is(name, "count"))
		return call_int(call, index, &options->count) && options->count > 0;
	options->type = &call->argv[index];
	return slice_is(name, "type") && call->command->type == KVCACHE_TYPE_STRING;
}

bool scan_parse_options(struct call *call, size_t first, struct scan_options *options)
{
	options->count = DEFAULT_COUNT;
	for (size_t i = first; i < call->argc; i++) {
		if (slice_is(call->argv[i], "novalues")) {
			if (call->command->type != KVCACHE_TYPE_HASH)
				return call_fail(call,
						 "ERR NOVALUES option can only be used in HSCAN");
			options->no_values = true;
		} else if (!parse_pair(call, ++i, options)) {
			return call_fail_syntax(call);
		}
	}
	return true;
}

void scan_reply_header(struct call *call, uint64_t cursor, size_t count)
{
	reply_array(call->reply, 2);
	reply_decimal(call->reply, cursor);
	reply_array(call->reply, count);
}
