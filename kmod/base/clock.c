// SPDX-License-Identifier: GPL-2.0-only
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/overflow.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/sched/stat.h>

#include "base/clock.h"

#define SLICE_NS	(100 * NSEC_PER_USEC)
/* Longer than two slices, so that jobs taking turns still leave the client a gap. */
#define REST_US		300

static DEFINE_PER_CPU(u64, seeds_drawn);

u64 kvc_dice_seed(void)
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

void kvc_pace_start(struct kvc_pace *pace)
{
	pace->slice_start_ns = ktime_get_ns();
	pace->worked_ns = 0;
}

/*
 * cond_resched() alone would keep the CPU for a whole scheduler slice, which is
 * milliseconds. A NULL @pace is for work that cannot afford to rest.
 */
void kvc_pace(struct kvc_pace *pace)
{
	u64 slice_ns = pace ? ktime_get_ns() - pace->slice_start_ns : 0;

	cond_resched();
	if (slice_ns < SLICE_NS)
		return;
	if (!single_task_running())
		usleep_range(REST_US, REST_US + REST_US / 4);
	pace->worked_ns += slice_ns;
	pace->slice_start_ns = ktime_get_ns();
}

u64 kvc_pace_worked_ns(const struct kvc_pace *pace)
{
	return pace->worked_ns + ktime_get_ns() - pace->slice_start_ns;
}
