// SPDX-License-Identifier: GPL-2.0-only
/*
 * Eviction by sampling.
 *
 * To know the best victim, the keys would have to be kept in order, and every hit would
 * then write to a shared list. Instead each eviction samples a few keys, scores them
 * (keyspace/policy.c), and adds the best to a small pool. It evicts the best of the pool,
 * and leaves the rest for the next time. That is not always the best of all keys, but it
 * is nearly always among the best few percent.
 *
 * The allkeys policies sample buckets. The volatile ones may take only keys that have a
 * deadline, so they sample the heaps of deadlines. The two random policies are the same
 * with one sample, a random score and no pool. volatile-ttl needs no sample: its victim is
 * at the top of a heap.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "base/lane.h"
#include "cache.h"

#define ADAPTIVE_SAMPLES	12
#define ADAPTIVE_POOL		5
/* kvc_evict_presample() samples one key for this many bytes of the write, up to a limit. */
#define PRESAMPLE_BYTES_PER_KEY	256
#define PRESAMPLE_MAX		512
/* Buckets to try for each key wanted. Few are needed, unless the cache is nearly empty. */
#define BUCKET_TRIES		32
/* Knuth's, from MMIX. */
#define MULTIPLIER		6364136223846793005ULL
/* A victim that was hit after it was sampled is let off, but only this many times in a row. */
#define LET_OFF_MAX		KVC_POOL_MAX

/* One round of sampling into a locked pool. */
struct round {
	struct kvcache *cache;
	struct kvc_pool *pool;
	struct kvc_now *now;
	const struct kvc_spared *spared;
	unsigned int nr_samples;
	unsigned int pool_max;
	/* Once the pool is full: its lowest candidate, and the score needed to displace that. */
	struct kvc_candidate *worst;
	u64 min_score;
	bool random;
};

static __always_inline u64 score_of(struct round *round, u64 access)
{
	if (round->random)
		return (u32)kvc_now_random(round->now);
	return kvc_policy_score(kvc_policy(round->cache), access, round->now);
}

static __always_inline void find_worst(struct round *round)
{
	struct kvc_candidate *worst = round->pool->candidates, *end = worst + round->pool->len;
	u64 score = worst->score;

	for (struct kvc_candidate *candidate = worst + 1; candidate < end; candidate++) {
		if (candidate->score < score) {
			score = candidate->score;
			worst = candidate;
		}
	}
	round->worst = worst;
	round->min_score = score + 1;
}

static struct kvc_candidate *add_to_pool(struct round *round, const struct kvc_shard *shard,
					 u64 version, u64 access, u64 score)
{
	struct kvc_pool *pool = round->pool;
	struct kvc_candidate *place = pool->candidates, *end = place + pool->len;

	for (; place < end; place++)
		if (unlikely(place->version == version) && place->shard == shard->id)
			return NULL;
	if (pool->len < round->pool_max)
		pool->len++;
	else
		place = round->worst;
	*place = (struct kvc_candidate){ score, access, version, .shard = shard->id };
	if (pool->len == round->pool_max)
		find_worst(round);
	return place;
}

/* Adds the entry to the pool if it scores well enough. The caller then fills in the bucket. */
static __always_inline struct kvc_candidate *
consider(struct round *round, const struct kvc_shard *shard, const struct kvc_entry *entry)
{
	u64 access = kvc_entry_access(entry);
	u64 score = score_of(round, access);

	if (score < round->min_score || kvc_is_spared(round->spared, entry))
		return NULL;
	return add_to_pool(round, shard, kvc_entry_version(entry), access, score);
}

/*
 * Takes every key of each bucket, or a key that is alone in its bucket would be likelier. One
 * random number seeds a multiplicative generator, which is cheaper, and whose high bits are good.
 */
