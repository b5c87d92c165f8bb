/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Retiring: freeing memory once no reader can be using it.
 *
 * Readers exclude nobody, so a removed entry must stay intact until they are done with it.
 * This is the one lifetime rule for entries, blobs and the pages of tables: what a
 * reader reached under kvc_read_lock() stays intact until it unlocks, except for a
 * chunk's first word.
 *
 * kfree_rcu() or call_rcu() would need a head in each entry, and would leave a writer
 * at the cap with no way to hurry the freeing. So retired memory is linked through its
 * first word, and moves in bulk through these lists:
 *
 *   a lane -> next -> waiting (for a grace period) -> ready -> freed
 *
 * Writers free what is ready whenever they need memory, and the cleanup worker
 * (reclaim/cleanup.c) frees the rest. A grace period can take many milliseconds, so a
 * writer that is out of memory calls kvc_retire_make_ready(), which waits for this
 * module's readers alone: see base/readers.h.
 *
 * A new page from the kernel costs more than filling it does, as most kernels zero it first. So a
 * large write takes whole pages from these lists, while they are still the cache's.
 *
 * Memory leaves the budget's live bytes when it is retired, and is then called pending. A
 * chunk that is freed becomes slack, for any entry of its size to reuse. The used bytes fall
 * only when a whole page is free.
 */
#ifndef KVC_RETIRE_H
#define KVC_RETIRE_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "base/pace.h"
#include "base/readers.h"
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
	struct delayed_work *cleanup;

	/* Protects the stages and @cookie; nests in a lane's lock. */
	spinlock_t lock ____cacheline_aligned;
	struct kvc_retire_stage next, waiting, ready;
	unsigned long cookie;	/* names the grace period that @waiting waits for */
	atomic_long_t staged_bytes;	/* pending, and no longer in a lane */
	struct mutex sync_lock;	/* held while memory is off the stages, to be hurried */
	unsigned long nr_syncs;	/* begun so far; written under @sync_lock */
};

int kvc_retire_init(struct kvc_retire *retire, struct kvc_store *store,
		    struct delayed_work *cleanup);
void kvc_retire_destroy(struct kvc_retire *retire);
void kvc_retire_chunk(struct kvc_retire *retire, void *chunk, unsigned int cost);
void kvc_retire_pages(struct kvc_retire *retire, struct list_head *pages, size_t nr_pages);
void kvc_retire_page(struct kvc_retire *retire, struct page *page);
void kvc_retire_queue_cleanup(struct kvc_retire *retire);
void kvc_retire_collect(struct kvc_retire *retire);
size_t kvc_retire_free_batch(struct kvc_retire *retire);
u32 kvc_retire_reuse_pages(struct kvc_retire *retire, u32 nr_pages, struct list_head *pages);
void kvc_retire_make_ready(struct kvc_retire *retire);
void kvc_retire_free_all(struct kvc_retire *retire, struct kvc_pace *pace);
size_t kvc_retire_pending(struct kvc_retire *retire);

#endif
