// SPDX-License-Identifier: GPL-2.0-only
/*
 * An OOM notifier is not told which allocation failed. But it runs in the task that asked,
 * and the zones still show where memory is short. They are read without a lock.
 */
#include <linux/mempolicy.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/vmstat.h>

#include "base/host.h"
#include "base/watermarks.h"

/* kswapd ends a boost within milliseconds, if it is going to. */
#define BOOST_PATIENCE_MS 100

static bool node_is_above(int node, enum zone_watermarks mark, bool with_boost)
{
	struct zone *zones = NODE_DATA(node)->node_zones;

	for (struct zone *zone = zones; zone <= zones + ZONE_NORMAL; zone++) {
		long free = zone_page_state(zone, NR_FREE_PAGES) -
			    zone_page_state(zone, NR_FREE_CMA_PAGES);
		/* Any recent values will do. */
		long needed = data_race(zone->_watermark[mark] + zone->lowmem_reserve[ZONE_NORMAL] +
					(with_boost ? zone->watermark_boost : 0));

		if (managed_zone(zone) && free > needed)
			return true;
	}
	return false;
}

static bool any_node_has_room(const nodemask_t *nodes, bool with_boost)
{
	int node;

	for_each_node_mask(node, *nodes)
		if (node_is_above(node, WMARK_MIN, with_boost))
			return true;
	return false;
}

/* The nodes that the task's cpuset and memory policy allow. A mapping's policy does not show. */
static void get_allowed_nodes(nodemask_t *nodes)
{
	*nodes = node_states[N_MEMORY];
	task_lock(current);
#ifdef CONFIG_CPUSETS
	nodes_and(*nodes, *nodes, current->mems_allowed);
#endif
#ifdef CONFIG_NUMA
	if (current->mempolicy && current->mempolicy->mode == MPOL_BIND)
		nodes_and(*nodes, *nodes, current->mempolicy->nodes);
#endif
	task_unlock(current);
}

/*
 * Finds the nodes on which a freed page may help the task: those that it may use and that have
 * run out. If none has, it needs contiguous pages, which any of its nodes could supply.
 */
void kvc_watermarks_starved_nodes(nodemask_t *nodes)
{
	int node;

	get_allowed_nodes(nodes);
	for_each_node_mask(node, *nodes)
		if (node_is_above(node, WMARK_HIGH, true) || kvc_host_node_has_spare(node))
			node_clear(node, *nodes);
	if (nodes_empty(*nodes))
		get_allowed_nodes(nodes);
}

/*
 * Returns whether a page can now be had from @nodes. If only a boost of the watermarks is in
 * the way, this first gives kswapd some time to end it.
 */
bool kvc_watermarks_wait_for_room(const nodemask_t *nodes)
{
	unsigned long end = jiffies + msecs_to_jiffies(BOOST_PATIENCE_MS);

	while (!any_node_has_room(nodes, true)) {
		if (!any_node_has_room(nodes, false) || time_after(jiffies, end))
			return false;
		schedule_timeout_uninterruptible(1);
	}
	return true;
}
