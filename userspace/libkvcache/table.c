// SPDX-License-Identifier: MIT
/*
 * Making room in the table of copies.
 *
 * Records vary in size, and lie end to end in a ring that has one gap:
 *
 *   | newer records |     free     | older records | free |
 *   0              gap            hand            end
 *
 * A new record goes at the start of the gap. To widen the gap, the hand moves over the oldest
 * record, as in the CLOCK algorithm. If that was used since the hand last came by, it slides to
 * the other side of the gap and stays. If not, it is evicted. So a record of any size displaces
 * only records that have lain unused for a whole turn, and the free room is never in pieces.
 */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "table.h"

/* Offsets have 32 bits. */
#define TABLE_BYTES_MAX		(1U << 30)
#define BYTES_PER_BUCKET	128
#define BUCKET_RECORDS_MAX	8
/* A new record is turned away once it has made this many slide, which bounds the work of a GET. */
#define SLIDES_MAX		8

int kvcache_table_map(struct table *table, size_t bytes)
{
	void *state;

	if (bytes > TABLE_BYTES_MAX)
		bytes = TABLE_BYTES_MAX;
	bytes -= bytes % (size_t)getpagesize();
	state = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (state == MAP_FAILED)
		return -errno;
	if (madvise(state, bytes, MADV_WIPEONFORK)) {
		int err = -errno;

		munmap(state, bytes);
		return err;
	}
	*table = (struct table){
		.state = state,
		.map_bytes = (uint32_t)bytes,
		.nr_buckets = (uint32_t)(bytes / BYTES_PER_BUCKET),
	};
	return 0;
}

void kvcache_table_unmap(struct table *table)
{
	munmap(table->state, table->map_bytes);
}

/* The offset in the mapping at which the ring starts. */
static uint32_t ring_start(const struct table *table)
{
	return sizeof(struct table_state) + table->nr_buckets * sizeof(struct bucket);
}

static uint32_t record_bytes(size_t key_len, size_t value_len)
{
	size_t bytes = offsetof(struct record, bytes) + key_len + value_len;
	size_t mask = __alignof__(struct record) - 1;

	return (uint32_t)((bytes + mask) & ~mask);
}

static uint32_t *link_to(struct table *table, const struct record *record)
{
	uint32_t *link = &table_bucket(table, record->hash)->first;

	while (table_record(table, *link) != record)
		link = &table_record(table, *link)->next;
	return link;
}

/* The record's room is free once the hand has passed it. */
void kvcache_table_remove(struct table *table, struct record *record)
{
	*link_to(table, record) = record->next;
	record->removed = true;
}

/* Leaves the record's hits in its bucket, to be reported if the key comes back soon. */
static void evict(struct table *table, struct record *record)
{
	struct bucket *bucket = table_bucket(table, record->hash);

	if (record->hits) {
		bucket->seen = (uint16_t)record->hash;
		bucket->seen_hits = record->hits;
	}
	kvcache_table_remove(table, record);
}

/* Takes @bytes from the start of the gap, and returns their offset in the mapping. */
static uint32_t take_from_gap(struct table *table, uint32_t bytes)
{
	uint32_t offset = ring_start(table) + table->state->gap;

	table->state->gap += bytes;
	return offset;
}

/* Moves the hand over one record. Returns whether that record stays. */
static bool advance_hand(struct table *table)
{
	struct record *record = table_record(table, ring_start(table) + table->state->hand);
	uint32_t bytes = record_bytes(record->key_len, record->value_len);
	uint32_t offset;

	table->state->hand += bytes;
	if (record->removed)
		return false;
	if (!record->used) {
		evict(table, record);
		return false;
	}
	record->used = false;
	offset = take_from_gap(table, bytes);
	*link_to(table, record) = offset;
	memmove(table_record(table, offset), record, bytes);
	return true;
}

static bool widen_gap(struct table *table, uint32_t bytes)
{
	struct table_state *state = table->state;

	for (int slides = 0; slides < SLIDES_MAX;) {
		if (state->hand < state->end) {
			if (state->hand - state->gap >= bytes)
				return true;
			slides += advance_hand(table);
			continue;
		}
		/* No older record is left, so the gap reaches to the end of the mapping. */
		if (table->map_bytes - ring_start(table) - state->gap >= bytes)
			return true;
		state->end = state->gap;
		state->gap = 0;
		state->hand = 0;
	}
	return false;
}

/* Makes sure that the bucket can take another record, by evicting its oldest if need be. */
static void trim_bucket(struct table *table, const struct bucket *bucket)
{
	uint32_t at = bucket->first;

	for (int i = 1; at && i < BUCKET_RECORDS_MAX; i++)
		at = table_record(table, at)->next;
	if (at)
		evict(table, table_record(table, at));
}

/*
 * Adds a record for a key that has none, or returns NULL if the records in its way are all in
 * use. The caller fills in the value, and what it is checked against. Other records may move.
 */
struct record *kvcache_table_add(struct table *table, uint32_t hash, const void *key,
				 size_t key_len, size_t value_len)
{
	struct bucket *bucket = table_bucket(table, hash);
	uint32_t bytes = record_bytes(key_len, value_len);
	struct record *record;
	uint32_t offset;

	if (!widen_gap(table, bytes))
		return NULL;
	trim_bucket(table, bucket);
	offset = take_from_gap(table, bytes);
	record = table_record(table, offset);
	*record = (struct record){
		.next = bucket->first,
		.hash = hash,
		.key_len = (uint16_t)key_len,
		.value_len = (uint16_t)value_len,
	};
	memcpy(record->bytes, key, key_len);
	bucket->first = offset;
	return record;
}
