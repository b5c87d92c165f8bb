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
 *
 * What a cache allocates is shared, and outlives the writer that asked for it. So the
 * writer's memory policy and cpuset have no say in where it lies.
 */
#include <linux/cpuset.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmstat.h>

#include "base/host.h"
#include "base/poll.h"
#include "base/workqueue.h"

#define RESERVE_MIN_BYTES	SZ_16M
/* Caches that hold less could not bring a host that is low back to its reserve. */
#define POLL_MIN_PAGES		((long)(RESERVE_MIN_BYTES / 2 / PAGE_SIZE))

/* Try hard, but never have a process killed for it, and leave the emergency reserves alone. */
#define CACHE_GFP (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOMEMALLOC | __GFP_NOWARN)

/* The pages that all the caches hold. */
static atomic_long_t held_pages ____cacheline_aligned;

struct host_pages {
	long usable;
	long free;		/* less what the zones hold back from GFP_KERNEL */
	long boosted;		/* what they hold back beyond that, while a boost lasts */
	long page_cache;
	long doubtful;		/* the most of the page cache that can lie in CMA areas */
	long low_watermarks;
};

static __always_inline void add_zone(struct host_pages *pages, struct zone *zone)
{
	long cma = zone_cma_pages(zone);
	long free_cma = cma ? zone_page_state(zone, NR_FREE_CMA_PAGES) : 0;
	long usable = zone_managed_pages(zone) - cma;
	long page_cache = zone_page_state(zone, NR_ZONE_ACTIVE_FILE) +
			  zone_page_state(zone, NR_ZONE_INACTIVE_FILE);
	/* Sysctls may change these. As for MemAvailable, the watermark is without its boost. */
	long held_back = data_race(zone->_watermark[WMARK_HIGH] +
				   zone->lowmem_reserve[ZONE_NORMAL]);
	/* A boost, which may change at any time, can lift the lowest watermark above that one. */
	long boosted = data_race(min_wmark_pages(zone) - zone->_watermark[WMARK_HIGH]);

	pages->usable += usable;
	pages->free += zone_page_state(zone, NR_FREE_PAGES) - free_cma - min(held_back, usable);
	pages->boosted += max(boosted, 0L);
	pages->page_cache += page_cache;
	pages->doubtful += min(page_cache, cma - free_cma);
	/* Any recent value will do. */
	pages->low_watermarks += data_race(low_wmark_pages(zone));
}

static __always_inline void add_node(struct host_pages *pages, int node)
{
	struct zone *zones = NODE_DATA(node)->node_zones;

	for (struct zone *zone = zones; zone <= zones + ZONE_NORMAL; zone++)
		if (managed_zone(zone))
			add_zone(pages, zone);
}

static struct host_pages count_pages(void)
{
	struct host_pages pages = {};

	/* Writers come here for each page. for_each_node_state() would search 1,024 bits. */
	for (int node = 0; node < nr_node_ids; node++)
		if (node_state(node, N_NORMAL_MEMORY))
			add_node(&pages, node);
	return pages;
}

