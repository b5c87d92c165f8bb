// SPDX-License-Identifier: GPL-2.0-only
#include "ops/get.h"
#include "ops/open.h"

/*
 * Nothing may sleep under RCU, so this copies with page faults off. It fails for a bad buffer,
 * but also for a good one that is not yet touched, is copy-on-write or is swapped out.
 *
 * It skips hardened usercopy, which sets no bounds for memory outside slabs. The check here is
 * tighter: a chunk never leaves its page.
 */
static __always_inline bool copy_span_nofault(struct kvc_iobuf to, u32 offset, struct kvc_span span)
{
	u32 left;

	if (WARN_ON_ONCE(offset_in_page(span.bytes) + span.len > PAGE_SIZE))
		return false;
	pagefault_disable();
	left = kvc_iobuf_write_bounded(to, offset, span.bytes, span.len);
	pagefault_enable();
	return !left;
}

static noinline bool copy_pieces_nofault(struct kvc_iobuf to, const struct kvc_entry *entry)
{
	struct kvc_value value;
	u32 offset = 0;

	kvc_entry_value(entry, &value);
	if (value.blob.nr_pages)
		return false;
	for (int i = 0; i < KVC_SPANS; offset += value.spans[i++].len)
		if (value.spans[i].len && !copy_span_nofault(to, offset, value.spans[i]))
			return false;
	return true;
}

static __always_inline bool copy_out_nofault(struct kvc_iobuf to, const struct kvc_entry *entry)
{
	if (unlikely(kvc_entry_extent(entry)))
		return copy_pieces_nofault(to, entry);
	return copy_span_nofault(to, 0, kvc_entry_head_span(entry));
}

/* Returns true for a hit or a miss, and false if the GET needs a transaction. */
static __always_inline bool read_entry(struct kvcache *cache, const struct kvc_key *key,
				       struct kvc_iobuf buf, struct kvc_now *now,
				       struct kvc_view *view, bool count_miss)
{
	struct kvc_shard *shard = kvc_keyspace_shard(&cache->keyspace, key->hash);
	struct kvc_entry *entry = kvc_shard_lookup(shard, key, &view->deadline_ms);

	if (!entry) {
		*view = KVC_ABSENT;
		if (count_miss) {
			kvc_stats_add(&cache->stats, keyspace_misses, 1);
			trace_kvcache_miss(cache->name, key->bytes, key->len);
		}
		return true;
	}
	view->version = kvc_entry_version(entry);
	view->value_len = kvc_entry_value_len(entry);
	if (kvc_is_due(view->deadline_ms, now) || view->value_len > buf.len ||
	    !copy_out_nofault(buf, entry))
		return false;
	kvc_policy_touch(kvc_policy(cache), entry, now);
	kvc_stats_add(&cache->stats, keyspace_hits, 1);
	trace_kvcache_hit(cache->name, key->bytes, key->len);
	return true;
}

static __always_inline int get_quickly(struct kvcache *cache, struct kvc_iobuf key,
				       struct kvc_iobuf buf, struct kvc_now *now,
				       struct kvc_view *view, bool count_miss)
{
	struct kvc_key_copy copy;
	int err = kvc_key_copy_init(&copy, cache, key);
	atomic_t *reader;

	if (err)
		return err;
	reader = kvc_read_lock();
	if (likely(read_entry(cache, &copy.key, buf, now, view, count_miss)))
		kvc_stats_add(&cache->stats, operations, 1);
	else
		err = -EAGAIN;
	kvc_read_unlock(reader);
	kvc_key_copy_free(&copy);
	return err;
}

/* Fails with EAGAIN, having counted nothing, if the GET needs a transaction. */
int kvc_get_quickly(struct kvcache *cache, struct kvc_iobuf key, struct kvc_iobuf buf,
		    struct kvc_now *now, struct kvc_view *view)
{
	return get_quickly(cache, key, buf, now, view, true);
}

