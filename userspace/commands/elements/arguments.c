// SPDX-License-Identifier: GPL-2.0-only
/* Kinds of argument that commands on several types of collection take. */
#include <inttypes.h>

#include "arguments.h"
#include "resp/number.h"

bool call_int_from(struct call *call, size_t index, int64_t min, const char *complaint,
		   int64_t *out)
{
	return (slice_to_int(call->argv[index], out) && *out >= min) ||
	       call_fail(call, "ERR %s", complaint);
}

bool call_signed_count(struct call *call, size_t index, int64_t *out)
{
	if (!call_int(call, index, out))
		return false;
	return *out != INT64_MIN ||
	       call_fail(call,
			 "ERR value is out of range, value must between %" PRId64 " and %" PRId64,
			 -INT64_MAX, INT64_MAX);
}

bool call_pop_count(struct call *call, size_t index, int64_t *out)
{
	return call_int_from(call, index, 0, "value is out of range, must be positive", out);
}

bool call_numkeys(struct call *call, size_t index, int64_t *out)
{
	return call_int_from(call, index, 1, "numkeys should be greater than 0", out);
}

bool call_end(struct call *call, size_t index, bool *from_end)
{
	bool is_list = call->command->type == KVCACHE_TYPE_LIST;

	*from_end = slice_is(call->argv[index], is_list ? "right" : "max");
	return *from_end || slice_is(call->argv[index], is_list ? "left" : "min") ||
	       call_fail_syntax(call);
}
