// SPDX-License-Identifier: GPL-2.0-only
/*
 * SCAN lists the keys over many calls, and the kernel remembers nothing in between. Meanwhile
 * buckets are split and merged, so a cursor that counted buckets would miss keys.
 *
 * Instead each key has a position, which is the 32 bucket bits of its hash in reverse order.
 * A bucket is chosen by the low bits of the hash, so at any size of the table it holds one
 * unbroken range of positions: a split halves a range, and a merge joins two. The cursor is a
 * shard's number above a position. A step lists the bucket that holds that position, and moves
 * on to the end of its range.
 *
 * So a key that exists throughout is always listed. After a merge some may be listed twice,
 * and a key that comes or goes during the scan may be listed or not.
 *
 * A transaction keeps its slots in the same order. A step of its scan takes the keys that it has
 * met from the slots in the bucket's range, and only the others from the bucket.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "base/glob.h"
#include "ops/scan.h"

#define CURSOR_END		((u64)KVC_SHARDS << 32)
/* Against a scan's count, this many empty buckets weigh as much as one key. */
#define EMPTY_BUCKETS_PER_KEY	10
#define RANDOM_TRIES		16

static struct kvc_shard *shard_at(struct kvcache *cache, u64 cursor)
{
	return &cache->keyspace.shards[cursor >> 32];
}

/* Removes the bucket's dead entries, and returns the link to the rest. */
static struct kvc_link *live_chain(struct kvc_shard *shard, u32 bucket, struct kvc_now *now)
{
	struct kvc_link *head = kvc_index_head(&shard->index, bucket);

	for (struct kvc_link *link = head; kvc_shard_at(shard, link);)
		if (!kvc_shard_remove_if_dead(shard, link, now))
			link = &kvc_shard_at(shard, link)->next;
	return head;
}

/* Returns the live chain at *@cursor, and moves that on. */
static struct kvc_link *next_chain(struct kvc_shard *shard, u64 *cursor)
{
	struct kvc_now now = {};
	u32 bucket;

	*cursor = round_down(*cursor, BIT_ULL(32)) +
		  kvc_index_scan_step(&shard->index, *cursor, &bucket);
	return live_chain(shard, bucket, &now);
}

/* One bucket's keys, in the format of the scan's buffer. */
struct listing {
	u8 *bytes;
	size_t size;
	size_t len;	/* if above @size, what would have been needed */
	u32 count;
};

static void list_key(struct listing *listing, const u8 *key, u32 key_len)
{
	size_t at = listing->len;

	listing->len += sizeof(key_len) + key_len;
	listing->count++;
	if (listing->len > listing->size)
		return;
	memcpy(listing->bytes + at, &key_len, sizeof(key_len));
	memcpy(listing->bytes + at + sizeof(key_len), key, key_len);
}

/* Returns the key that is listed at *@at, with no hash, and moves *@at on. */
static struct kvc_key listed_key(const struct listing *listing, size_t *at)
{
	struct kvc_key key;

	memcpy(&key.len, listing->bytes + *at, sizeof(key.len));
	key.bytes = listing->bytes + *at + sizeof(key.len);
	key.hash = 0;
	*at += sizeof(key.len) + key.len;
	return key;
}

static bool has_met(struct kvc_txn *txn, const struct kvc_entry *entry)
{
	struct kvc_key key;

	if (!txn->slots)
		return false;
	key = kvc_key_of_entry(txn->cache, entry);
	return kvc_txn_find(txn, &key);
}

