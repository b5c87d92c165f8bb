/* SPDX-License-Identifier: GPL-2.0-only */
/* kvcache and its peers behind one interface. One store is open at a time. */
#ifndef BENCH_STORE_H
#define BENCH_STORE_H

#include <stdbool.h>
#include <sys/types.h>

#include <kvcache.h>

#include "measure.h"

#define KEY_LEN 16
#define VALUE_LEN 100		/* unless an experiment is about sizes */
#define VALUE_MAX MIB
#define BATCH 32
#define BATCH_BYTES (4 * MIB)	/* the most that one call may return */
#define ROOMY_CAP (768ULL * MIB)

struct key {
	char bytes[KEY_LEN];
};

struct found {
	uint64_t keys;
	uint64_t bytes;		/* of their values */
};

/*
 * Calls that take many keys take up to BATCH. A store leaves out what it cannot
 * do. Any error but a miss or a refused write ends the program.
 */
struct store {
	const char *name;
	void (*open)(uint64_t cap_bytes);
	void (*close)(void);
	/* Returns the value's length, or -1. */
	ssize_t (*get)(const struct key *key);
	bool (*set)(const struct key *key, size_t len, int64_t ttl_ms);
	void (*incr)(const struct key *key);
	struct found (*get_many)(const struct key *keys, size_t count);
	struct found (*get_pipelined)(const struct key *keys, size_t count);
	/* Returns how many were stored. */
	size_t (*set_many)(const struct key *keys, size_t count, size_t len, int64_t ttl_ms);
	/* Reads each key, stores it if it is missing, and returns the hits. */
	size_t (*fetch_many)(const struct key *keys, size_t count, size_t len);
	/* Counts dead keys too, until they are removed. */
	uint64_t (*count)(void);
	/* Sets the cap to @bytes more than the empty store takes. */
	void (*allow)(uint64_t bytes);
};

extern const struct store kvcache_store, gateway_store, redis_store, valkey_store,
	memcached_store, bpf_store, lmdb_store, floor_store;

/* The store under test, and its eviction policy. */
extern const struct store *store;
extern const char *store_policy;

/* VALUE_MAX bytes to write, and BATCH_BYTES to read into. */
extern char *value_source, *value_sink;

/* @spec is NAME or NAME:POLICY. */
void store_choose(const char *spec);

/* Keys of different @family never meet. */
struct key key_of(char family, uint64_t number);
/* Writes keys @first to @end - 1, and returns how many were refused. */
uint64_t store_fill(char family, uint64_t first, uint64_t end, size_t len, int64_t ttl_ms);
/* The same, but a refusal ends the program. */
void store_load(char family, uint64_t first, uint64_t end, size_t len, int64_t ttl_ms);
/* Reads every @step-th key below @end. */
struct found store_read(char family, uint64_t end, uint64_t step);

/* For experiments on kvcache alone, while it is open. */
extern struct kvcache *cache;
void cache_configure(const char *name, const char *value);
void cache_set_cap(uint64_t cap_bytes);
struct kvcache_stats cache_stats(void);
void cache_flush(unsigned int flags);

#endif
