// SPDX-License-Identifier: GPL-2.0-only
#include "ops/get.h"
#include "ops/open.h"

/* The rest of kvc_get_value(), for any other entry. Returns whether it copied the value. */
bool kvc_get_parts(struct kvc_iobuf to, const struct kvc_entry *entry)
{
	u32 len = kvc_entry_value_len(entry);
	struct kvc_value value;

	if (kvc_entry_type(entry) || len > to.len || !kvc_value_is_short(len))
		return false;
	kvc_entry_value(entry, &value);
	return kvc_value_copy_out(&value, 0, kvc_iobuf_slice(to, 0, len)) == len;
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
	if (request.result.status)
		return request.result.status;
	return ret < 0 || request.result.found ? output.used : -ENOENT;
}

/* As kvc_get(), in the transaction @open or, if that is NULL, in one of its own. */
noinline long kvc_get_slowly(struct kvcache *cache, struct kvc_open_txn *open, struct kvc_iobuf key,
			     struct kvc_iobuf buf)
{
	return run_get(cache, open, &kvc_op_types[KVCACHE_OP_GET], key, buf);
}

static int get_any(struct kvcache *cache, struct kvc_iobuf key, struct kvc_iobuf buf,
		   struct kvc_now *now, struct kvc_view *view, bool count_miss)
{
	struct kvc_key_copy copy;
	struct kvc_now own = {};
	int ret = kvc_key_copy_init(&copy, cache, key);

	if (ret)
		return ret;
	ret = kvc_get_key(cache, &copy.key, buf, now ?: &own, view);
	if (ret == -ENOENT && count_miss)
		kvc_get_count_miss(cache, &copy.key);
	kvc_key_copy_free(&copy);
	return ret;
}

/* The rest of kvc_get_quickly(). @now may be NULL. */
int kvc_get_long(struct kvcache *cache, struct kvc_iobuf key, struct kvc_iobuf buf,
		 struct kvc_now *now, struct kvc_view *view)
{
	return get_any(cache, key, buf, now, view, true);
}

/* Only LFU cares how many hits a copy has served. For the others, the GET that follows will do. */
static void report_hits(struct kvcache *cache, const struct kvc_key *key, u32 nr_hits,
			struct kvc_now *now)
{
	struct kvc_policy *policy = kvc_policy(cache);
	struct kvc_entry *entry;
	atomic_t *reader;
	u64 deadline_ms;

	if (!nr_hits || kvc_policy_scheme(policy) != KVC_SCHEME_LFU)
		return;
	reader = kvc_read_lock();
	entry = kvc_shard_lookup(kvc_keyspace_shard(&cache->keyspace, key->hash), key,
				 &deadline_ms);
	if (entry)
		kvc_entry_set_access(entry, kvc_lfu_accessed(policy, kvc_entry_access(entry),
							     nr_hits, kvc_now_local_ns(now),
							     kvc_now_random(now)));
	kvc_read_unlock(reader);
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
	int ret = changes ? kvc_key_copy_init(&copy, cache, key) : -ENXIO;

	if (ret)
		return ret;
	report_hits(cache, &copy.key, nr_hits, &now);
	*mark = kvc_changes_mark(changes, copy.key.hash);
	ret = kvc_get_key(cache, &copy.key, buf, &now, &view);
	if (ret == -ENOENT)
		kvc_get_count_miss(cache, &copy.key);
	kvc_key_copy_free(&copy);
	if (ret < 0)
		*mark = (struct kvc_mark){};
	else
		*deadline_ms = view.deadline_ms;
	return ret == -EAGAIN ? kvc_get_slowly(cache, NULL, key, buf) : ret;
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
	int ret = get_any(cache, key, buf, NULL, NULL, false);

	if (ret == -ENOENT)
		kvc_stats_add(&cache->stats, operations, 1);
	return ret == -EAGAIN ? run_get(cache, NULL, &type, key, buf) : ret;
}
