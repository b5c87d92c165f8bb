// SPDX-License-Identifier: GPL-2.0-only
/* Recounts a quiet cache from its entries and pages, and compares that with its own accounts. */
#include "rig.h"

struct tally {
	u64 keys, stale, expires, volatile_bytes, bytes;
	u64 misplaced;
};

static void count_entry(struct kvc_shard *shard, u32 bucket, struct kvc_entry *entry,
			struct tally *tally)
{
	u64 hash = kvc_entry_hash(entry, &shard->keyspace->secret);

	tally->misplaced += kvc_hash_shard(hash) != shard->id ||
			    kvc_index_bucket(&shard->index, hash) != bucket;
	tally->bytes += kvc_entry_cost(entry);
	if (kvc_shard_is_stale(shard, entry)) {
		tally->stale++;
		return;
	}
	tally->keys++;
	if (kvc_entry_deadline(entry) == KVC_NEVER)
		return;
	tally->expires++;
	tally->volatile_bytes += kvc_entry_cost(entry);
	tally->misplaced += kvc_entry_expiry(entry)->heap_index >= shard->deadlines.len ||
		kvc_deadlines_at(&shard->deadlines, kvc_entry_expiry(entry)->heap_index) != entry;
}

static void count_shard(struct kvc_shard *shard, struct tally *tally)
{
	struct kvc_deadlines *heap = &shard->deadlines;

	for (u32 bucket = 0; bucket < shard->index.nr_buckets; bucket++)
		kvc_shard_for_each(entry, shard, kvc_index_head(&shard->index, bucket))
			count_entry(shard, bucket, entry, tally);
	for (u32 i = 1; i < heap->len; i++) {
		struct kvc_entry *parent = kvc_deadlines_at(heap, i / KVC_HEAP_CHILDREN);

		tally->misplaced += kvc_entry_deadline(kvc_deadlines_at(heap, i)) <
				    kvc_entry_deadline(parent);
	}
	tally->misplaced += shard->keyspace->earliest_ms[shard->id] != kvc_deadlines_earliest(heap);
}

static u64 table_bytes(struct kvc_table *table)
{
	struct kvc_directory *directory = kvc_table_deref(table, table->directory);

	return (table->capacity - KVC_INLINE_CELLS) * sizeof(union kvc_cell) +
	       (directory ? directory->bytes : 0);
}

/* Returns the shard's live bytes. */
static u64 audit_shard(struct kunit *test, struct kvc_shard *shard)
{
	struct tally tally = {};

	kvc_shard_lock(shard);
	count_shard(shard, &tally);
	tally.bytes += table_bytes(&shard->index.table) + table_bytes(&shard->deadlines.table) +
		       table_bytes(&shard->ghosts.table);
	kvc_shard_unlock(shard);

	KUNIT_EXPECT_EQ(test, tally.misplaced, 0);
	KUNIT_EXPECT_EQ(test, tally.keys, shard->nr_keys);
	KUNIT_EXPECT_EQ(test, tally.stale, shard->nr_stale);
	KUNIT_EXPECT_EQ(test, tally.stale != 0,
			test_bit(shard->id, &shard->keyspace->stale_shards));
	KUNIT_EXPECT_EQ(test, tally.expires, shard->deadlines.len);
	KUNIT_EXPECT_EQ(test, tally.volatile_bytes, shard->volatile_bytes);
	KUNIT_EXPECT_LE(test, shard->index.nr_buckets, 2 * (tally.keys + tally.stale) + 1);
	return tally.bytes;
}

static u64 free_bytes(struct kvc_store *store)
{
	u64 bytes = 0;

	for (unsigned int class = 0; class < KVC_CLASSES; class++)
		bytes += store->classes[class].nr_free * kvc_chunk_cost(kvc_class_size(class));
	return bytes;
}

void rig_audit(struct rig *rig)
{
	struct kvcache *cache = rig->cache;
	s64 live_bytes = cache->budget.fixed_bytes;
	s64 used_bytes, unexplained_bytes;

	disable_delayed_work_sync(&cache->cleanup.work);
	kvc_retire_free_all(&cache->retire, NULL);
	kvc_for_each_shard(shard, &cache->keyspace)
		live_bytes += audit_shard(rig->test, shard);
	KUNIT_EXPECT_EQ(rig->test, live_bytes, kvc_budget_live(&cache->budget));
	KUNIT_EXPECT_EQ(rig->test, kvc_retire_pending(&cache->retire), 0);
	KUNIT_EXPECT_EQ(rig->test, cache->gate.building_bytes | cache->gate.overdue_bytes, 0);

	/* A chunk's cost is rounded down, by less than a byte in 24. */
	used_bytes = kvc_budget_used(&cache->budget);
	unexplained_bytes = used_bytes - live_bytes - free_bytes(&cache->store);
	KUNIT_EXPECT_GE(rig->test, unexplained_bytes, 0);
	KUNIT_EXPECT_LE(rig->test, unexplained_bytes,
			(used_bytes - cache->budget.fixed_bytes) / 24);
	enable_delayed_work(&cache->cleanup.work);
	kvc_retire_queue_cleanup(&cache->retire);
}