/* Lists the keys of the bucket at @cursor, as @txn sees them if it is not NULL. Returns its end. */
static u64 list_range(struct kvcache *cache, struct kvc_txn *txn, struct listing *listing,
		      u64 cursor)
{
	struct kvc_shard *shard = shard_at(cache, cursor);
	struct kvc_link *head;
	u64 end = cursor;

	listing->len = 0;
	listing->count = 0;
	kvc_shard_lock(shard);
	head = next_chain(shard, &end);
	kvc_shard_for_each(entry, shard, head)
		if (!txn || !(txn->flushes || has_met(txn, entry)))
			list_key(listing, kvc_entry_key(entry), kvc_entry_key_len(entry));
	kvc_shard_unlock(shard);

	for (struct kvc_slot *slot = txn ? kvc_txn_seek(txn, cursor) : NULL;
	     slot && kvc_slot_position(slot) < end; slot = kvc_slot_after(slot))
		if (kvc_slot_exists(slot))
			list_key(listing, slot->copy.key.bytes, slot->copy.key.len);
	return end;
}

/* The keys are copied out so that a slow pattern is matched with no lock held. */
static int list_bucket(struct kvcache *cache, struct kvc_txn *txn, struct listing *listing,
		       u64 *cursor)
{
	for (;;) {
		u64 end = list_range(cache, txn, listing, *cursor);

		if (fatal_signal_pending(current))
			return -EINTR;
		if (listing->len <= listing->size) {
			*cursor = end;
			return 0;
		}
		kvfree(listing->bytes);
		listing->size = max_t(size_t, 2 * listing->len, 512);
		listing->bytes = kvmalloc(listing->size, GFP_KERNEL_ACCOUNT);
		if (!listing->bytes)
			return -ENOMEM;
	}
}

static void keep_matches(struct listing *listing, const u8 *pattern, u32 pattern_len)
{
	size_t end = listing->len;

	listing->len = 0;
	listing->count = 0;
	for (size_t at = 0; at < end;) {
		size_t start = at;
		struct kvc_key key = listed_key(listing, &at);

		cond_resched();
		if (!kvc_glob_match(pattern, pattern_len, key.bytes, key.len))
			continue;
		memmove(listing->bytes + listing->len, listing->bytes + start, at - start);
		listing->len += at - start;
		listing->count++;
	}
}

static int scan_buckets(struct kvcache *cache, struct kvc_txn *txn, struct kvc_scan *scan,
			struct listing *listing)
{
	s64 effort = (s64)scan->count * EMPTY_BUCKETS_PER_KEY;
	int nr_keys = 0;

	while (effort > 0 && scan->cursor < CURSOR_END) {
		u64 next = scan->cursor;
		int err = list_bucket(cache, txn, listing, &next);

		if (err)
			return err;
		effort -= listing->count * EMPTY_BUCKETS_PER_KEY ?: 1;
		if (scan->pattern)
			keep_matches(listing, scan->pattern, scan->pattern_len);
		if (listing->len > scan->buf.len - scan->buf_used) {
			if (nr_keys)
				break;
			scan->buf_used = min_t(size_t, listing->len, U32_MAX);
			return -ENOBUFS;
		}
		if (kvc_iobuf_write(scan->buf, scan->buf_used, listing->bytes, listing->len))
			return -EFAULT;
		scan->buf_used += listing->len;
		scan->cursor = next;
		nr_keys += listing->count;
		cond_resched();
	}
	return nr_keys;
}

/*
 * Returns the number of keys listed. Fails with ENOBUFS if the first bucket's do not fit. @txn may
 * be NULL.
 */
int kvc_scan(struct kvcache *cache, struct kvc_txn *txn, struct kvc_scan *scan)
{
	struct listing listing = {};
	int ret;

	scan->cursor %= CURSOR_END;
	scan->buf_used = 0;
	ret = scan_buckets(cache, txn, scan, &listing);
	scan->cursor %= CURSOR_END;
	kvfree(listing.bytes);
	return ret;
}

static bool lease_has_prefix(const struct kvc_lease *lease, const void *arg)
{
	const struct kvc_key *prefix = arg;

	return kvc_has_prefix(lease->bytes, lease->key.len, prefix->bytes, prefix->len);
}

