// SPDX-License-Identifier: GPL-2.0-only
/* The table of operations, and requests that run without a device. */
#include "ops/get.h"
#include "ops/request.h"
#include "rig.h"

static int run(struct rig *rig, const struct kvc_op *ops, u32 count, char *text, u32 size)
{
	struct kvc_output output = { .start = kvc_iobuf_kernel(text, size), .len = size };
	struct kvc_request request = { .ops = ops, .count = count, .output = &output };

	return kvc_request_run(rig->cache, &request) ?: request.result.status;
}

/* Access checks go by the table, so a row that wrongly says "reads" would let a reader write. */
static void an_operation_changes_keys_only_if_its_row_says_that_it_writes(struct kunit *test)
{
	const struct kvc_op set = OP(SET, .key = TEXT("k"), .value = TEXT("1"));
	struct rig *rig = rig_create(test, "");
	char text[8];

	for (u32 opcode = 1; opcode < KVC_NR_OP_TYPES; opcode++) {
		struct kvc_output output = { kvc_iobuf_kernel(text, sizeof(text)), sizeof(text) };
		struct kvc_op op = OP(GET, .value = TEXT("2"), .operand = TEXT("other"));
		struct kvc_txn txn;
		struct kvc_result result = {};
		struct kvc_step step = { &txn, &op, .output = &output, .result = &result };

		KUNIT_ASSERT_EQ(test, run(rig, &set, 1, NULL, 0), 0);
		op.type = &kvc_op_types[opcode];
		op.flags = op.type->needs_one_of & KVCACHE_F_TTL;
		KUNIT_ASSERT_TRUE(test, op.type->run);
		kvc_txn_start(&txn, rig->cache, &rig->permit);
		step.slot = kvc_txn_slot(&txn, set.key);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, step.slot);
		op.type->run(&step);
		KUNIT_EXPECT_EQ_MSG(test, txn.changes, !!(op.type->access & KVC_WRITES),
				    "opcode %u", opcode);
		kvc_txn_finish(&txn);
	}
	rig_audit(rig);
}

static void each_operation_of_a_request_sees_those_before_it(struct kunit *test)
{
	const struct kvc_op ops[] = {
		OP(SET, .key = TEXT("a"), .value = TEXT("4")),
		OP(APPEND, .key = TEXT("a"), .value = TEXT("1")),
		OP(INCR, .key = TEXT("a"), .number = 1),
		OP(RENAME, .key = TEXT("a"), .operand = TEXT("b")),
		OP(SET, .key = TEXT("b"), .value = TEXT("new"), .operand = TEXT("42"),
		   .flags = KVCACHE_F_IF_EQUAL | KVCACHE_F_GET),
	};
	struct rig *rig = rig_create(test, "");
	char text[8] = "";

	KUNIT_EXPECT_EQ(test, run(rig, ops, ARRAY_SIZE(ops), text, sizeof(text)), 0);
	KUNIT_EXPECT_STREQ(test, text, "42");
	KUNIT_EXPECT_EQ(test, kvc_get(rig->cache, TEXT("a"), kvc_iobuf_kernel(text, 7)), -ENOENT);
	KUNIT_EXPECT_EQ(test, kvc_get(rig->cache, TEXT("b"), kvc_iobuf_kernel(text, 7)), 3);
	KUNIT_EXPECT_STREQ(test, text, "new");
	rig_audit(rig);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_operation_changes_keys_only_if_its_row_says_that_it_writes),
	KUNIT_CASE(each_operation_of_a_request_sees_those_before_it),
	{}
};

static struct kunit_suite ops_suite = { .name = "kvcache-ops", .test_cases = cases };

kunit_test_suite(ops_suite);
