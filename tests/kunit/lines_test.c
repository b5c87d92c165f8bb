// SPDX-License-Identifier: GPL-2.0-only
/* What writers keep changing must not share a cache line with what every call only reads. */
#include "rig.h"

struct field {
	const char *name;
	size_t offset, size;
};

#define FIELD(path) { #path, offsetof(struct kvcache, path), sizeof_field(struct kvcache, path) }

static const struct field read_mostly[] = {
	FIELD(config), FIELD(stats.counters), FIELD(keyspace.secret), FIELD(keyspace.changes),
	FIELD(keyspace.events.watchers), FIELD(keyspace.policy.id), FIELD(keyspace.policy.scheme),
	FIELD(keyspace.shards[1].seq), FIELD(keyspace.shards[1].flushed_version),
	FIELD(keyspace.shards[1].index.table.directory), FIELD(budget.ceiling_bytes),
	FIELD(budget.live_batch), FIELD(store.lanes), FIELD(retire.lanes), FIELD(turn.until),
};

static const struct field often_written[] = {
	FIELD(keyspace.policy.subticks), FIELD(keyspace.earliest_ms), FIELD(keyspace.multi_lock),
	FIELD(keyspace.shards[0].ghosts), FIELD(keyspace.shards[1].lock),
	FIELD(keyspace.shards[1].versions), FIELD(keyspace.shards[1].nr_keys),
	FIELD(budget.live_bytes), FIELD(budget.lanes), FIELD(budget.used_bytes),
	FIELD(store.classes), FIELD(retire.staged_bytes), FIELD(gate),
};

static bool ends_before(const struct field *a, const struct field *b)
{
	return round_up(a->offset + a->size, SMP_CACHE_BYTES) <= b->offset;
}

static void writes_leave_the_lines_of_reads_alone(struct kunit *test)
{
	for (size_t r = 0; r < ARRAY_SIZE(read_mostly); r++) {
		for (size_t w = 0; w < ARRAY_SIZE(often_written); w++) {
			const struct field *a = &read_mostly[r], *b = &often_written[w];

			KUNIT_EXPECT_TRUE_MSG(test, ends_before(a, b) || ends_before(b, a),
					      "%s and %s", a->name, b->name);
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(writes_leave_the_lines_of_reads_alone),
	{}
};

static struct kunit_suite lines_suite = { .name = "kvcache-lines", .test_cases = cases };

kunit_test_suite(lines_suite);