static u64 delete_matches(struct kvc_shard *shard, struct kvc_link *link,
			  const struct kvc_key *prefix)
{
	struct kvc_entry *entry;
	u64 count = 0;

	while ((entry = kvc_shard_at(shard, link))) {
		if (kvc_has_prefix(kvc_entry_key(entry), kvc_entry_key_len(entry), prefix->bytes,
				   prefix->len)) {
			kvc_shard_remove(shard, link, KVCACHE_EVENT_DELETED);
			count++;
		} else {
			link = &entry->next;
		}
	}
	return count;
}

/*
 * Deletes the keys that start with @prefix. Their leases are cancelled first. A holder's value
 * is then either refused, or already stored where the walk will find it.
 */
int kvc_scan_delete(struct kvcache *cache, const struct kvc_key *prefix, u64 *nr_deleted)
{
	struct kvc_pace pace;

	*nr_deleted = 0;
	kvc_pace_start(&pace);
	kvc_keyspace_end_leases(&cache->keyspace, lease_has_prefix, prefix);
	for (u64 cursor = 0; cursor < CURSOR_END;) {
		struct kvc_shard *shard = shard_at(cache, cursor);

		if (fatal_signal_pending(current))
			return -EINTR;
		kvc_shard_lock(shard);
		*nr_deleted += delete_matches(shard, next_chain(shard, &cursor), prefix);
		kvc_shard_unlock(shard);
		kvc_pace(&pace);
	}
	return 0;
}

static int delete_listed(struct kvc_txn *txn, const struct listing *listing,
			 const struct kvc_key *prefix, u64 *nr_deleted)
{
	for (size_t at = 0; at < listing->len;) {
		struct kvc_key key = listed_key(listing, &at);
		struct kvc_slot *slot;

		cond_resched();
		if (!kvc_has_prefix(key.bytes, key.len, prefix->bytes, prefix->len))
			continue;
		slot = kvc_txn_slot_of(txn, key.bytes, key.len);
		if (IS_ERR(slot))
			return PTR_ERR(slot);
		*nr_deleted += kvc_slot_exists(slot);
		slot->overwritten |= !slot->revisited;
		kvc_txn_delete(txn, slot);
	}
	return 0;
}

/* The same in a transaction. The leases end now, even if it does not commit. */
int kvc_scan_delete_in(struct kvc_txn *txn, const struct kvc_key *prefix, u64 *nr_deleted)
{
	struct listing listing = {};
	int err = 0;

	kvc_keyspace_end_leases(&txn->cache->keyspace, lease_has_prefix, prefix);
	for (u64 cursor = 0; cursor < CURSOR_END && !err; cond_resched())
		err = list_bucket(txn->cache, txn, &listing, &cursor) ?:
		      delete_listed(txn, &listing, prefix, nr_deleted);
	kvfree(listing.bytes);
	return err;
}

static struct kvc_entry *pick_from_shard(struct kvc_shard *shard, struct kvc_now *now)
{
	struct kvc_entry *pick = NULL;

	for (int i = 0; i < RANDOM_TRIES && shard->nr_keys && !pick; i++) {
		u32 bucket = kvc_now_random_below(now, shard->index.nr_buckets);
		u32 seen = 0;

		kvc_shard_for_each(entry, shard, live_chain(shard, bucket, now))
			if (!kvc_now_random_below(now, ++seen))
				pick = entry;
	}
	return pick;
}

/*
 * Copies a random live key to @bytes, which has room for KVCACHE_KEY_MAX. It tries only a few
 * buckets of one shard, so it may return false though there are keys.
 */
bool kvc_scan_random(struct kvcache *cache, struct kvc_now *now, u8 *bytes, struct kvc_key *key)
{
	struct kvc_shard *shard = kvc_keyspace_shard(&cache->keyspace, kvc_now_random(now));
	struct kvc_entry *entry;

	kvc_shard_lock(shard);
	entry = pick_from_shard(shard, now);
	if (entry) {
		*key = kvc_key_of_entry(cache, entry);
		key->bytes = memcpy(bytes, key->bytes, key->len);
	}
	kvc_shard_unlock(shard);
	return entry;
}
