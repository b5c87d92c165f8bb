// SPDX-License-Identifier: GPL-2.0-only
/*
 * A cache's pages cannot be migrated, so they never come from ZONE_MOVABLE or from
 * a CMA area. Those may be most of RAM, and totalram_pages() and si_mem_available()
 * count them. A cache that went by those figures would take every page that the
 * kernel can use, while the host still seemed to have plenty.
 *
 * So the figures here are summed over the zones that serve GFP_KERNEL, less their
 * CMA areas. On a host that has neither kind of memory, they come to MemTotal and
 * MemAvailable. The zones are read without a lock: an estimate is all that is needed.
 */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/vmstat.h>

#include "base/host.h"

struct host_pages {
	long usable;
	long free;		/* less what the zones hold back from GFP_KERNEL */
	long page_cache;
	long doubtful;		/* the most of the page cache that can lie in CMA areas */
	long low_watermarks;
};

static void add_zone(struct host_pages *pages, struct zone *zone)
{
	long cma = zone_cma_pages(zone);
	long free_cma = cma ? zone_page_state(zone, NR_FREE_CMA_PAGES) : 0;
	long usable = zone_managed_pages(zone) - cma;
	long page_cache = zone_page_state(zone, NR_ZONE_ACTIVE_FILE) +
			  zone_page_state(zone, NR_ZONE_INACTIVE_FILE);
	/* Sysctls may change these. As for MemAvailable, the watermark is without its boost. */
	long held_back = data_race(zone->_watermark[WMARK_HIGH] +
				   zone->lowmem_reserve[ZONE_NORMAL]);

	pages->usable += usable;
	pages->free += zone_page_state(zone, NR_FREE_PAGES) - free_cma - min(held_back, usable);
	pages->page_cache += page_cache;
	pages->doubtful += min(page_cache, cma - free_cma);
	/* Any recent value will do. */
	pages->low_watermarks += data_race(low_wmark_pages(zone));
}

static struct host_pages count_pages(void)
{
	struct host_pages pages = {};
	int node;

	for_each_node_state(node, N_NORMAL_MEMORY) {
		struct zone *zones = NODE_DATA(node)->node_zones;

		for (struct zone *zone = zones; zone <= zones + ZONE_NORMAL; zone++)
			if (managed_zone(zone))
				add_zone(&pages, zone);
	}
	return pages;
}

/* Kernel memory cannot be swapped, so this much is left to the host whatever the cap. */
static s64 reserve_bytes(const struct host_pages *pages)
{
	return clamp_t(s64, pages->usable * PAGE_SIZE / 32, SZ_16M, SZ_1G);
}

/* Some of what could be reclaimed is in use. This is MemAvailable's guess at the rest. */
static long unused_part(const struct host_pages *pages, long reclaimable)
{
	return reclaimable - min(reclaimable / 2, pages->low_watermarks);
}

static s64 available_bytes(const struct host_pages *pages, long page_cache)
{
	/* These are counted by node, not by zone, but none of them is movable. */
	long kernel_caches = global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B) +
			     global_node_page_state(NR_KERNEL_MISC_RECLAIMABLE);
	long available = pages->free + unused_part(pages, page_cache) +
			 unused_part(pages, kernel_caches);

	return max(available, 0L) * PAGE_SIZE;
}

s64 kvc_host_usable_bytes(void)
{
	return count_pages().usable * PAGE_SIZE;
}

/*
 * What the caches may grow by. It is negative once the host is into its reserve. Page cache
 * that lies in a CMA area frees nothing that a cache can use. No counter tells how much
 * does, so this assumes the most that could.
 */
s64 kvc_host_spare_bytes(void)
{
	struct host_pages pages = count_pages();

	return available_bytes(&pages, pages.page_cache - pages.doubtful) - reserve_bytes(&pages);
}

/*
 * Whether the host is under half its reserve. Keys are evicted for that, so here all the page
 * cache counts as available, though some may lie in CMA areas. If that guess is too hopeful,
 * the OOM notifier still steps in.
 */
bool kvc_host_is_low(void)
{
	struct host_pages pages = count_pages();

	return available_bytes(&pages, pages.page_cache) < reserve_bytes(&pages) / 2;
}
