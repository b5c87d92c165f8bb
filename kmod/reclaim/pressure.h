/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving memory back when the host runs short. */
#ifndef KVC_PRESSURE_H
#define KVC_PRESSURE_H

#include <linux/notifier.h>
#include <linux/workqueue.h>

struct kvcache;

struct kvc_pressure {
	struct shrinker *shrinker;
	struct notifier_block oom;
	struct work_struct work;
	atomic_long_t unreported_bytes;	/* given back since the OOM killer last asked */
};

int kvc_pressure_init(struct kvcache *cache);
void kvc_pressure_destroy(struct kvcache *cache);

#endif
