// SPDX-License-Identifier: GPL-2.0-only
/* The default cache, through libkvcache. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "store.h"

struct kvcache *cache;

static ssize_t checked(ssize_t result)
{
	if (result < 0)
		die("kvcache: %s", kvcache_strerror((int)result));
	return result;
}

void cache_configure(const char *name, const char *value)
{
	const char *const settings[] = { name, value, NULL };
	struct kvcache_refusal refusal;
	int error = kvcache_config_set(cache, settings, &refusal);

	if (error)
		die("%s=%s: %s", name, value,
		    *refusal.cause ? refusal.cause : kvcache_strerror(error));
}

void cache_set_cap(uint64_t cap_bytes)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, cap_bytes);
	cache_configure("maxmemory", text);
}

struct kvcache_stats cache_stats(void)
{
	struct kvcache_stats stats;

	checked(kvcache_stats(cache, &stats));
	return stats;
}

void cache_flush(unsigned int flags)
{
	checked(kvcache_flush(cache, flags));
}

static void cache_open(uint64_t cap_bytes)
{
	int error = kvcache_open(&cache, NULL, O_RDWR);

	if (error)
		die(KVCACHE_DEVICE ": %s", kvcache_open_strerror(error));
	if (cache_stats().keys)
		die(KVCACHE_DEVICE " holds keys: run this in a guest, with \"make bench\"");
	cache_configure("maxmemory-policy", store_policy);
	cache_set_cap(cap_bytes);
}

static void cache_close(void)
{
	kvcache_close(cache);
	cache = NULL;
}

static ssize_t cache_get(const struct key *key)
{
	ssize_t len = kvcache_get(cache, key, KEY_LEN, value_sink, VALUE_MAX);

	return len == -ENOENT ? -1 : checked(len);
}

static bool stored(int status)
{
	return status != -ENOSPC && !checked(status);
}

static bool cache_set(const struct key *key, size_t len, int64_t ttl_ms)
{
	return stored(kvcache_set(cache, key, KEY_LEN, value_source, len, ttl_ms));
}

static void cache_incr(const struct key *key)
{
	checked(kvcache_incr(cache, key, KEY_LEN, 1, 0, NULL));
}

static const struct kvcache_result *run_batch(const struct kvcache_op *op, const struct key *keys,
					      size_t count)
{
	static struct kvcache_result results[BATCH];
	struct kvcache_op ops[BATCH];

	for (size_t i = 0; i < count; i++) {
		ops[i] = *op;
		ops[i].key = kvcache_ptr(&keys[i]);
	}
	if (checked(kvcache_batch(cache, ops, results, count, 0, value_sink, BATCH_BYTES,
				  NULL)) != (ssize_t)count)
		die("kvcache: a batch stopped short");
	return results;
}

static struct found cache_get_many(const struct key *keys, size_t count)
{
	const struct kvcache_op op = { .opcode = KVCACHE_OP_GET, .key_len = KEY_LEN };
	const struct kvcache_result *results = run_batch(&op, keys, count);
	struct found found = { 0 };

	for (size_t i = 0; i < count; i++) {
		checked(results[i].status);
		found.keys += !!(results[i].flags & KVCACHE_R_FOUND);
		found.bytes += results[i].data_len;
	}
	return found;
}

static size_t cache_set_many(const struct key *keys, size_t count, size_t len, int64_t ttl_ms)
{
	const struct kvcache_op op = {
		.opcode = KVCACHE_OP_SET,
		.flags = ttl_ms ? KVCACHE_F_TTL : 0,
		.key_len = KEY_LEN,
		.value = kvcache_ptr(value_source),
		.value_len = len,
		.time_ms = ttl_ms,
	};
	const struct kvcache_result *results = run_batch(&op, keys, count);
	size_t done = 0;

	for (size_t i = 0; i < count; i++)
		done += stored(results[i].status);
	return done;
}

static size_t cache_fetch_many(const struct key *keys, size_t count, size_t len)
{
	size_t hits = 0;

	for (size_t i = 0; i < count; i++) {
		if (cache_get(&keys[i]) >= 0)
			hits++;
		else
			cache_set(&keys[i], len, 0);
	}
	return hits;
}

static uint64_t cache_count(void)
{
	return cache_stats().keys;
}

static void cache_allow(uint64_t bytes)
{
	cache_set_cap(cache_stats().used_memory + bytes);
}

const struct store kvcache_store = {
	.name = "kvcache",
	.open = cache_open,
	.close = cache_close,
	.get = cache_get,
	.set = cache_set,
	.incr = cache_incr,
	.get_many = cache_get_many,
	.set_many = cache_set_many,
	.fetch_many = cache_fetch_many,
	.count = cache_count,
	.allow = cache_allow,
};
