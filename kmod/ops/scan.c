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

static void list_chain(struct listing *listing, struct kvc_shard *shard, struct kvc_link *head)
{
	listing->len = 0;
	listing->count = 0;
	kvc_shard_for_each(entry, shard, head) {
		u32 key_len = kvc_entry_key_len(entry);
		size_t at = listing->len;

		listing->len += sizeof(key_len) + key_len;
		listing->count++;
		if (listing->len > listing->size)
			continue;
		memcpy(listing->bytes + at, &key_len, sizeof(key_len));
		memcpy(listing->bytes + at + sizeof(key_len), kvc_entry_key(entry), key_len);
	}
}

/* The keys are copied out so that a slow pattern is matched with no lock held. */
static int list_bucket(struct kvcache *cache, struct listing *listing, u64 *cursor)
{
	struct kvc_shard *shard = shard_at(cache, *cursor);

	for (u64 start = *cursor;; *cursor = start) {
		kvc_shard_lock(shard);
		list_chain(listing, shard, next_chain(shard, cursor));
		kvc_shard_unlock(shard);
		if (listing->len <= listing->size)
			return 0;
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
	u32 key_len;

	listing->len = 0;
	listing->count = 0;
	for (size_t at = 0; at < end; at += sizeof(key_len) + key_len) {
		const u8 *record = listing->bytes + at;

		memcpy(&key_len, record, sizeof(key_len));
		cond_resched();
		if (!kvc_glob_match(pattern, pattern_len, record + sizeof(key_len), key_len))
			continue;
		memmove(listing->bytes + listing->len, record, sizeof(key_len) + key_len);
		listing->len += sizeof(key_len) + key_len;
		listing->count++;
	}
}

static int scan_buckets(struct kvcache *cache, struct kvc_scan *scan, struct listing *listing)
{
	s64 effort = (s64)scan->count * EMPTY_BUCKETS_PER_KEY;
	int nr_keys = 0;

	while (effort > 0 && scan->cursor < CURSOR_END) {
		u64 next = scan->cursor;
		int err = list_bucket(cache, listing, &next);

		if (fatal_signal_pending(current))
			return -EINTR;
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

/* Returns the number of keys listed. Fails with ENOBUFS if the first bucket's do not fit. */
int kvc_scan(struct kvcache *cache, struct kvc_scan *scan)
{
	struct listing listing = {};
	int ret;

	scan->cursor %= CURSOR_END;
	scan->buf_used = 0;
	ret = scan_buckets(cache, scan, &listing);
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
		key->len = kvc_entry_key_len(entry);
		key->bytes = memcpy(bytes, kvc_entry_key(entry), key->len);
		key->hash = kvc_entry_hash(entry, kvc_secret(cache));
	}
	kvc_shard_unlock(shard);
	return entry;
}
