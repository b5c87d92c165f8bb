// SPDX-License-Identifier: GPL-2.0-only
/*
 * A running total of the keys that have a deadline would be too high. After COPY, keys share
 * pages, and a page is freed only if every key that has it can be evicted. So this walks the heaps
 * of deadlines, and adds up what each key would really free, until it has enough. That takes far
 * less time than evicting those keys does, and for a small write one key is usually enough.
 *
 * The heaps may change between two steps, so with other writers at work the sum is an estimate.
 */
#include <linux/sched/signal.h>

#include "reclaim/evictable.h"

#define STEP_KEYS 64

struct walk {
	s64 missing_bytes;
	const struct kvc_spared *spared;
	struct xarray met;	/* see kvc_blob_tally() */
};

/* Counts keys from *@index on. Stops after one whose blob needs a tally, and returns that, held. */
static struct kvc_blob count_keys(struct walk *walk, struct kvc_deadlines *heap, u32 *index)
{
	u32 end = min(*index + STEP_KEYS, heap->len);

	while (*index < end && walk->missing_bytes > 0) {
		struct kvc_entry *entry = kvc_deadlines_at(heap, (*index)++);
		struct kvc_blob blob = kvc_entry_blob(entry);

		if (kvc_is_spared(walk->spared, entry))
			continue;
		walk->missing_bytes -= kvc_entry_cost(entry);
		if (kvc_blob_was_copied(blob) && kvc_blob_try_get(blob)) {
			walk->missing_bytes += kvc_blob_cost(blob.nr_pages);
			return blob;
		}
	}
	return (struct kvc_blob){};
}

static void walk_shard(struct walk *walk, struct kvc_shard *shard)
{
	for (u32 index = 0; index < READ_ONCE(shard->deadlines.len);) {
		struct kvc_blob blob;

		/* This changes nothing, so it can skip the bookkeeping of kvc_shard_unlock(). */
		spin_lock(&shard->lock);
		blob = count_keys(walk, &shard->deadlines, &index);
		spin_unlock(&shard->lock);
		if (blob.nr_pages) {
			walk->missing_bytes -= kvc_blob_tally(blob, &walk->met);
			kvc_blob_put(blob, shard->keyspace->retire);
		}
		if (walk->missing_bytes <= 0 || fatal_signal_pending(current))
			break;
		cond_resched();
	}
}

/* Whether evicting keys that have a deadline, and are not @spared, can free @bytes. */
bool kvc_volatile_can_free(struct kvcache *cache, s64 bytes, const struct kvc_spared *spared,
			   struct kvc_now *now)
{
	/* Any shard may come first, so that writers do not all meet on one lock. */
	u32 first = kvc_now_random_below(now, KVC_SHARDS);
	struct walk walk = { bytes, spared };

	xa_init(&walk.met);
	for (u32 i = 0; i < KVC_SHARDS && walk.missing_bytes > 0; i++)
		walk_shard(&walk, &cache->keyspace.shards[(first + i) % KVC_SHARDS]);
	if (!xa_empty(&walk.met))
		xa_destroy(&walk.met);
	return walk.missing_bytes <= 0;
}
