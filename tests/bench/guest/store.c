// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "store.h"

const struct store *store;
const char *store_policy = "allkeys-lru";
char *value_source, *value_sink;

void store_choose(const char *spec)
{
	static const struct store *const stores[] = {
		&kvcache_store, &gateway_store, &redis_store, &valkey_store,
		&memcached_store, &bpf_store, &lmdb_store, &floor_store,
	};
	size_t len = strcspn(spec, ":");

	for (size_t i = 0; i < ARRAY_SIZE(stores); i++)
		if (strlen(stores[i]->name) == len && !strncmp(stores[i]->name, spec, len))
			store = stores[i];
	if (!store)
		die("no store is named %s", spec);
	if (spec[len])
		store_policy = spec + len + 1;

	value_source = use_memory(VALUE_MAX);
	value_sink = use_memory(BATCH_BYTES);
	for (size_t i = 0; i < VALUE_MAX; i++)
		value_source[i] = (char)('a' + i % 16);
}

struct key key_of(char family, uint64_t number)
{
	struct key key = { "key:?:0000000000" };

	key.bytes[4] = family;
	for (char *digit = key.bytes + KEY_LEN; number; number /= 10)
		*--digit = (char)('0' + number % 10);
	return key;
}

uint64_t store_fill(char family, uint64_t first, uint64_t end, size_t len, int64_t ttl_ms)
{
	uint64_t refused = 0;

	while (first < end) {
		struct key keys[BATCH];
		size_t count = 0;

		while (count < BATCH && first < end)
			keys[count++] = key_of(family, first++);
		if (store->set_many) {
			refused += count - store->set_many(keys, count, len, ttl_ms);
			continue;
		}
		for (size_t i = 0; i < count; i++)
			refused += !store->set(&keys[i], len, ttl_ms);
	}
	return refused;
}

void store_load(char family, uint64_t first, uint64_t end, size_t len, int64_t ttl_ms)
{
	uint64_t refused = store_fill(family, first, end, len, ttl_ms);

	if (refused)
		die("%s refused %" PRIu64 " writes", store->name, refused);
}

struct found store_read(char family, uint64_t end, uint64_t step)
{
	struct found total = { 0 };

	for (uint64_t next = 0; next < end;) {
		struct key keys[BATCH];
		struct found found;
		size_t count = 0;

		for (; count < BATCH && next < end; next += step)
			keys[count++] = key_of(family, next);
		found = store->get_many(keys, count);
		total.keys += found.keys;
		total.bytes += found.bytes;
	}
	return total;
}
