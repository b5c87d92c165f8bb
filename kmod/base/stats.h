/* SPDX-License-Identifier: GPL-2.0-only */
/* Per-CPU counters for the fields of struct kvcache_stats from @operations on. */
#ifndef KVC_STATS_H
#define KVC_STATS_H

#include <linux/percpu.h>
#include <linux/spinlock.h>

#include "kvcache.h"

#define KVC_COUNTER_AT(offset) \
	(((offset) - offsetof(struct kvcache_stats, operations)) / sizeof(u64))
#define KVC_NR_COUNTERS KVC_COUNTER_AT(sizeof(struct kvcache_stats))

struct kvc_counters {
	u64 values[KVC_NR_COUNTERS];
};

struct kvc_stats {
	struct kvc_counters __percpu *counters;
	spinlock_t lock;	/* protects @at_reset */
	struct kvc_counters at_reset;
};

#define KVC_COUNTER(field) KVC_COUNTER_AT(offsetof(struct kvcache_stats, field))
#define kvc_stats_add(stats, field, n) \
	this_cpu_add((stats)->counters->values[KVC_COUNTER(field)], n)

int kvc_stats_init(struct kvc_stats *stats);
void kvc_stats_destroy(struct kvc_stats *stats);
void kvc_stats_read(struct kvc_stats *stats, struct kvcache_stats *out);
void kvc_stats_reset(struct kvc_stats *stats);

#endif
