// SPDX-License-Identifier: GPL-2.0-only
/*
 * The caches give memory back (relief.c) when the host has less than half of its reserve
 * (base/host.c) available. There are three ways to learn of that:
 *
 * - The shrinker. The kernel also calls it in routine reclaim and for drop_caches, which must
 *   cost no keys, so it checks the reserve. Freeing takes a grace period, which a shrinker
 *   must not wait for, so it starts a work item.
 * - Polling, because the kernel calls no shrinker while free memory is above its watermarks.
 * - The OOM notifier, if the host outruns the work item. It gives on the spot.
 *
 * The pages that a cache frees lie in blocks meant for unmovable memory. When a process takes
 * one, the kernel boosts the zone's watermarks, by up to tens of megabytes, and wakes kswapd,
 * which ends the boost when it has run. Until then allocations fail though memory is free, and
 * may reach the OOM killer. Evicting for that would waste keys, and feed the next boost. So:
 *
 * - The notifier waits for a boost to end, and has the allocation tried again.
 * - The shrinker tells the kernel of pages that were given back. A kswapd that has reclaimed
 *   nothing in 16 runs is no longer woken, and then the boost would stay.
 */
#include <linux/oom.h>
#include <linux/sizes.h>
#include <linux/swap.h>

#include "base/compat.h"
#include "base/host.h"
#include "base/poll.h"
#include "base/watermarks.h"
#include "base/workqueue.h"
#include "reclaim/pressure.h"
#include "reclaim/relief.h"

/* The least that the OOM notifier asks for. */
#define OOM_STEP_BYTES	SZ_2M
/* After memory was given back, it may have this many allocations tried again for nothing more. */
#define OOM_RETRIES	64
/* Enough for kswapd to outlast many boosts, and too few to mislead later reclaim. */
#define UNREPORTED_MAX	4096L

static struct shrinker *pressure_shrinker;
/* Each gift of memory sets these anew. */
static atomic_t unreported_pages;
static atomic_t oom_retries;

/* Returns the number of pages freed. */
static long give(s64 min_bytes, const nodemask_t *nodes)
{
	long nr_pages = kvc_relief_give(min_bytes, nodes) >> PAGE_SHIFT;

	if (nr_pages) {
		atomic_set(&unreported_pages, min(nr_pages, UNREPORTED_MAX));
		atomic_set(&oom_retries, OOM_RETRIES);
	}
	return nr_pages;
}

static void refill_reserve(struct work_struct *work)
{
	if (kvc_host_is_low())
		give(0, NULL);
}

static DECLARE_WORK(refill_work, refill_reserve);

static bool poll_host(void)
{
	if (kvc_host_is_low())
		queue_work(kvc_reclaim_wq, &refill_work);
	return kvc_host_needs_polling();
}

/* The number only decides whether the kernel calls scan_pages(). It halves it first. */
static unsigned long count_pages(struct shrinker *shrinker, struct shrink_control *control)
{
	return atomic_read(&unreported_pages) || kvc_host_is_low() ? 2 : 0;
}

/* Reports one page at a time, so that one gift serves many runs of kswapd. */
static unsigned long scan_pages(struct shrinker *shrinker, struct shrink_control *control)
{
	if (atomic_dec_if_positive(&unreported_pages) >= 0)
		mm_account_reclaimed_pages(1);
	if (kvc_host_is_low())
		queue_work(kvc_reclaim_wq, &refill_work);
	return SHRINK_STOP;
}

/*
 * If this returns any pages, the kernel kills nobody and tries the allocation again. That must
 * not go on for ever, so only giving earns retries, and the caches may not grow back meanwhile.
 * Unlike the shrinker, this does not ask whether the host seems low: what is available may lie
 * in a zone that the failed allocation cannot use.
 */
unsigned long kvc_pressure_before_oom_kill(void)
{
	const nodemask_t *nodes = NULL;
	nodemask_t starved;
	long nr_pages;

	kvc_watermarks_starved_nodes(&starved);
	if (!nodes_subset(node_states[N_NORMAL_MEMORY], starved) && !kvc_host_is_low())
		nodes = &starved;
	kvc_relief_freeze(nodes);

	if (atomic_read(&oom_retries) > 0 && kvc_watermarks_wait_for_room(&starved)) {
		atomic_dec_if_positive(&oom_retries);
		return 1;
	}
	nr_pages = give(OOM_STEP_BYTES, nodes);
	/* Giving may have outlasted the first freeze. */
	kvc_relief_freeze(nodes);
	/* If nothing is left, the work item may just have given it, which is worth one more try. */
	return nr_pages ?: atomic_xchg(&oom_retries, 0) > 0;
}

static int oom_notify(struct notifier_block *block, unsigned long unused, void *freed_pages)
{
	*(unsigned long *)freed_pages += kvc_pressure_before_oom_kill();
	return NOTIFY_OK;
}

static struct notifier_block oom_notifier = { .notifier_call = oom_notify };

int kvc_pressure_init(void)
{
	static const struct shrinker model = {
		.count_objects = count_pages,
		.scan_objects = scan_pages,
		/* With these, a count from count_pages() leads to a scan at once. */
		.batch = 1,
		.seeks = 0,
	};
	int err;

	kvc_relief_init();
	err = kvc_poll_init(poll_host);
	if (err)
		return err;
	pressure_shrinker = kvc_shrinker_create(&model, KBUILD_MODNAME);
	if (!pressure_shrinker) {
		kvc_poll_exit();
		return -ENOMEM;
	}
	register_oom_notifier(&oom_notifier);
	return 0;
}

/* Every cache is gone. */
void kvc_pressure_exit(void)
{
	unregister_oom_notifier(&oom_notifier);
	kvc_shrinker_destroy(pressure_shrinker);
	kvc_poll_exit();
	cancel_work_sync(&refill_work);
}
