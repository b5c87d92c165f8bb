// SPDX-License-Identifier: GPL-2.0-only
#include <linux/rcupdate.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "base/lane.h"
#include "base/workqueue.h"
#include "memory/retire.h"

#define LANE_BYTES_MAX	SZ_16K
#define FREE_BATCH	32
#define REUSE_BATCH	256
/* The cleanup worker waits this long, so that busy writers free and reuse most memory first. */
#define CLEANUP_DELAY_MS	20

/*
 * Puts @from before @to, so the newest chunks are freed first. A stalled writer has just
 * compacted, and it is those chunks whose freeing gives it a whole page.
 */
static void splice_chunks(struct kvc_chunk_list *from, struct kvc_chunk_list *to)
{
	if (!from->first)
		return;
	kvc_chunk_link(from->last, to->first);
	if (!to->first)
		to->last = from->last;
	to->first = from->first;
	from->first = NULL;
}

static void stage_init(struct kvc_retire_stage *stage)
{
	stage->chunks.first = NULL;
	INIT_LIST_HEAD(&stage->pages);
}

static bool stage_empty(const struct kvc_retire_stage *stage)
{
	return !stage->chunks.first && list_empty(&stage->pages);
}

static void splice_stage(struct kvc_retire_stage *from, struct kvc_retire_stage *to)
{
	splice_chunks(&from->chunks, &to->chunks);
	list_splice_init(&from->pages, &to->pages);
}

/* Makes @waiting ready if its grace period is over, and then starts one for @next. */
static void advance(struct kvc_retire *retire)
{
	lockdep_assert_held(&retire->lock);
	if (!stage_empty(&retire->waiting)) {
		if (!poll_state_synchronize_rcu(retire->cookie))
			return;
		splice_stage(&retire->waiting, &retire->ready);
	}
	if (!stage_empty(&retire->next)) {
		splice_stage(&retire->next, &retire->waiting);
		retire->cookie = start_poll_synchronize_rcu();
	}
}

static noinline void stage_lane(struct kvc_retire *retire, struct kvc_retire_lane *lane)
{
	lockdep_assert_held(&lane->lock);
	atomic_long_add(lane->bytes, &retire->staged_bytes);
	/* Pairs with kvc_retire_pending(), which must find the bytes in one place or the other. */
	smp_store_release(&lane->bytes, 0);
	spin_lock(&retire->lock);
	splice_chunks(&lane->chunks, &retire->next.chunks);
	advance(retire);
	spin_unlock(&retire->lock);
}

void kvc_retire_queue_cleanup(struct kvc_retire *retire)
{
	queue_delayed_work(kvc_reclaim_wq, retire->cleanup, msecs_to_jiffies(CLEANUP_DELAY_MS));
}

/* The caller has unlinked the chunk, so no new reader can find it. */
void kvc_retire_chunk(struct kvc_retire *retire, void *chunk, unsigned int cost)
{
	struct kvc_retire_lane *lane = &retire->lanes[kvc_this_lane()];

	kvc_budget_add_live(retire->store->budget, -(s64)cost);
	spin_lock(&lane->lock);
	kvc_chunk_link(chunk, lane->chunks.first);
	WRITE_ONCE(lane->bytes, lane->bytes + cost);
	if (!lane->chunks.first) {
		lane->chunks.last = chunk;
		kvc_retire_queue_cleanup(retire);
	}
	lane->chunks.first = chunk;
	if (lane->bytes >= LANE_BYTES_MAX)
		stage_lane(retire, lane);
	spin_unlock(&lane->lock);
}

/* Takes the pages on a list by page->lru. Their contents are not touched. */
void kvc_retire_pages(struct kvc_retire *retire, struct list_head *pages, size_t nr_pages)
{
	kvc_budget_add_live(retire->store->budget, -(s64)(nr_pages * PAGE_SIZE));
	atomic_long_add(nr_pages * PAGE_SIZE, &retire->staged_bytes);
	spin_lock(&retire->lock);
	list_splice(pages, &retire->next.pages);
	advance(retire);
	spin_unlock(&retire->lock);
	kvc_retire_queue_cleanup(retire);
}