static void sample_all(struct round *round)
{
	struct kvc_keyspace *keyspace = &round->cache->keyspace;
	unsigned int tries = round->nr_samples * BUCKET_TRIES;
	u64 random = kvc_now_random(round->now) | 1;
	atomic_t *reader = kvc_read_lock();

	for (int left = round->nr_samples; left > 0 && tries; tries--, random *= MULTIPLIER) {
		struct kvc_shard *shard = kvc_keyspace_shard(keyspace, random);
		u32 bucket = reciprocal_scale(random >> (32 - KVC_SHARD_BITS),
					      kvc_index_size(&shard->index));
		struct kvc_entry *entry;

		kvc_index_for_each_rcu(entry, &shard->index, bucket) {
			struct kvc_candidate *place = consider(round, shard, entry);

			if (place)
				place->bucket = bucket;
			left--;
		}
	}
	kvc_read_unlock(reader);
}

static void sample_heap(struct round *round, struct kvc_shard *shard)
{
	u32 index = kvc_now_random_below(round->now, shard->deadlines.len);
	struct kvc_entry *entry = kvc_deadlines_at(&shard->deadlines, index);
	struct kvc_candidate *place = consider(round, shard, entry);

	if (place)
		place->bucket = kvc_index_bucket(&shard->index,
						 kvc_entry_hash(entry, kvc_secret(round->cache)));
}

static void sample_volatile(struct round *round)
{
	for (unsigned int i = 0; i < round->nr_samples; i++) {
		struct kvc_shard *shard = kvc_keyspace_pick_volatile(&round->cache->keyspace,
								     round->now);

		if (!shard)
			return;
		/* This changes nothing, so it can skip the bookkeeping of kvc_shard_unlock(). */
		spin_lock(&shard->lock);
		if (shard->deadlines.len)
			sample_heap(round, shard);
		spin_unlock(&shard->lock);
	}
}

/* Leaves a free place in the pool, and scores the old candidates anew, as they have aged. */
static void start_round(struct round *round, enum kvc_policy_id id)
{
	struct kvc_pool *pool = round->pool;

	lockdep_assert_held(&pool->lock);
	round->random = id == KVC_ALLKEYS_RANDOM || id == KVC_VOLATILE_RANDOM;
	if (round->random) {
		round->nr_samples = 1;
		round->pool_max = 1;
	} else if (id == KVC_ALLKEYS_ADAPTIVE) {
		round->nr_samples = ADAPTIVE_SAMPLES;
		round->pool_max = ADAPTIVE_POOL;
	} else {
		round->nr_samples = kvc_config_get(&round->cache->config, KVC_SETTING_SAMPLES);
		round->pool_max = KVC_POOL_MAX;
	}
	pool->len = min(pool->len, round->pool_max - 1);
	for (struct kvc_candidate *at = pool->candidates, *end = at + pool->len; at < end; at++)
		at->score = score_of(round, at->access);
}

static bool take_best(struct kvc_pool *pool, struct kvc_candidate *victim)
{
	struct kvc_candidate *best = pool->candidates;

	if (!pool->len)
		return false;
	for (struct kvc_candidate *at = best + 1, *end = best + pool->len; at < end; at++)
		if (at->score > best->score)
			best = at;
	*victim = *best;
	*best = pool->candidates[--pool->len];
	return true;
}

static void sample(struct round *round, enum kvc_policy_id id)
{
	if (kvc_policy_is_volatile(id))
		sample_volatile(round);
	else
		sample_all(round);
}

static bool choose(struct kvcache *cache, enum kvc_policy_id id, const struct kvc_spared *spared,
		   struct kvc_now *now, struct kvc_candidate *victim)
{
	struct round round = { cache, &cache->pools[kvc_this_lane()], now, spared };
	bool chosen;

	spin_lock(&round.pool->lock);
	start_round(&round, id);
	sample(&round, id);
	chosen = take_best(round.pool, victim);
	spin_unlock(&round.pool->lock);
	return chosen;
}

/*
 * Fills the pool ahead of a large write's evictions. Where a few large values hold
 * most of the memory, a small sample seldom meets one, and the write would take
 * many small, hot keys before it did.
 */
