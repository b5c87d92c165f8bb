// SPDX-License-Identifier: GPL-2.0-only
/* Parsing a TTL or deadline in any of Redis's four forms: EX, PX, EXAT and PXAT. */
#include <errno.h>
#include <time.h>

#include "deadline.h"

static const struct {
	const char *option;
	int64_t unit_ms;
	uint32_t flag;
} units[] = {
	[TIME_EX] = { "ex", 1000, KVCACHE_F_TTL },
	[TIME_PX] = { "px", 1, KVCACHE_F_TTL },
	[TIME_EXAT] = { "exat", 1000, KVCACHE_F_EXPIRE_AT },
	[TIME_PXAT] = { "pxat", 1, KVCACHE_F_EXPIRE_AT },
};

enum time_unit time_unit_of(struct slice option)
{
	for (enum time_unit unit = TIME_EX; unit <= TIME_PXAT; unit++)
		if (slice_is(option, units[unit].option))
			return unit;
	return TIME_NONE;
}

/*
 * Whether now plus @ttl_ms overflows. The kernel checks that too, but Redis gives this
 * error before it looks at any key. The first test spares ordinary TTLs a read of the
 * clock.
 */
static bool ttl_overflows(int64_t ttl_ms)
{
	return ttl_ms > INT64_MAX / 2 && ttl_ms > INT64_MAX - clock_ms(CLOCK_REALTIME);
}

bool deadline_parse(struct call *call, size_t index, enum time_unit unit, struct kvcache_op *op)
{
	int64_t time_ms;

	if (!call_int(call, index, &time_ms))
		return false;
	if (__builtin_mul_overflow(time_ms, units[unit].unit_ms, &time_ms) ||
	    (units[unit].flag == KVCACHE_F_TTL && ttl_overflows(time_ms)))
		return call_fail_errno(call, -ERANGE);
	op->flags |= units[unit].flag;
	op->time_ms = time_ms;
	return true;
}

bool deadline_parse_positive(struct call *call, size_t index, enum time_unit unit,
			     struct kvcache_op *op)
{
	return deadline_parse(call, index, unit, op) &&
	       (op->time_ms > 0 || call_fail_errno(call, -ERANGE));
}
