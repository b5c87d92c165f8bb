/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A lane is state that a few CPUs share under a lock. Unlike per-CPU state, it
 * keeps an empty cache small on a large host, and any CPU can drain it.
 */
#ifndef KVC_LANE_H
#define KVC_LANE_H

#include <linux/cpumask.h>
#include <linux/minmax.h>
#include <linux/smp.h>

#define KVC_LANES_MAX 16U

static inline unsigned int kvc_nr_lanes(void)
{
	return min_t(unsigned int, nr_cpu_ids, KVC_LANES_MAX);
}

static inline unsigned int kvc_this_lane(void)
{
	return raw_smp_processor_id() % KVC_LANES_MAX;
}

#endif