void kvc_evict_presample(struct kvcache *cache, s64 bytes, struct kvc_now *now)
{
	enum kvc_policy_id id = kvc_policy_id(kvc_policy(cache));
	struct round round = { cache, &cache->pools[kvc_this_lane()], now };

	if (id == KVC_NOEVICTION || id == KVC_VOLATILE_TTL)
		return;
	spin_lock(&round.pool->lock);
	start_round(&round, id);
	round.nr_samples = min_t(s64, bytes / PRESAMPLE_BYTES_PER_KEY, PRESAMPLE_MAX);
	if (!round.random)
		sample(&round, id);
	/* Drop the worst. Otherwise start_round() would drop the last, which may be the best. */
	if (round.pool->len == round.pool_max)
		*round.worst = round.pool->candidates[--round.pool->len];
	spin_unlock(&round.pool->lock);
}

static struct kvc_link *find_victim(struct kvc_shard *shard, const struct kvc_candidate *victim)
{
	struct kvc_entry *entry;
	struct kvc_link *link;

	if (victim->bucket >= shard->index.nr_buckets)
		return NULL;
	for (link = kvc_index_head(&shard->index, victim->bucket);
	     (entry = kvc_shard_at(shard, link)); link = &entry->next)
		if (kvc_entry_version(entry) == victim->version)
			return link;
	return NULL;
}

static inline bool may_evict(enum kvc_policy_id id, const struct kvc_spared *spared,
			     const struct kvc_entry *entry)
{
	if (kvc_policy_is_volatile(id) ? kvc_entry_deadline(entry) == KVC_NEVER :
					 id == KVC_NOEVICTION)
		return false;
	return !kvc_is_spared(spared, entry);
}

static u32 evict_sampled(struct kvcache *cache, enum kvc_policy_id id, bool let_off_if_hit,
			 const struct kvc_spared *spared, struct kvc_now *now)
{
	struct kvc_candidate victim;
	struct kvc_shard *shard;
	struct kvc_link *link;
	u32 cost = 0;

	if (!choose(cache, id, spared, now, &victim))
		return 0;
	shard = &cache->keyspace.shards[victim.shard];
	kvc_shard_lock(shard);
	link = find_victim(shard, &victim);
	if (link) {
		struct kvc_entry *entry = kvc_shard_at(shard, link);

		if ((!let_off_if_hit || kvc_entry_access(entry) == victim.access) &&
		    may_evict(id, spared, entry))
			cost = kvc_shard_evict(shard, link, now);
	}
	kvc_shard_unlock(shard);
	return cost;
}

/* Evicts the key at this place of the shard's heap, unless it is spared. */
static u32 evict_from_heap(struct kvcache *cache, struct kvc_shard *shard, u32 index,
			   const struct kvc_spared *spared, struct kvc_now *now)
{
	u32 cost = 0;

	kvc_shard_lock(shard);
	if (index < shard->deadlines.len) {
		struct kvc_entry *entry = kvc_deadlines_at(&shard->deadlines, index);
		u64 hash = kvc_entry_hash(entry, kvc_secret(cache));

		if (!kvc_is_spared(spared, entry))
			cost = kvc_shard_evict(shard, kvc_shard_link_of(shard, entry, hash), now);
	}
	kvc_shard_unlock(shard);
	return cost;
}

/*
 * With one spared key, the next nearest is the root of some heap, or a child of one. With many,
 * those may all be spared, so a random key of each heap is a candidate too.
 */
static u32 evict_next_nearest(struct kvcache *cache, const struct kvc_spared *spared,
			      struct kvc_now *now)
{
	struct kvc_shard *best = NULL;
	u64 best_ms = KVC_NEVER;
	u32 best_index = 0;