static __always_inline long run_get(struct kvcache *cache, struct kvc_open_txn *open,
				    const struct kvc_op_type *type, struct kvc_iobuf key,
				    struct kvc_iobuf buf)
{
	struct kvc_op op = { .type = type, .key = key };
	struct kvc_output output = { .start = buf, .len = buf.len };
	struct kvc_request request = { .ops = &op, .count = 1, .output = &output };
	int ret = open ? kvc_open_run(open, &request, false) : kvc_request_run(cache, &request);

	if (ret < 0 && ret != -ENOBUFS)
		return ret;
	return ret < 0 || request.result.found ? output.used : -ENOENT;
}

/* As kvc_get(), in the transaction @open or, if that is NULL, in one of its own. */
noinline long kvc_get_slowly(struct kvcache *cache, struct kvc_open_txn *open, struct kvc_iobuf key,
			     struct kvc_iobuf buf)
{
	return run_get(cache, open, &kvc_op_types[KVCACHE_OP_GET], key, buf);
}

/* Returns the value's length, or fails with ENOENT. A value longer than @buf is not copied. */
long kvc_get(struct kvcache *cache, struct kvc_iobuf key, struct kvc_iobuf buf)
{
	struct kvc_now now = {};
	struct kvc_view view;
	int err = get_quickly(cache, key, buf, &now, &view, true);

	if (unlikely(err))
		return err == -EAGAIN ? kvc_get_slowly(cache, NULL, key, buf) : err;
	return view.version ? (long)view.value_len : -ENOENT;
}

static void report_hits(struct kvcache *cache, const struct kvc_key *key, u32 nr_hits,
			struct kvc_now *now)
{
	struct kvc_shard *shard = kvc_keyspace_shard(&cache->keyspace, key->hash);
	struct kvc_entry *entry;
	u64 deadline_ms;

	entry = kvc_shard_lookup(shard, key, &deadline_ms);
	if (entry)
		kvc_policy_touch_often(kvc_policy(cache), entry, nr_hits, now);
}

/*
 * As kvc_get(), for a process that may keep a copy, and has used its last one @nr_hits times.
 * Only the fast path allows a copy. Otherwise *@mark is zeroed.
 */
long kvc_get_copy(struct kvcache *cache, struct kvc_iobuf key, struct kvc_iobuf buf, u32 nr_hits,
		  struct kvc_mark *mark, u64 *deadline_ms)
{
	struct kvc_changes *changes = kvc_keyspace_changes(&cache->keyspace);
	struct kvc_key_copy copy;
	struct kvc_now now = {};
	struct kvc_view view;
	atomic_t *reader;
	bool done;
	int err = changes ? kvc_key_copy_init(&copy, cache, key) : -ENXIO;

	if (err)
		return err;
	*mark = kvc_changes_mark(changes, copy.key.hash);
	reader = kvc_read_lock();
	if (nr_hits)
		report_hits(cache, &copy.key, nr_hits, &now);
	done = read_entry(cache, &copy.key, buf, &now, &view, true);
	kvc_read_unlock(reader);
	kvc_key_copy_free(&copy);
	if (!done || !view.version)
		*mark = (struct kvc_mark){};
	if (!done)
		return kvc_get_slowly(cache, NULL, key, buf);
	kvc_stats_add(&cache->stats, operations, 1);
	*deadline_ms = view.deadline_ms;
	return view.version ? (long)view.value_len : -ENOENT;
}

static int op_get_if_present(struct kvc_step *step)
{
	return kvc_slot_exists(step->slot) ? kvc_op_get(step) : 0;
}

/* As kvc_get(), but an absent key does not count as a miss. */
long kvc_get_if_present(struct kvcache *cache, struct kvc_iobuf key, struct kvc_iobuf buf)
{
	static const struct kvc_op_type type = {
		.run = op_get_if_present, .access = KVC_READS, .fields = KVC_KEY,
	};
	struct kvc_now now = {};
	struct kvc_view view;
	int err = get_quickly(cache, key, buf, &now, &view, false);

	if (unlikely(err))
		return err == -EAGAIN ? run_get(cache, NULL, &type, key, buf) : err;
	return view.version ? (long)view.value_len : -ENOENT;
}
