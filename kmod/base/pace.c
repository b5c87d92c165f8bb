// SPDX-License-Identifier: GPL-2.0-only
#include <linux/delay.h>
#include <linux/sched.h>
#include <linux/sched/stat.h>
#include <linux/timekeeping.h>

#include "base/pace.h"

#define SLICE_NS	(100 * NSEC_PER_USEC)
/* Longer than two slices, so that two paced jobs on one CPU still leave a gap for clients. */
#define REST_US		300

void kvc_pace_start(struct kvc_pace *pace)
{
	pace->slice_start_ns = ktime_get_ns();
	pace->worked_ns = 0;
}

/*
 * cond_resched() alone would keep the CPU for a whole scheduler slice, which is
 * milliseconds. Urgent work passes a NULL @pace, to skip the rest. It may still sleep.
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