	kvc_for_each_shard(shard, &cache->keyspace) {
		struct kvc_deadlines *heap = &shard->deadlines;

		kvc_shard_lock(shard);
		for (u32 i = 0; i < min(heap->len, KVC_HEAP_CHILDREN + 1); i++) {
			u32 index = i < KVC_HEAP_CHILDREN ? i :
				    kvc_now_random_below(now, heap->len);
			struct kvc_entry *entry = kvc_deadlines_at(heap, index);

			if (kvc_entry_deadline(entry) >= best_ms || kvc_is_spared(spared, entry))
				continue;
			best_ms = kvc_entry_deadline(entry);
			best = shard;
			best_index = index;
		}
		kvc_shard_unlock(shard);
	}
	return best ? evict_from_heap(cache, best, best_index, spared, now) : 0;
}

/* For volatile-ttl. */
static u32 evict_nearest(struct kvcache *cache, const struct kvc_spared *spared,
			 struct kvc_now *now)
{
	u64 earliest_ms;
	struct kvc_shard *shard = kvc_keyspace_earliest(&cache->keyspace, &earliest_ms);
	u32 cost = shard ? evict_from_heap(cache, shard, 0, spared, now) : 0;

	return cost || !spared ? cost : evict_next_nearest(cache, spared, now);
}

/* Whether the policy may evict any key. */
bool kvc_evict_has_victims(struct kvcache *cache, const struct kvc_spared *spared)
{
	struct kvc_totals totals = kvc_keyspace_totals(&cache->keyspace);
	enum kvc_policy_id id = kvc_policy_id(kvc_policy(cache));
	u64 earliest_ms;

	/*
	 * The sampling reads the published deadlines. The count of keys with a deadline changes
	 * earlier, and by the count alone the caller would spin while the two disagree.
	 */
	if (kvc_policy_is_volatile(id))
		return kvc_keyspace_earliest(&cache->keyspace, &earliest_ms) &&
		       totals.expires > (spared ? spared->nr_volatile : 0);
	return id != KVC_NOEVICTION && totals.keys > (spared ? spared->count : 0);
}

/* Returns the bytes retired, or 0 at a fatal signal or if the policy may evict no key. */
u32 kvc_evict_one(struct kvcache *cache, const struct kvc_spared *spared, struct kvc_now *now)
{
	for (unsigned int tries = 0;; tries++) {
		enum kvc_policy_id id = kvc_policy_id(kvc_policy(cache));
		u32 cost;

		if (id == KVC_NOEVICTION)
			return 0;
		if (id == KVC_VOLATILE_TTL)
			cost = evict_nearest(cache, spared, now);
		else
			cost = evict_sampled(cache, id, tries < LET_OFF_MAX, spared, now);
		if (cost || !kvc_evict_has_victims(cache, spared) || fatal_signal_pending(current))
			return cost;
		cond_resched();
	}
}

/* Evicts this key, if the policy allows that. Returns the bytes retired. */
u32 kvc_evict_key(struct kvcache *cache, const struct kvc_key *key, const struct kvc_spared *spared,
		  struct kvc_now *now)
{
	struct kvc_shard *shard = kvc_keyspace_shard(&cache->keyspace, key->hash);
	struct kvc_link *link;
	u32 cost = 0;

	kvc_shard_lock(shard);
	link = kvc_shard_find(shard, key, now);
	if (link && may_evict(kvc_policy_id(kvc_policy(cache)), spared, kvc_shard_at(shard, link)))
		cost = kvc_shard_evict(shard, link, now);
	kvc_shard_unlock(shard);
	return cost;
}

int kvc_evict_init(struct kvcache *cache)
{
	cache->pools = kcalloc(kvc_nr_lanes(), sizeof(*cache->pools), GFP_KERNEL);
	if (!cache->pools)
		return -ENOMEM;
	for (unsigned int i = 0; i < kvc_nr_lanes(); i++)
		spin_lock_init(&cache->pools[i].lock);
	return 0;
}

void kvc_evict_destroy(struct kvcache *cache)
{
	kfree(cache->pools);
}
