// SPDX-License-Identifier: GPL-2.0-only
#include "ops/get.h"
#include "ops/request.h"

/*
 * Fails for a bad buffer, but also for a good one that is untouched, shared or
 * swapped out. Hardened usercopy sets no bounds for memory that is not in a slab,
 * so this has a tighter check in its place: a chunk never leaves its page.
 */
static __always_inline bool copy_span_nofault(u8 __user *to, struct kvc_span span)
{
	unsigned long left;

	if (WARN_ON_ONCE(offset_in_page(span.bytes) + span.len > PAGE_SIZE))
		return false;
	pagefault_disable();
	left = kvc_copy_to_user_bounded(to, span.bytes, span.len);
	pagefault_enable();
	return !left;
}

static noinline bool copy_pieces_nofault(u8 __user *to, const struct kvc_entry *entry)
{
	struct kvc_value value;

	kvc_entry_value(entry, &value);
	if (value.blob)
		return false;
	for (int i = 0; i < KVC_SPANS; to += value.spans[i++].len)
		if (value.spans[i].len && !copy_span_nofault(to, value.spans[i]))
			return false;
	return true;
}

static __always_inline bool copy_out_nofault(u8 __user *to, const struct kvc_entry *entry)
{
	if (unlikely(kvc_entry_extent(entry)))
		return copy_pieces_nofault(to, entry);
	return copy_span_nofault(to, kvc_entry_head_span(entry));
}

static __always_inline bool read_entry(struct kvcache *cache, const struct kvc_key *key,
				       u8 __user *buf, u64 buf_len, struct kvc_now *now,
				       struct kvc_view *view)
{
	struct kvc_shard *shard = kvc_keyspace_shard(&cache->keyspace, key->hash);
	struct kvc_entry *entry = kvc_shard_lookup(shard, key, &view->deadline_ms);

	if (!entry) {
		*view = KVC_ABSENT;
		kvc_stats_add(&cache->stats, keyspace_misses, 1);
		trace_kvcache_miss(cache->name, key->bytes, key->len);
		return true;
	}
	view->version = kvc_entry_version(entry);
	view->value_len = kvc_entry_value_len(entry);
	if (kvc_is_due(view->deadline_ms, now) || view->value_len > buf_len ||
	    !copy_out_nofault(buf, entry))
		return false;
	kvc_policy_touch(kvc_policy(cache), entry, now);
	kvc_stats_add(&cache->stats, keyspace_hits, 1);
	trace_kvcache_hit(cache->name, key->bytes, key->len);
	return true;
}

static __always_inline int get_quickly(struct kvcache *cache, u64 key, u32 key_len, u8 __user *buf,
				       u64 buf_len, struct kvc_now *now, struct kvc_view *view)
{
	struct kvc_userkey copy;
	int err = kvc_userkey_import(&copy, cache, key, key_len);

	if (err)
		return err;
	rcu_read_lock();
	if (likely(read_entry(cache, &copy.key, buf, buf_len, now, view)))
		kvc_stats_add(&cache->stats, operations, 1);
	else
		err = -EAGAIN;
	rcu_read_unlock();
	kvc_userkey_release(&copy);
	return err;
}

/* Fails with EAGAIN, having counted nothing, if the GET needs a transaction. */
int kvc_get_quickly(struct kvcache *cache, u64 key, u32 key_len, u8 __user *buf, u64 buf_len,
		    struct kvc_now *now, struct kvc_view *view)
{
	return get_quickly(cache, key, key_len, buf, buf_len, now, view);
}

static noinline long get_slowly(struct kvcache *cache, u64 key, u32 key_len, u8 __user *buf,
				u32 buf_len)
{
	struct kvcache_op op = { .opcode = KVCACHE_OP_GET, .key = key, .key_len = key_len };
	struct kvc_output output = { .buf = buf, .len = buf_len };
	struct kvc_request request = { .ops = &op, .count = 1, .output = &output };
	int err = kvc_request_run(cache, &request);

	if (err && err != -ENOBUFS)
		return err;
	return err || request.result.version ? output.used : -ENOENT;
}

/* Returns as KVCACHE_IOC_GET does. */
long kvc_get(struct kvcache *cache, u64 key, u32 key_len, u8 __user *buf, u32 buf_len)
{
	struct kvc_now now = {};
	struct kvc_view view;
	int err = get_quickly(cache, key, key_len, buf, buf_len, &now, &view);

	if (unlikely(err))
		return err == -EAGAIN ? get_slowly(cache, key, key_len, buf, buf_len) : err;
	return view.version ? (long)view.value_len : -ENOENT;
}
