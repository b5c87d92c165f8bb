// SPDX-License-Identifier: GPL-2.0-only
/* Which opcodes, flags and fields an operation may carry. */
#include "lib/contract.h"
#include "lib/harness.h"

/* CHECK is for atomic batches only, where a malformed operation fails the call. */
static long outcome(int fd, struct kvcache_op op, unsigned int batch_flags)
{
	struct kvcache_result result;
	long done;

	if (op.opcode == KVCACHE_OP_CHECK)
		batch_flags = ATOMIC;
	done = run_batch(fd, &op, &result, 1, batch_flags);
	if (done < 0) {
		require(batch_flags == ATOMIC);
		return done;
	}
	require(done == 1 && !(batch_flags == ATOMIC && result.status == -EINVAL));
	if (result.status)
		require(is_filled_with(&result.flags, sizeof(result) - sizeof(result.status), 0));
	return result.status;
}

static void check_flags(int fd, unsigned int opcode, unsigned int flags)
{
	bool valid = flags_are_valid(opcode, flags);

	for (unsigned int kind = 0; kind <= ATOMIC; kind++) {
		long status;

		/* An earlier SET may have left a value of another type. */
		if (valid)
			RUN(fd, SET, KEY("k"), VALUE("7"), .flags = flags & KVCACHE_TYPE_MASK);
		status = outcome(fd, sample_op(opcode, flags), kind);
		if (valid ? status && status != -EOPNOTSUPP : status != -EINVAL)
			die("%s with flags %#x gave %ld", contracts[opcode].name, flags, status);
	}
}

TEST(unknown_opcodes_are_refused)
{
	static const uint32_t opcodes[] = { 0, LAST_OPCODE + 1, 256 + KVCACHE_OP_GET, UINT32_MAX };
	int fd = fresh_cache("");

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct kvcache_op op = { .opcode = opcodes[i], KEY("k") };

		EXPECT_EQ(-EINVAL, outcome(fd, op, 0));
		EXPECT_EQ(-EINVAL, outcome(fd, op, ATOMIC));
	}
	EXPECT_EQ(-EINVAL, RUN(fd, CHECK, KEY("k")).status);
}

TEST(each_opcode_takes_only_its_own_flags)
{
	int fd = fresh_cache("");

	for (unsigned int opcode = FIRST_OPCODE; opcode <= LAST_OPCODE; opcode++)
		for (int bit = 0; bit < 32; bit++)
			check_flags(fd, opcode,
				    1U << bit | (opcode == KVCACHE_OP_EXPIRE ? F(TTL) : 0));
}

TEST(flags_in_conflict_are_refused)
{
	int fd = fresh_cache("");

	for (unsigned int opcode = FIRST_OPCODE; opcode <= LAST_OPCODE; opcode++) {
		unsigned int all = contracts[opcode].flags, subset = 0;

		do {
			check_flags(fd, opcode, subset);
			subset = (subset - all) & all;
		} while (subset);
	}
}

TEST(unused_fields_must_be_zero)
{
	static const struct {
		unsigned int used_as;
		size_t offset;
	} fields[] = {
		{ USES_KEY, offsetof(struct kvcache_op, key) },
		{ USES_KEY, offsetof(struct kvcache_op, key_len) },
		{ USES_VALUE, offsetof(struct kvcache_op, value) },
		{ USES_VALUE, offsetof(struct kvcache_op, value_len) },
		{ USES_OPERAND, offsetof(struct kvcache_op, operand) },
		{ USES_OPERAND, offsetof(struct kvcache_op, operand_len) },
		{ USES_TIME, offsetof(struct kvcache_op, time_ms) },
		{ USES_NUMBER, offsetof(struct kvcache_op, number) },
		{ USES_END, offsetof(struct kvcache_op, end) },
		{ USES_VERSION, offsetof(struct kvcache_op, version) },
		{ 0, offsetof(struct kvcache_op, reserved) },
	};
	int fd = fresh_cache("");

	put(fd, "k", "1");
	for (unsigned int opcode = FIRST_OPCODE; opcode <= LAST_OPCODE; opcode++) {
		unsigned int flags = opcode == KVCACHE_OP_EXPIRE ? F(PERSIST) : 0;

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
			struct kvcache_op op = sample_op(opcode, flags);

			if (fields_used(opcode, flags) & fields[i].used_as)
				continue;
			((char *)&op)[fields[i].offset + 3] = 1;
			EXPECT_EQ(-EINVAL, outcome(fd, op, i % 2 * ATOMIC))
				TH_LOG("%s, offset %zu", contracts[opcode].name, fields[i].offset);
		}
	}
	EXPECT_STREQ("1", value_of(fd, "k"));
}

TEST(bad_pointers_in_an_operation_are_faults)
{
	static const uint64_t pointers[] = { 0, 0xffffffff81000000, 0xdead000000000000, -1 };
	int fd = fresh_cache("");

	put(fd, "k", "1");
	for (unsigned int i = 0; i < 2 * ARRAY_SIZE(pointers); i++) {
		unsigned int kind = i % 2 * ATOMIC;
		uint64_t bad = pointers[i / 2];

		EXPECT_EQ(-EFAULT, outcome(fd, OP(DEL, .key = bad, .key_len = 1), kind));
		EXPECT_EQ(-EFAULT,
			  outcome(fd, OP(SET, KEY("k"), .value = bad, .value_len = 1), kind));
		EXPECT_EQ(-EFAULT,
			  outcome(fd, OP(APPEND, KEY("k"), .value = bad, .value_len = 1), kind));
		EXPECT_EQ(-EFAULT, outcome(fd, OP(RENAME, KEY("k"),
						  .operand = bad, .operand_len = 1), kind));
		EXPECT_EQ(-EFAULT, outcome(fd, OP(SET, KEY("k"), .flags = F(IF_EQUAL),
						  .operand = bad, .operand_len = 1), kind));
	}
	EXPECT_STREQ("1", value_of(fd, "k"));
}
