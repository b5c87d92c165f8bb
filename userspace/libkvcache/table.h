/* SPDX-License-Identifier: MIT */
/*
 * The table in which a handle keeps its copies of values. copies.c decides when one is good.
 *
 * All that changes is in one private mapping, in which all zeroes mean an empty, unlocked table:
 *
 *   struct table_state | buckets | records
 *
 * The kernel zeroes the mapping for a child of fork(). So the child does not find the lock held
 * by a thread that it lacks, report its parent's hits again, or use a deadline that was meant for
 * another time namespace.
 *
 * The table's lock protects all of the mapping. Nobody waits for it: see table_try_lock().
 */
#ifndef LIBKVCACHE_TABLE_H
#define LIBKVCACHE_TABLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)	/* 2^64 over the golden ratio */
#define WORD_BYTES sizeof(uint64_t)

#define likely(condition) __builtin_expect(!!(condition), 1)

/* A key with its value. The fields from @deadline_ns to @epoch are KVCACHE_IOC_GET_COPY's. */
struct record {
	int64_t deadline_ns;
	uint32_t index;
	uint32_t counter;
	uint32_t epoch;
	uint32_t next;		/* the offset in the mapping of the bucket's next record, or 0 */
	uint32_t hash;
	uint16_t key_len;
	uint16_t value_len;
	uint16_t hits;		/* that the eviction policy has not heard of */
	bool used;		/* since the hand last passed: see table.c */
	bool removed;
	unsigned char bytes[];	/* the key, and then the value */
};

/* Besides its records, a bucket remembers one key that has none, by the low half of its hash. */
struct bucket {
	uint32_t first;		/* as a record's @next */
	uint16_t seen;
	uint16_t seen_hits;	/* of that key's last record, if the hand has evicted it */
};

struct table_state {
	atomic_bool locked;
	uint32_t hits;		/* that the cache's statistics have not heard of */
	uint32_t random;
	/* The ring of records, as offsets from the first: see table.c. */
	uint32_t gap;
	uint32_t hand;
	uint32_t end;
	struct bucket buckets[];
};

/* What never changes, and so must survive a fork(). */
struct table {
	struct table_state *state;
	uint32_t map_bytes;
	uint32_t nr_buckets;
};

int kvcache_table_map(struct table *table, size_t bytes);
void kvcache_table_unmap(struct table *table);
struct record *kvcache_table_add(struct table *table, uint32_t hash, const void *key,
				 size_t key_len, size_t value_len);
void kvcache_table_remove(struct table *table, struct record *record);

/* A caller that fails asks the kernel instead. So a thread that is preempted holds up nobody. */
static inline bool table_try_lock(struct table *table)
{
	return !atomic_exchange_explicit(&table->state->locked, true, memory_order_acquire);
}

static inline void table_unlock(struct table *table)
{
	atomic_store_explicit(&table->state->locked, false, memory_order_release);
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * HASH_FACTOR;
	return hash ^ hash >> 32;
}

static inline uint64_t word_at(const unsigned char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* A key's last eight bytes, or all those of a shorter one. */
static inline uint64_t last_word(const unsigned char *key, size_t len)
{
	uint32_t first, last;

	if (len >= WORD_BYTES)
		return word_at(key + len - WORD_BYTES);
	if (len < sizeof(last))
		return len ? key[0] | key[len / 2] << 8 | key[len - 1] << 16 : 0;
	memcpy(&first, key, sizeof(first));
	memcpy(&last, key + len - sizeof(last), sizeof(last));
	return (uint64_t)last << 32 | first;
}

/*
 * Quick rather than strong, and seeded only by the mapping's address. Keys that are chosen to
 * collide slow no lookup, because a bucket holds only a few records.
 */
__attribute__((always_inline))
static inline uint32_t table_hash(const struct table *table, const unsigned char *key, size_t len)
{
	uint64_t hash = ((uintptr_t)table->state + len) * HASH_FACTOR;

	if (len > WORD_BYTES)
		hash = hash_mix(hash, word_at(key));
	for (size_t end = 2 * WORD_BYTES; end < len; end += WORD_BYTES)
		hash = hash_mix(hash, word_at(key + end - WORD_BYTES));
	return (uint32_t)(hash_mix(hash, last_word(key, len)) * HASH_FACTOR >> 32);
}

/* A call of memcmp() would add a fifth to the cost of a hit. */
static inline bool keys_equal(const unsigned char *a, const unsigned char *b, size_t len)
{
	if (len > WORD_BYTES && word_at(a) != word_at(b))
		return false;
	for (size_t end = 2 * WORD_BYTES; end < len; end += WORD_BYTES)
		if (word_at(a + end - WORD_BYTES) != word_at(b + end - WORD_BYTES))
			return false;
	return last_word(a, len) == last_word(b, len);
}

static inline struct bucket *table_bucket(const struct table *table, uint32_t hash)
{
	return &table->state->buckets[(uint64_t)hash * table->nr_buckets >> 32];
}

static inline struct record *table_record(const struct table *table, uint32_t offset)
{
	return (struct record *)((char *)table->state + offset);
}

__attribute__((always_inline))
static inline struct record *table_find(const struct table *table, uint32_t hash,
					const void *key, size_t key_len)
{
	struct record *record;

	for (uint32_t at = table_bucket(table, hash)->first; at; at = record->next) {
		record = table_record(table, at);
		if (record->hash == hash && record->key_len == key_len &&
		    keys_equal(record->bytes, key, key_len))
			return record;
	}
	return NULL;
}

/*
 * Notes a request for a key that has no record. Returns -1 if the key is new, and otherwise the
 * hits of its last record that are still to be reported.
 *
 * A new key displaces the one that its bucket remembers only half the time. Otherwise two keys
 * that are read in turn would keep each other out for ever.
 */
static inline int table_see(struct table *table, uint32_t hash)
{
	struct bucket *bucket = table_bucket(table, hash);
	struct table_state *state = table->state;

	if (bucket->seen == (uint16_t)hash) {
		int hits = bucket->seen_hits;

		bucket->seen = 0;
		bucket->seen_hits = 0;
		return hits;
	}
	state->random = state->random * 1664525 + 1013904223;
	if (!bucket->seen || state->random >> 31) {
		bucket->seen = (uint16_t)hash;
		bucket->seen_hits = 0;
	}
	return -1;
}

#endif /* LIBKVCACHE_TABLE_H */