/* Kernel memory cannot be swapped, so this much is left to the host whatever the cap. */
static s64 reserve_bytes(const struct host_pages *pages)
{
	return clamp_t(s64, pages->usable * PAGE_SIZE / 32, RESERVE_MIN_BYTES, SZ_1G);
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
 * does, so this assumes the most that could. Boosted watermarks make allocations fail
 * early, so they count too.
 */
s64 kvc_host_spare_bytes(void)
{
	struct host_pages pages = count_pages();

	pages.free -= pages.boosted;
	return available_bytes(&pages, pages.page_cache - pages.doubtful) - reserve_bytes(&pages);
}

/*
 * What the host lacks of its reserve, or 0. Keys are evicted for that, so here a boost is taken
 * to pass, and all the page cache counts as available, though some may lie in CMA areas. If
 * that is too hopeful, the OOM notifier still steps in.
 */
s64 kvc_host_shortfall_bytes(void)
{
	struct host_pages pages = count_pages();

	return max_t(s64, reserve_bytes(&pages) - available_bytes(&pages, pages.page_cache), 0);
}

/* Whether the host lacks more than half its reserve, by the same count. */
bool kvc_host_is_low(void)
{
	struct host_pages pages = count_pages();

	return available_bytes(&pages, pages.page_cache) < reserve_bytes(&pages) / 2;
}

/* Whether the caches hold enough to be worth polling for. Polling starts when they do. */
bool kvc_host_needs_polling(void)
{
	return atomic_long_read(&held_pages) >= POLL_MIN_PAGES;
}

static s64 node_spare_bytes(int node)
{
	struct host_pages pages = {};
	long available;

	add_node(&pages, node);
	available = pages.free - pages.boosted +
		    unused_part(&pages, pages.page_cache - pages.doubtful);
	return (s64)available * (s64)PAGE_SIZE - reserve_bytes(&pages);
}

/* Whether the node has more than a reserve of its own, counting its page cache. */
bool kvc_host_node_has_spare(int node)
{
	return node_state(node, N_NORMAL_MEMORY) && node_spare_bytes(node) > 0;
}

/*
 * The nearest node, until that is down to a reserve of its own, and then the one with the most
 * to spare. The kernel would fill the nearest one first, and starve the tasks bound to it.
 */
static int choose_node(void)
{
	int best = numa_mem_id(), node;
	s64 best_bytes;

	if (nr_online_nodes == 1)
		return best;
	best_bytes = node_state(best, N_NORMAL_MEMORY) ? node_spare_bytes(best) : S64_MIN;
	if (best_bytes > 0)
		return best;
	for_each_node_state(node, N_NORMAL_MEMORY) {
		s64 bytes = node_spare_bytes(node);

		if (bytes > best_bytes) {
			best = node;
			best_bytes = bytes;
		}
	}
	return best;
}

static bool cpuset_allows(int node)
{
	return node_isset(node, cpuset_current_mems_allowed);
}

/* An allocation that a worker makes, because the caller's cpuset forbids it the node. */
struct errand {
	struct work_struct work;
	int node;
	size_t bytes;	/* for kvzalloc_node(), or 0 for a page */
	void *result;
};

static void errand_work(struct work_struct *work)
{
	struct errand *errand = container_of(work, struct errand, work);

	if (errand->bytes)
		errand->result = kvzalloc_node(errand->bytes, CACHE_GFP, errand->node);
	else
		errand->result = alloc_pages_node(errand->node, CACHE_GFP, 0);
}

static void *run_errand(int node, size_t bytes)
{
	struct errand errand = { .node = node, .bytes = bytes };

	INIT_WORK_ONSTACK(&errand.work, errand_work);
	queue_work(kvc_caller_wq, &errand.work);
	flush_work(&errand.work);
	destroy_work_on_stack(&errand.work);
	return errand.result;
}

/*
 * Naming a node overrides the caller's memory policy, but the kernel still prefers the nodes
 * of its cpuset. With __GFP_THISNODE it looks outside, unless the cpuset is a hardwall.
 */
static struct page *alloc_page_on(int node)
{
	if (likely(cpuset_allows(node)))
		return alloc_pages_node(node, CACHE_GFP, 0);
	return alloc_pages_node(node, (CACHE_GFP & ~__GFP_RECLAIM) | __GFP_THISNODE, 0) ?:
	       run_errand(node, 0);
}

struct page *kvc_host_alloc_page(void)
{
	struct page *page = alloc_page_on(choose_node());

	if (page && atomic_long_inc_return(&held_pages) >= POLL_MIN_PAGES)
		kvc_poll_start();
	return page;
}

void kvc_host_free_page(struct page *page)
{
	__free_page(page);
	atomic_long_dec(&held_pages);
}

/* @bytes is not 0. Free the result with kvfree(). */
void *kvc_host_kvzalloc(size_t bytes)
{
	int node = choose_node();

	if (cpuset_allows(node))
		return kvzalloc_node(bytes, CACHE_GFP, node);
	return run_errand(node, bytes);
}
