// SPDX-License-Identifier: GPL-2.0-only
/*
 * No output holds a kernel address or uninitialised bytes. The debug kernel
 * fills its stack variables with a pattern, which would show here.
 */
#include "lib/contract.h"
#include "lib/harness.h"

#define UNTOUCHED 0x5c

/* Small negative numbers are statuses and TTLs, not addresses. */
static bool is_suspect(uint64_t word)
{
	return (word >> 48 == 0xffff && (uint32_t)(word >> 32) < UINT32_MAX - 4096) ||
	       (word >> 31 == 0x1ffffffff && (uint32_t)word < UINT32_MAX - 4096) ||
	       (uint32_t)word == 0xfefefefe || word >> 32 == 0xfefefefe ||
	       (uint32_t)word == 0xaaaaaaaa || word >> 32 == 0xaaaaaaaa;
}

static bool is_clean(const void *output, size_t len)
{
	uint64_t word;

	for (size_t at = 0; at + sizeof(word) <= len; at += sizeof(word)) {
		memcpy(&word, (const char *)output + at, sizeof(word));
		if (is_suspect(word) || is_filled_with(&word, sizeof(word), UNTOUCHED))
			return false;
	}
	return true;
}

static void check_result(int fd, struct kvcache_op op, unsigned int kind)
{
	unsigned int known = FOUND | APPLIED | (op.flags & KVCACHE_TYPE_MASK);
	struct kvcache_result result;

	memset(&result, UNTOUCHED, sizeof(result));
	require(run_batch(fd, &op, &result, 1, kind) == 1);
	if (!is_clean(&result, sizeof(result)) || result.flags & ~known)
		die("the result of %s with flags %#x", contracts[op.opcode].name, op.flags);
}

TEST(results_are_clean)
{
	int fd = fresh_cache("");

	for (unsigned int i = 0; i < 1000; i++) {
		unsigned int opcode = FIRST_OPCODE + i % LAST_OPCODE;
		struct kvcache_op op = sample_op(opcode, random_flags(opcode));

		if (opcode == KVCACHE_OP_FLUSH && i > 100)
			continue;
		if (one_in(2))
			put(fd, "k", one_in(4) ? "text" : "1");
		else
			RUN(fd, DEL, KEY("k"));
		check_result(fd, op, opcode == KVCACHE_OP_CHECK || one_in(2));
	}
}

TEST(statistics_tokens_and_cursors_are_clean)
{
	struct kvcache_scan scan = { .buf = address(returned()), .buf_len = MB, .count = 20 };
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "leased", 0);
	struct kvcache_stats now;

	EXPECT_TRUE(is_clean(&token, sizeof(token)));
	memset(&now, UNTOUCHED, sizeof(now));
	ASSERT_EQ(0, call(fd, KVCACHE_IOC_STATS, &now));
	EXPECT_TRUE(is_clean(&now, sizeof(now)));
	fill(fd, "k", 500, 8, 0);
	do {
		scan.buf_used = 0;
		memset(returned(), UNTOUCHED, 2 * PAGE);
		ASSERT_GE(call(fd, KVCACHE_IOC_SCAN, &scan), 0);
		EXPECT_TRUE(is_clean(&scan.cursor, sizeof(scan.cursor)));
		EXPECT_TRUE(is_clean(returned(), scan.buf_used));
		EXPECT_TRUE(is_filled_with(returned() + scan.buf_used, PAGE, UNTOUCHED));
	} while (scan.cursor);
}

TEST(settings_and_causes_end_cleanly)
{
	int fd = fresh_cache("");
	struct kvcache_config config = config_of("", "maxmemory=lots");
	size_t len;

	ASSERT_EQ(-EINVAL, call(fd, KVCACHE_IOC_CONFIG_SET, &config));
	len = strnlen(config.cause, sizeof(config.cause));
	EXPECT_TRUE(is_filled_with(config.cause + len, sizeof(config.cause) - len, 0));

	config = (struct kvcache_config){ address(memset(returned(), UNTOUCHED, MB)), MB };
	len = call(fd, KVCACHE_IOC_CONFIG_GET, &config);
	ASSERT_LE(len, KVCACHE_SETTINGS_MAX);
	for (size_t i = 0; i < len; i++)
		ASSERT_TRUE(isgraph(returned()[i]) || !returned()[i]);
	EXPECT_TRUE(is_filled_with(returned() + len, MB - len, UNTOUCHED));
}

TEST(padding_shows_no_earlier_value)
{
	int fd = fresh_cache("");

	for (size_t len = 10; len < MB; len *= 5) {
		fill(fd, "secret", 8, len, 0);
		ASSERT_EQ(4, delete_prefix(fd, "secret:1") + delete_prefix(fd, "secret:3") +
			     delete_prefix(fd, "secret:5") + delete_prefix(fd, "secret:7"));
		ASSERT_TRUE(eventually(!stats(fd).used_memory_pending));
		RUN(fd, SETRANGE, KEY(key_of("padded", 0)), VALUE("x"), .number = len - 1);
		memset(returned(), UNTOUCHED, len + PAGE);
		ASSERT_EQ(len, get(fd, "padded:0", returned(), MB));
		EXPECT_TRUE(is_filled_with(returned(), len - 1, 0));
		EXPECT_TRUE(is_filled_with(returned() + len, PAGE, UNTOUCHED));
		RUN(fd, DEL, KEY("padded:0"));
	}
}

/* A large write takes the pages that were just retired, and the kernel has not zeroed those. */
TEST(padding_shows_nothing_of_a_reused_page)
{
	int fd = fresh_cache("");

	for (size_t len = 2 * PAGE + 1; len < MB; len *= 3) {
		fill(fd, "secret", 8, len, 0);
		ASSERT_EQ(8, delete_prefix(fd, "secret"));
		RUN(fd, SETRANGE, KEY("padded"), VALUE("x"), .number = len / 2);
		RUN(fd, SETRANGE, KEY("padded"), VALUE("x"), .number = len - 1);
		ASSERT_EQ(len, get(fd, "padded", returned(), MB));
		EXPECT_TRUE(is_filled_with(returned(), len / 2, 0));
		EXPECT_TRUE(is_filled_with(returned() + len / 2 + 1, len - len / 2 - 2, 0));
		RUN(fd, DEL, KEY("padded"));
	}
}
