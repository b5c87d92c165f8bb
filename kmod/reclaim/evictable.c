// SPDX-License-Identifier: GPL-2.0-only
/*
 * A request that is refused must not have cost any keys, so it asks first whether eviction will be
 * enough. An allkeys policy can empty the cache, so it is enough if the request fits in that.
 *
 * For a volatile policy, the shards' totals of the keys that have a deadline can be too high. After
 * COPY, keys share pages, and a page is freed only if every key that has it can be evicted. So this
 * walks the heaps of deadlines, and adds up what each key would really free, until it has enough.
 * That takes far less time than evicting those keys. If there are very many, their number alone
 * is enough, since no head is shared.
 *
 * The heaps may change between two steps, so with other writers at work the sum is an estimate.
 */
#include <linux/sched/signal.h>

#include "reclaim/evictable.h"

#define STEP_KEYS		64
#define VOLATILE_HEAD_MIN	(sizeof(struct kvc_entry) + KVC_EXPIRY_SIZE)

/* Counts keys from *@index on. Stops after one whose blob may be shared, and returns that, held. */
static struct kvc_blob count_keys(struct kvc_tally *tally, const struct kvc_spared *spared,
				  struct kvc_deadlines *heap, u32 *index)
{
	u32 end = min(*index + STEP_KEYS, heap->len);

	while (*index < end && tally->bytes < tally->enough_bytes) {
		struct kvc_entry *entry = kvc_deadlines_at(heap, (*index)++);
		struct kvc_blob blob = kvc_entry_blob(entry);

		if (kvc_is_spared(spared, entry))
			continue;
		tally->bytes += kvc_entry_cost(entry);
		if (kvc_blob_was_copied(blob) && kvc_blob_try_get(blob)) {
			tally->bytes -= kvc_blob_cost(blob.nr_pages);
			return blob;
		}
	}
	return (struct kvc_blob){};
}

static void count_shard(struct kvc_tally *tally, const struct kvc_spared *spared,
			struct kvc_shard *shard)
{
	for (u32 index = 0; index < READ_ONCE(shard->deadlines.len);) {
		struct kvc_blob blob;

		/* This changes nothing, so it can skip the bookkeeping of kvc_shard_unlock(). */
		spin_lock(&shard->lock);
		blob = count_keys(tally, spared, &shard->deadlines, &index);
		spin_unlock(&shard->lock);
		if (blob.nr_pages) {
			kvc_blob_tally(blob, tally);
			kvc_blob_put(blob, shard->keyspace->retire);
		}
		if (tally->bytes >= tally->enough_bytes || fatal_signal_pending(current))
			break;
		cond_resched();
	}
}

/* Whether the heads of the keys that have a deadline come to @bytes, however short they are. */
static bool heads_suffice(struct kvcache *cache, s64 bytes, const struct kvc_spared *spared)
{
	s64 nr_keys = spared ? -(s64)spared->count : 0;
	s64 nr_needed = DIV_ROUND_UP(bytes, (s64)VOLATILE_HEAD_MIN);

	kvc_for_each_shard(shard, &cache->keyspace) {
		nr_keys += READ_ONCE(shard->deadlines.len);
		if (nr_keys >= nr_needed)
			return true;
	}
	return false;
}

/* Whether evicting keys that have a deadline, and are not @spared, can free @bytes. */
static bool volatile_can_free(struct kvcache *cache, s64 bytes, const struct kvc_spared *spared,
			      struct kvc_now *now)
{
	/* Any shard may come first, so that writers do not all meet on one lock. */
	u32 first = kvc_now_random_below(now, KVC_SHARDS);
	struct kvc_tally tally = { .enough_bytes = bytes, .freed_only = true };

	if (heads_suffice(cache, bytes, spared))
		return true;
	xa_init(&tally.met);
	for (u32 i = 0; i < KVC_SHARDS && tally.bytes < bytes; i++)
		count_shard(&tally, spared, &cache->keyspace.shards[(first + i) % KVC_SHARDS]);
	if (!xa_empty(&tally.met))
		xa_destroy(&tally.met);
	return tally.bytes >= bytes;
}

/*
 * However well it is compacted, each size class that stays in use may end in a page that is nearly
 * empty. In a cache of a few megabytes those pages can be more than the headroom. Returns by how
 * much the forecast's need must be raised so that they are sure to fit too.
 */
static s64 slack_margin(struct kvcache *cache, const struct kvc_claim *claim,
			const struct kvc_forecast *forecast, bool keeps_keys)
{
	struct kvc_budget *budget = &cache->budget;
	s64 credit_bytes = forecast->peak_bytes - forecast->need_bytes;
	s64 room_bytes = kvc_budget_headroom(budget) - credit_bytes;
	const struct kvc_spared *spared = kvc_claim_spared(claim);
	s64 nr_pages = hweight_long(forecast->classes);
	unsigned long others;

	if (room_bytes >= KVC_SLACK_MAX)
		return 0;
	/* If the RAM is there already, eviction need not free any. */
	if (kvc_budget_used(budget) + forecast->peak_bytes + nr_pages * (s64)PAGE_SIZE <=
	    kvc_budget_ceiling(budget))
		return 0;
	others = kvc_store_classes_in_use(&cache->store) & ~forecast->classes;
	if (keeps_keys)
		nr_pages += hweight_long(others);
	else if (spared)
		nr_pages += min_t(u32, hweight_long(others), spared->count * (KVC_SPANS + 1));
	return max_t(s64, nr_pages * PAGE_SIZE - room_bytes, 0);
}

/* Whether the policy can make room for the forecast, for which it has to free @goal_bytes. */
bool kvc_eviction_suffices(struct kvcache *cache, const struct kvc_claim *claim,
			   const struct kvc_forecast *forecast, s64 goal_bytes,
			   struct kvc_now *now)
{
	enum kvc_policy_id id = kvc_policy_id(kvc_policy(cache));
	s64 margin_bytes;

	if (id == KVC_NOEVICTION)
		return false;
	margin_bytes = slack_margin(cache, claim, forecast, kvc_policy_is_volatile(id));
	if (!kvc_fits_when_empty(cache, claim, forecast->need_bytes + margin_bytes))
		return false;
	return !kvc_policy_is_volatile(id) ||
	       volatile_can_free(cache, goal_bytes + margin_bytes, kvc_claim_spared(claim), now);
}

/* The same for one write. If its request was rehearsed, the answer for the whole of that stands. */
bool kvc_eviction_suffices_for(struct kvcache *cache, const struct kvc_claim *claim,
			       const struct kvc_demand *demand, s64 goal_bytes, struct kvc_now *now)
{
	const struct kvc_rehearsed *rehearsed = claim->permit->rehearsed;
	struct kvc_forecast forecast = {};

	kvc_forecast_add(&forecast, claim, demand);
	if (rehearsed && rehearsed->too_large)
		return false;
	if (rehearsed && forecast.peak_bytes <= rehearsed->forecast.peak_bytes)
		return true;
	return kvc_eviction_suffices(cache, claim, &forecast, goal_bytes, now);
}
