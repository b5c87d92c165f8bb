// SPDX-License-Identifier: GPL-2.0-only
/* How long the largest commits hold their locks, as the module's tracepoint tells. */
#include <string.h>
#include <unistd.h>

#include "experiments.h"
#include "store.h"

#define TRACING "/sys/kernel/tracing"
#define MOST KVCACHE_TXN_KEYS_MAX
#define CROWD 500000	/* keys with a deadline, so that the heaps of those are deep */
#define LONG_KEYS (KVCACHE_TXN_KEY_BYTES_MAX / KVCACHE_KEY_MAX)

struct commit {
	char family;
	size_t keys, key_len;
	size_t value_len;	/* 0 to delete the keys */
};

/* Of the tries at a commit since the trace was emptied. */
static int64_t longest_hold(void)
{
	const char *trace = read_file(TRACING "/trace");
	int64_t longest = 0;

	for (; (trace = strstr(trace, "locked_ns=")); trace++) {
		int64_t held = number_after(trace, "=");

		longest = held > longest ? held : longest;
	}
	require(longest);
	return longest;
}

static void measure(const char *name, struct commit commit)
{
	static struct kvcache_result results[MOST];
	static struct kvcache_op ops[MOST];
	char *keys = use_memory(commit.keys * commit.key_len);
	struct kvcache *txn;

	for (size_t i = 0; i < commit.keys; i++) {
		struct key key = key_of(commit.family, i);
		char *bytes = keys + i * commit.key_len;

		memcpy(bytes + commit.key_len - KEY_LEN, &key, KEY_LEN);
		ops[i] = (struct kvcache_op){ KVCACHE_OP_DEL, .key = kvcache_ptr(bytes),
					      .key_len = commit.key_len };
		if (!commit.value_len)
			continue;
		ops[i].opcode = KVCACHE_OP_SET;
		ops[i].flags = KVCACHE_F_TTL;
		ops[i].time_ms = HOUR_MS;
		ops[i].value = kvcache_ptr(value_source);
		ops[i].value_len = commit.value_len;
	}
	require(!kvcache_begin(cache, &txn, KVCACHE_TXN_LIMIT_MAX_MS));
	require((int)commit.keys ==
		kvcache_batch(txn, ops, results, commit.keys, 0, NULL, 0, NULL));
	require(!write_file(TRACING "/events/kvcache/kvcache_commit/enable", "1"));
	require(!kvcache_commit(txn));
	require(!write_file(TRACING "/events/kvcache/kvcache_commit/enable", "0"));
	figure((double)longest_hold(), "locked.%s", name);
	/* Opening this file to write it empties the trace. */
	require(!close(open(TRACING "/trace", O_WRONLY | O_TRUNC)));
	kvcache_close(txn);
	aftermath();
}

void run_commit(char **args)
{
	(void)args;
	store->open(ROOMY_CAP);
	measure("new", (struct commit){ 'n', MOST, KEY_LEN, VALUE_LEN });
	store_load('v', 0, MOST, 10000, HOUR_MS);
	measure("values", (struct commit){ 'v', MOST, KEY_LEN, 10000 });
	cache_flush(0);
	store_load('v', 0, 200, MIB, HOUR_MS);
	measure("huge", (struct commit){ 'v', 200, KEY_LEN, MIB });
	cache_flush(0);
	measure("long-keys", (struct commit){ 'l', LONG_KEYS, KVCACHE_KEY_MAX, VALUE_LEN });
	cache_flush(0);

	/* The keys that expire first lie at the top of the heaps, and have farthest to move. */
	store_load('k', 0, MOST, VALUE_LEN, HOUR_MS);
	store_load('d', 0, MOST, VALUE_LEN, HOUR_MS);
	store_load('o', 0, CROWD - 2 * MOST, VALUE_LEN, HOUR_MS);
	measure("oldest", (struct commit){ 'k', MOST, KEY_LEN, VALUE_LEN });
	measure("deleted", (struct commit){ 'd', MOST, KEY_LEN, 0 });
}
