// SPDX-License-Identifier: GPL-2.0-only
#include "base/stats.h"

int kvc_stats_init(struct kvc_stats *stats)
{
	spin_lock_init(&stats->lock);
	stats->counters = alloc_percpu(struct kvc_counters);
	return stats->counters ? 0 : -ENOMEM;
}

void kvc_stats_destroy(struct kvc_stats *stats)
{
	free_percpu(stats->counters);
}

#define ADD_TO_SUM(field, ...) sum->field += READ_ONCE(counters->field);

static void sum_counters(struct kvc_stats *stats, struct kvc_counters *sum)
{
	int cpu;

	lockdep_assert_held(&stats->lock);
	memset(sum, 0, sizeof(*sum));
	for_each_possible_cpu(cpu) {
		const struct kvc_counters *counters = per_cpu_ptr(stats->counters, cpu);

		KVCACHE_COUNTERS(ADD_TO_SUM)
	}
}

#define SINCE_RESET(field, ...) readings->field = sum.field - stats->at_reset.field;

/* Fills in the counters, and leaves the gauges alone. */
void kvc_stats_read(struct kvc_stats *stats, struct kvc_readings *readings)
{
	struct kvc_counters sum;

	spin_lock(&stats->lock);
	sum_counters(stats, &sum);
	KVCACHE_COUNTERS(SINCE_RESET)
	spin_unlock(&stats->lock);
}

/* Another CPU's counter cannot be zeroed safely, so remember where each stood. */
void kvc_stats_reset(struct kvc_stats *stats)
{
	spin_lock(&stats->lock);
	sum_counters(stats, &stats->at_reset);
	spin_unlock(&stats->lock);
}