void kvc_retire_page(struct kvc_retire *retire, struct page *page)
{
	LIST_HEAD(pages);

	list_add(&page->lru, &pages);
	kvc_retire_pages(retire, &pages, 1);
}

/* A lane passes its chunks on only when it has many. This passes on all of them now. */
void kvc_retire_collect(struct kvc_retire *retire)
{
	for (unsigned int i = 0; i < kvc_nr_lanes(); i++) {
		struct kvc_retire_lane *lane = &retire->lanes[i];

		spin_lock(&lane->lock);
		if (lane->bytes)
			stage_lane(retire, lane);
		spin_unlock(&lane->lock);
	}
}

static void take_batch(struct kvc_retire_stage *ready, struct kvc_retire_stage *batch)
{
	struct kvc_chunk *last = ready->chunks.first;

	for (int i = 0; i < FREE_BATCH && !list_empty(&ready->pages); i++)
		list_move(ready->pages.next, &batch->pages);
	if (!last)
		return;
	for (int i = 1; i < FREE_BATCH && kvc_chunk_next(last); i++)
		last = kvc_chunk_next(last);
	batch->chunks.first = ready->chunks.first;
	ready->chunks.first = kvc_chunk_next(last);
	kvc_chunk_link(last, NULL);
}

static size_t free_batch(struct kvc_retire *retire)
{
	struct kvc_retire_stage batch;
	size_t bytes;

	stage_init(&batch);
	spin_lock(&retire->lock);
	advance(retire);
	take_batch(&retire->ready, &batch);
	spin_unlock(&retire->lock);
	if (stage_empty(&batch))
		return 0;

	bytes = kvc_store_free(retire->store, batch.chunks.first);
	if (!list_empty(&batch.pages))
		bytes += kvc_budget_free_pages(retire->store->budget, &batch.pages);
	/* Pairs with kvc_retire_free_all(), whose caller then reads the used bytes. */
	smp_mb__before_atomic();
	atomic_long_sub(bytes, &retire->staged_bytes);
	return bytes;
}

/* Frees a small batch of what is past its grace period. Returns the bytes; never sleeps. */
size_t kvc_retire_free_batch(struct kvc_retire *retire)
{
	atomic_t *reader;
	size_t bytes;

	if (!atomic_long_read(&retire->staged_bytes))
		return 0;
	/* This protects no data. It lets kvc_retire_free_all() wait until the batch is freed. */
	reader = kvc_read_lock();
	bytes = free_batch(retire);
	kvc_read_unlock(reader);
	return bytes;
}

/* Makes the newest retired pages ready, if that takes no wait. */
static void hurry_pages(struct kvc_retire *retire)
{
	LIST_HEAD(aside);

	if (!mutex_trylock(&retire->sync_lock))
		return;
	spin_lock(&retire->lock);
	list_splice_init(&retire->next.pages, &aside);
	spin_unlock(&retire->lock);
	if (!list_empty(&aside)) {
		bool done = kvc_readers_are_done();

		spin_lock(&retire->lock);
		list_splice(&aside, done ? &retire->ready.pages : &retire->next.pages);
		spin_unlock(&retire->lock);
	}
	mutex_unlock(&retire->sync_lock);
}

static u32 take_ready_pages(struct kvc_retire *retire, u32 nr_pages, struct list_head *pages)
{
	struct list_head *ready = &retire->ready.pages, *last = ready;
	u32 count = 0;

	spin_lock(&retire->lock);
	for (; count < min_t(u32, nr_pages, REUSE_BATCH) && last->next != ready; count++)
		last = last->next;
	if (count)
		list_bulk_move_tail(pages, ready->next, last);
	spin_unlock(&retire->lock);
	atomic_long_sub(count * PAGE_SIZE, &retire->staged_bytes);
	return count;
}

/*
 * Adds to a list some retired pages that no reader has, up to @nr_pages, and returns how many. They
 * are then as those from kvc_budget_alloc_pages(), but for their old contents.
 */
