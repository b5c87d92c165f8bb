/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The change counters, by which a process tells whether its own copy of a value is still good.
 * Processes map them read-only: see KVCACHE_IOC_CHANGES in uapi/kvcache.h.
 *
 * The top bits of a key's hash choose its counter. So all the keys of a counter are in one shard,
 * whose lock protects it. A counter works as a seqcount does. Whoever replaces a key, removes it or
 * changes its deadline makes the counter odd before the change shows, and even afterwards. A commit
 * does that once around all its changes. A GET that makes a copy reads the counter before it looks
 * the key up, and allows the copy only if it was even. If the counter still has that value later,
 * no change can have shown to anybody. A new key needs none of this, as nobody has a copy of it.
 *
 * The epoch lapses all copies at once. It moves on for a flush. It also moves at each of the
 * policy's ticks and within a second of any copy, since the policy and the statistics hear of a
 * copy's hits only when it is renewed. That second is too short for a counter to wrap. The epoch
 * can wrap, but a copy would have to lie unread for exactly 2^32 of its moves.
 *
 * The counters are made when a process first asks, and last as long as the keyspace. Its pointer
 * to them is set once, with all the shards locked, so any one shard's lock keeps it steady.
 */
#ifndef KVC_CHANGES_H
#define KVC_CHANGES_H

#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/timer.h>

#include "base/key.h"

#define KVC_CHANGES_PAGES_MAX	(SZ_64K / PAGE_SIZE)	/* of counters */
#define KVC_COUNTERS_PER_PAGE	((u32)(PAGE_SIZE / sizeof(u32)))

struct kvc_changes {
	atomic_t *epoch;	/* the start of the first page */
	unsigned int shift;	/* from a hash to its counter's number */
	unsigned int nr_pages;
	u32 *pages[1 + KVC_CHANGES_PAGES_MAX];	/* the epoch's, and then those of the counters */
	struct timer_list timer;	/* moves the epoch on; pending only after a mark */
};

/* What a copy of a value is checked against. */
struct kvc_mark {
	u32 index;	/* of the counter in the mapping; 0 if no copy may be kept */
	u32 counter;
	u32 epoch;
};

struct kvc_changes *kvc_changes_create(struct list_head *pages, unsigned int nr_pages);
void kvc_changes_destroy(struct kvc_changes *changes, struct list_head *pages);
struct kvc_mark kvc_changes_mark(struct kvc_changes *changes, u64 hash);

static inline u32 *kvc_changes_counter(const struct kvc_changes *changes, u64 hash)
{
	u32 number = hash >> changes->shift;

	return changes->pages[1 + number / KVC_COUNTERS_PER_PAGE] + number % KVC_COUNTERS_PER_PAGE;
}

static inline void kvc_changes_lapse_all(struct kvc_changes *changes)
{
	/*
	 * Fully ordered, so that a flush shows only after it. Pairs with the acquire loads in
	 * kvc_changes_mark() and in a process that checks a copy.
	 */
	atomic_inc_return(changes->epoch);
}

#endif
