/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Frees chunks and pages after an RCU grace period.
 *
 * This is the one lifetime rule for entries, blobs and table segments: what a
 * reader reached under rcu_read_lock() stays intact until it unlocks, but for a
 * chunk's first word. Memory stops being live when it is retired, and stops
 * being used when it is reaped. kfree_rcu() could not keep those accounts.
 *
 *   a lane -> next -> waiting (for a grace period) -> ready -> reaped
 */
#ifndef KVC_RETIRE_H
#define KVC_RETIRE_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "base/clock.h"
#include "memory/store.h"

struct kvc_chunk_list {
	struct kvc_chunk *first, *last;
};

struct kvc_retire_lane {
	spinlock_t lock;	/* protects the lane */
	struct kvc_chunk_list chunks;
	size_t bytes;
} ____cacheline_aligned;

struct kvc_retire_stage {
	struct kvc_chunk_list chunks;
	struct list_head pages;
};

struct kvc_retire {
	struct kvc_store *store;
	struct kvc_retire_lane *lanes;
	struct workqueue_struct *wq;
	struct delayed_work *reaper;

	/* Protects the stages and @cookie; nests in a lane's lock. */
	spinlock_t lock ____cacheline_aligned;
	struct kvc_retire_stage next, waiting, ready;
	unsigned long cookie;
	atomic_long_t staged_bytes;
	struct mutex sync_lock;	/* held while kvc_retire_sync() has memory off the stages */
	unsigned long nr_syncs;	/* begun so far; written under @sync_lock */
};

int kvc_retire_init(struct kvc_retire *retire, struct kvc_store *store,
		    struct workqueue_struct *wq, struct delayed_work *reaper);
void kvc_retire_destroy(struct kvc_retire *retire);
void kvc_retire_chunk(struct kvc_retire *retire, void *chunk, unsigned int cost);
void kvc_retire_pages(struct kvc_retire *retire, struct list_head *pages, size_t nr_pages);
void kvc_retire_page(struct kvc_retire *retire, struct page *page);
void kvc_retire_wake_reaper(struct kvc_retire *retire);
void kvc_retire_collect(struct kvc_retire *retire);
size_t kvc_retire_reap(struct kvc_retire *retire);
void kvc_retire_sync(struct kvc_retire *retire);
void kvc_retire_flush(struct kvc_retire *retire, struct kvc_pace *pace);
size_t kvc_retire_pending(struct kvc_retire *retire);

#endif