u32 kvc_retire_reuse_pages(struct kvc_retire *retire, u32 nr_pages, struct list_head *pages)
{
	u32 count;

	if (atomic_long_read(&retire->staged_bytes) < PAGE_SIZE)
		return 0;
	count = take_ready_pages(retire, nr_pages, pages);
	/* Each CPU whose readers have to be looked at costs a part of what a page saves. */
	if (count || nr_pages < num_possible_cpus())
		return count;
	hurry_pages(retire);
	return take_ready_pages(retire, nr_pages, pages);
}

/*
 * Makes all pending memory ready. It is taken off the stages meanwhile, so that nothing joins it
 * that was retired after the wait began.
 */
static void expedite(struct kvc_retire *retire)
{
	struct kvc_retire_stage aside;

	lockdep_assert_held(&retire->sync_lock);
	stage_init(&aside);
	kvc_retire_collect(retire);
	spin_lock(&retire->lock);
	splice_stage(&retire->waiting, &aside);
	splice_stage(&retire->next, &aside);
	spin_unlock(&retire->lock);

	if (!stage_empty(&aside)) {
		kvc_readers_wait();
		spin_lock(&retire->lock);
		splice_stage(&aside, &retire->ready);
		spin_unlock(&retire->lock);
	}
}

/*
 * Waits until all that has been retired is ready to be freed, or for a fatal signal. If
 * another caller starts on that while this one waits for the mutex, it serves them both.
 */
void kvc_retire_make_ready(struct kvc_retire *retire)
{
	unsigned long nr_syncs;

	/*
	 * What the caller retired must be seen by any sync that begins after this reading. Pairs
	 * with the lanes' locks, which kvc_retire_collect() takes after a sync is counted.
	 */
	smp_mb();
	nr_syncs = READ_ONCE(retire->nr_syncs);
	if (mutex_lock_killable(&retire->sync_lock))
		return;
	if (retire->nr_syncs == nr_syncs) {
		WRITE_ONCE(retire->nr_syncs, nr_syncs + 1);
		expedite(retire);
	}
	mutex_unlock(&retire->sync_lock);
}

/* Frees as many bytes as are pending now, and no more, so busy writers cannot prolong it. */
void kvc_retire_free_all(struct kvc_retire *retire, struct kvc_pace *pace)
{
	ssize_t left;
	size_t bytes;

	kvc_retire_make_ready(retire);
	/* Pairs with free_batch(). */
	left = atomic_long_read_acquire(&retire->staged_bytes);
	while (left > 0 && (bytes = kvc_retire_free_batch(retire))) {
		left -= bytes;
		kvc_pace(pace);
	}
	/* Other callers have taken the rest. Wait until they have freed it. */
	if (left > 0)
		kvc_readers_wait();
	kvc_store_drain(retire->store);
}

size_t kvc_retire_pending(struct kvc_retire *retire)
{
	size_t bytes = 0;

	for (unsigned int i = 0; i < kvc_nr_lanes(); i++)
		bytes += READ_ONCE(retire->lanes[i].bytes);
	/* Pairs with stage_lane(). */
	smp_rmb();
	return bytes + atomic_long_read(&retire->staged_bytes);
}

/* @cleanup is queued when memory is retired. It must requeue itself while any is pending. */
int kvc_retire_init(struct kvc_retire *retire, struct kvc_store *store,
		    struct delayed_work *cleanup)
{
	retire->lanes = kcalloc(kvc_nr_lanes(), sizeof(*retire->lanes), GFP_KERNEL);
	if (!retire->lanes)
		return -ENOMEM;
	for (unsigned int i = 0; i < kvc_nr_lanes(); i++)
		spin_lock_init(&retire->lanes[i].lock);
	retire->store = store;
	retire->cleanup = cleanup;
	spin_lock_init(&retire->lock);
	mutex_init(&retire->sync_lock);
	stage_init(&retire->next);
	stage_init(&retire->waiting);
	stage_init(&retire->ready);
	return 0;
}

void kvc_retire_destroy(struct kvc_retire *retire)
{
	cancel_delayed_work_sync(retire->cleanup);
	kvc_retire_free_all(retire, NULL);
	mutex_destroy(&retire->sync_lock);
	kfree(retire->lanes);
}
