// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hash.h>
#include <linux/overflow.h>
#include <linux/percpu.h>

#include "base/clock.h"

static DEFINE_PER_CPU(u64, seeds_drawn);

u64 kvc_random_seed(void)
{
	u64 x = this_cpu_inc_return(seeds_drawn) + ((u64)raw_smp_processor_id() << 48);

	x *= GOLDEN_RATIO_64;
	return ((x ^ (x >> 32)) * GOLDEN_RATIO_64) | 1;
}

/*
 * Unix time less boot time. It comes from the timekeeper's offsets, not from two
 * clock readings, so it is constant until the wall clock is stepped, and a Unix
 * time converts there and back exactly.
 */
static s64 unix_offset_ms(void)
{
	s64 ns = ktime_mono_to_any(0, TK_OFFS_REAL) - ktime_mono_to_any(0, TK_OFFS_BOOT);

	return ns / NSEC_PER_MSEC + (ns % NSEC_PER_MSEC > 0);
}

/* Fails with ERANGE if the deadline, as Unix time, would not fit in an s64. */
int kvc_deadline_after(s64 ttl_ms, struct kvc_now *now, u64 *deadline_ms)
{
	s64 now_ms = kvc_now_ms(now);
	s64 unix_ms;

	if (ttl_ms > S64_MAX / 2 && check_add_overflow(now_ms + unix_offset_ms(), ttl_ms, &unix_ms))
		return -ERANGE;
	*deadline_ms = ttl_ms < -now_ms ? 0 : (u64)now_ms + ttl_ms;
	return 0;
}

u64 kvc_deadline_from_unix(s64 unix_ms)
{
	s64 offset_ms = unix_offset_ms();

	return unix_ms < offset_ms ? 0 : (u64)unix_ms - offset_ms;
}

s64 kvc_deadline_to_unix(u64 deadline_ms)
{
	s64 offset_ms = unix_offset_ms();

	if (offset_ms < 0 && deadline_ms < -offset_ms)
		return 0;
	return min_t(u64, deadline_ms + offset_ms, S64_MAX);
}
