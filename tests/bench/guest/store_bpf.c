// SPDX-License-Identifier: GPL-2.0-only
/* A BPF LRU hash map, through bpf(). Its values have one size and no TTL. */
#include <unistd.h>

#include <bpf/bpf.h>

#include "store.h"

#define MAP_ENTRIES 65536

static int map;

static void map_open(uint64_t cap_bytes)
{
	(void)cap_bytes;
	map = bpf_map_create(BPF_MAP_TYPE_LRU_HASH, NULL, KEY_LEN, VALUE_LEN, MAP_ENTRIES, NULL);
	if (map < 0)
		err(1, "creating a BPF map");
}

static void map_close(void)
{
	close(map);
}

static ssize_t map_get(const struct key *key)
{
	return bpf_map_lookup_elem(map, key, value_sink) ? -1 : VALUE_LEN;
}

static bool map_set(const struct key *key, size_t len, int64_t ttl_ms)
{
	return len == VALUE_LEN && !ttl_ms && !bpf_map_update_elem(map, key, value_source, BPF_ANY);
}

const struct store bpf_store = {
	.name = "bpf",
	.open = map_open,
	.close = map_close,
	.get = map_get,
	.set = map_set,
};
