// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fast path for writes, against a transaction. A request reports its result just before it
 * commits, which gives another writer the chance to get in between.
 */
#include "ops/get.h"
#include "ops/put.h"
#include "rig.h"

#define HOUR_MS (3600 * MSEC_PER_SEC)

struct race {
	struct kvc_request request;
	struct rig *rig;
	const struct kvc_op *rival;
	struct kvc_result result;	/* of the first operation, in the last attempt */
};

static void run(struct rig *rig, const struct kvc_op *op)
{
	struct kvc_output output = {};
	struct kvc_request request = { .ops = op, .count = 1, .output = &output };

	KUNIT_EXPECT_EQ(rig->test, kvc_request_run(rig->cache, &request), 0);
}

static int let_rival_in(struct kvc_request *request, u32 index, struct kvc_now *now)
{
	struct race *race = container_of(request, struct race, request);

	if (index)
		return 0;
	race->result = request->result;
	if (race->rival)
		run(race->rig, race->rival);
	race->rival = NULL;
	return 0;
}

/* Runs @ops[1] after @ops[0], with @ops[2] in its way, and puts all that came of it in words. */
static void play(struct rig *rig, const struct kvc_op *ops[3], bool alone, char *text, size_t size)
{
	const struct kvc_op flush = OP(FLUSH, .flags = KVCACHE_F_ASYNC);
	const struct kvc_op pair[] = { *ops[1], OP(COUNT) };
	struct kvc_output output = {};
	struct race race = {
		{ .ops = pair, .count = alone ? 1 : 2, .output = &output, .report = let_rival_in },
		rig, ops[2],
	};
	struct kvc_result *result = &race.result;
	struct kvc_view view = KVC_ABSENT;
	struct kvc_now now = {};
	char value[24] = "";

	run(rig, &flush);
	run(rig, ops[0]);
	KUNIT_EXPECT_EQ(rig->test, kvc_request_run(rig->cache, &race.request), 0);
	kvc_get_quickly(rig->cache, TEXT("k"), kvc_iobuf_kernel(value, 20), &now, &view);
	if (result->status)
		*result = (struct kvc_result){ .status = result->status };
	snprintf(text, size, "status %d, found %d, applied %d, %lld, %u B; '%s', TTL %d, its %d",
		 result->status, result->found, result->applied, result->number,
		 result->view.value_len, value, view.deadline_ms != KVC_NEVER,
		 view.version == result->view.version);
}

static void a_lone_write_does_what_a_transaction_does_whatever_gets_in_its_way(struct kunit *test)
{
	const struct kvc_op ops[] = {
		OP(SET, .key = TEXT("k"), .value = TEXT("7")),
		OP(SET, .key = TEXT("k"), .value = TEXT("-80"), .flags = KVCACHE_F_TTL,
		   .time_ms = HOUR_MS),
		OP(SET, .key = TEXT("k"), .value = TEXT("word")),
		OP(SET, .key = TEXT("k"), .value = TEXT("9223372036854775807")),
		OP(SET, .key = TEXT("k"), .flags = KVCACHE_F_EXPIRE_AT, .time_ms = 1),
		OP(SET, .key = TEXT("k"), .flags = KVCACHE_F_TTL, .time_ms = -1),
		OP(INCR, .key = TEXT("k"), .number = 3),
		OP(INCR, .key = TEXT("k"), .number = -9, .flags = KVCACHE_F_TTL,
		   .time_ms = HOUR_MS),
		OP(EXPIRE, .key = TEXT("k"), .flags = KVCACHE_F_PERSIST),
		OP(DEL, .key = TEXT("k")),
		OP(FLUSH, .flags = KVCACHE_F_ASYNC),
	};
	const size_t nr_ops = ARRAY_SIZE(ops);
	struct rig *rig = rig_create(test, "");
	char fast[112], slow[112];

	for (size_t i = 0; i < nr_ops * nr_ops * (nr_ops + 1); i++) {
		size_t rival = i / nr_ops / nr_ops;
		const struct kvc_op *three[] = {
			&ops[i % nr_ops], &ops[i / nr_ops % nr_ops],
			rival < nr_ops ? &ops[rival] : NULL,
		};
		struct kvc_request lone = { .ops = three[1], .count = 1 };

		if (!kvc_put_serves(&lone))
			continue;
		play(rig, three, true, fast, sizeof(fast));
		play(rig, three, false, slow, sizeof(slow));
		KUNIT_ASSERT_STREQ_MSG(test, fast, slow, "case %zu", i);
	}
	rig_audit(rig);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_lone_write_does_what_a_transaction_does_whatever_gets_in_its_way),
	{}
};

static struct kunit_suite put_suite = { .name = "kvcache-put", .test_cases = cases };

kunit_test_suite(put_suite);
