/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Some state, such as a list of free chunks, is kept in several copies so that CPUs
 * do not contend for it. Each copy is a lane. It has a lock, and a CPU uses the lane
 * that its number picks. Unlike per-CPU state, there are 16 at most, which keeps an
 * empty cache small on a large host, and any CPU can empty any lane.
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
