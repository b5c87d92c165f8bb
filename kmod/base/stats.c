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

static void sum_counters(struct kvc_stats *stats, struct kvc_counters *sum)
{
	int cpu;

	lockdep_assert_held(&stats->lock);
	memset(sum, 0, sizeof(*sum));
	for_each_possible_cpu(cpu)
		for (size_t i = 0; i < KVC_NR_COUNTERS; i++)
			sum->values[i] += READ_ONCE(per_cpu_ptr(stats->counters, cpu)->values[i]);
}

void kvc_stats_read(struct kvc_stats *stats, struct kvcache_stats *out)
{
	struct kvc_counters sum;

	spin_lock(&stats->lock);
	sum_counters(stats, &sum);
	for (size_t i = 0; i < KVC_NR_COUNTERS; i++)
		sum.values[i] -= stats->at_reset.values[i];
	spin_unlock(&stats->lock);
	memcpy((u8 *)out + offsetof(struct kvcache_stats, operations), &sum, sizeof(sum));
}

/* Another CPU's counter cannot be zeroed safely, so remember where each stood. */
void kvc_stats_reset(struct kvc_stats *stats)
{
	spin_lock(&stats->lock);
	sum_counters(stats, &stats->at_reset);
	spin_unlock(&stats->lock);
}
