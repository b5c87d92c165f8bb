/* SPDX-License-Identifier: GPL-2.0-only */
/* A cache's counters, which are kept per CPU. uapi/statistics.h lists them. */
#ifndef KVC_STATS_H
#define KVC_STATS_H

#include <linux/percpu.h>
#include <linux/spinlock.h>

#include "statistics.h"

#define KVC_STAT_FIELD(field, ...) u64 field;

struct kvc_counters {
	KVCACHE_COUNTERS(KVC_STAT_FIELD)
};

/* One reading of all the statistics. */
struct kvc_readings {
	KVCACHE_STATISTICS(KVC_STAT_FIELD)
};

struct kvc_stats {
	struct kvc_counters __percpu *counters;
	spinlock_t lock;	/* protects @at_reset */
	struct kvc_counters at_reset;
};

#define kvc_stats_add(stats, field, n) this_cpu_add((stats)->counters->field, n)

/* Counts GETs that found their keys outside a request. */
static __always_inline void kvc_stats_add_hits(struct kvc_stats *stats, u32 nr_hits)
{
	struct kvc_counters __percpu *counters = stats->counters;

	this_cpu_add(counters->operations, nr_hits);
	this_cpu_add(counters->keyspace_hits, nr_hits);
}

int kvc_stats_init(struct kvc_stats *stats);
void kvc_stats_destroy(struct kvc_stats *stats);
void kvc_stats_read(struct kvc_stats *stats, struct kvc_readings *readings);
void kvc_stats_reset(struct kvc_stats *stats);

#endif
