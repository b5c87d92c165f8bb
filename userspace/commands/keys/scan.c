// SPDX-License-Identifier: GPL-2.0-only
/* SCAN and KEYS. */
#include <errno.h>
#include <stdlib.h>

#include "handlers.h"
#include "resp/number.h"

#define SCAN_DEFAULT_COUNT	10
/* How many keys one system call looks at, and the initial size of its buffer. */
#define STEP_KEYS		1024
#define STEP_BYTES		(128 << 10)
/* A key can take its length times the pattern's to match. Past this, a call looks at fewer. */
#define STEP_PATTERN_BYTES	32
/* SCAN stops short of COUNT, as Redis allows, once it has this many bytes of keys. */
#define SCAN_ENOUGH_BYTES	(16 << 20)

struct scan {
	uint64_t cursor;
	const struct slice *pattern;	/* NULL for every key */
	int64_t budget;			/* keys still to look at */
	bool other_type;		/* TYPE is not "string", so no key matches */
	struct buffer keys;		/* as kvcache_scan() writes them */
	size_t count;
};

static int scan_step(struct kvcache *cache, struct scan *scan)
{
	unsigned int count = STEP_KEYS;
	struct slice pattern = { 0 };
	size_t used = STEP_BYTES;
	int found;

	if (scan->pattern)
		pattern = scan->pattern->len ? *scan->pattern : slice_of("");
	if (pattern.len > STEP_PATTERN_BYTES)
		count = STEP_KEYS * STEP_PATTERN_BYTES / pattern.len;
	if (count > scan->budget)
		count = scan->budget;
	do {
		void *room = buffer_reserve(&scan->keys, used);

		if (!room)
			return -ENOMEM;
		found = kvcache_scan(cache, &scan->cursor, pattern.data, pattern.len, count, room,
				     scan->keys.size - scan->keys.len, &used);
	} while (found == -ENOBUFS);
	if (found < 0)
		return found;
	scan->budget -= count;
	if (!scan->other_type) {
		scan->keys.len += used;
		scan->count += found;
	}
	return 0;
}

static int check_deadline(const struct plan *plan)
{
	return plan->deadline_ms && clock_ms(CLOCK_MONOTONIC) >= plan->deadline_ms ? -ETIMEDOUT : 0;
}

/* Scans until the cursor ends, the budget is spent or the keys exceed @max_bytes. */
static bool collect_keys(struct call *call, struct scan *scan, size_t max_bytes)
{
	int err;

	if (scan->pattern && scan->pattern->len > KVCACHE_PATTERN_MAX)
		return call_fail(call, "ERR pattern is longer than %d bytes", KVCACHE_PATTERN_MAX);
	if (scan->pattern && slice_is(*scan->pattern, "*"))
		scan->pattern = NULL;
	do
		err = check_deadline(call->plan) ?: scan_step(call->cache, scan);
	while (!err && scan->cursor && scan->budget && scan->keys.len <= max_bytes);
	return !err || call_fail_errno(call, err);
}

static struct slice next_key(const void **position)
{
	struct slice key;

	key.data = kvcache_scan_key(position, &key.len);
	return key;
}

static bool parse_scan(struct call *call, struct scan *scan)
{
	if (!slice_to_uint(call->argv[1], &scan->cursor))
		return call_fail(call, "ERR invalid cursor");
	for (size_t i = 2; i < call->argc; i += 2) {
		struct slice option = call->argv[i];

		if (i + 1 == call->argc)
			return call_fail_syntax(call);
		if (slice_is(option, "match"))
			scan->pattern = &call->argv[i + 1];
		else if (slice_is(option, "type"))
			scan->other_type = !slice_is(call->argv[i + 1], "string");
		else if (!slice_is(option, "count") || !call_int(call, i + 1, &scan->budget) ||
			 scan->budget < 1)
			return call_fail_syntax(call);
	}
	return true;
}

void run_scan(struct call *call)
{
	struct scan scan = { .budget = SCAN_DEFAULT_COUNT };

	if (parse_scan(call, &scan) && collect_keys(call, &scan, SCAN_ENOUGH_BYTES)) {
		const void *position = scan.keys.data;

		reply_array(call->reply, 2);
		reply_decimal(call->reply, scan.cursor);
		reply_array(call->reply, scan.count);
		for (size_t i = 0; i < scan.count; i++)
			reply_bulk(call->reply, next_key(&position));
	}
	buffer_release(&scan.keys);
}

/* A scan may return a key twice while the index shrinks. KEYS must not, so this removes repeats. */
static void reply_distinct(struct call *call, const struct scan *scan)
{
	struct slice *keys = calloc(scan->count + 1, sizeof(*keys));
	const void *position = scan->keys.data;
	size_t count = 0;

	if (!keys) {
		call_fail_errno(call, -ENOMEM);
		return;
	}
	for (size_t i = 0; i < scan->count; i++)
		keys[i] = next_key(&position);
	qsort(keys, scan->count, sizeof(*keys), slice_compare);
	for (size_t i = 0; i < scan->count; i++)
		if (!count || !slice_equal(keys[i], keys[count - 1]))
			keys[count++] = keys[i];
	reply_array(call->reply, count);
	for (size_t i = 0; i < count; i++)
		reply_bulk(call->reply, keys[i]);
	free(keys);
}

void run_keys(struct call *call)
{
	struct scan scan = { .pattern = &call->argv[1], .budget = INT64_MAX };

	if (collect_keys(call, &scan, call->plan->values_max_bytes)) {
		if (scan.cursor)
			call_fail(call, "ERR the reply would be too large: use SCAN");
		else
			reply_distinct(call, &scan);
	}
	buffer_release(&scan.keys);
}
