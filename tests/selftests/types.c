// SPDX-License-Identifier: GPL-2.0-only
/* The type of a value, and the flags of GETRANGE and SETRANGE that collections use. */
#include "lib/contract.h"
#include "lib/copies.h"
#include "lib/harness.h"
#include "lib/txn.h"
#include "lib/writes.h"

#define HASH	TYPE(KVCACHE_TYPE_HASH)
#define LIST	TYPE(KVCACHE_TYPE_LIST)

/* In the head alone, with pieces, with a blob that a fast GET would copy, and with a larger one. */
static const size_t lengths[] = { 0, 1, 2500, 12 * KB, 100 * KB + 1 };

static char bytes[2 * MB];

/* A short value reads as a number, so that only its type can make an INCR fail. */
static uint64_t store(int fd, const char *key, unsigned int type, size_t len)
{
	struct kvcache_result result;

	memset(bytes, '7', len);
	result = RUN(fd, SET, KEY(key), BYTES(bytes, len), .flags = type);
	require(!result.status && type_in(result) == type);
	return result.version;
}

static struct kvcache_result peek(int fd, const char *key)
{
	return RUN(fd, STAT, KEY(key), .flags = F(PEEK));
}

static bool holds(int fd, const char *key, unsigned int type, size_t len)
{
	struct kvcache_result result = RUN(fd, GET, KEY(key), .flags = type | F(PEEK));

	return !result.status && result.flags == (FOUND | type) && result.data_len == len &&
	       is_filled_with(returned(), len, '7');
}

/* Runs @op on a value of the type @stored, alone, atomically or in an open transaction. */
static void check_operation(int fd, struct kvcache_op op, unsigned int stored, int way)
{
	bool refused = !names_type(&op, stored);
	uint64_t version = store(fd, "k", stored, 1);
	int target = way == 2 ? begin(fd) : fd;
	struct kvcache_result result;

	require(run_batch(target, &op, &result, 1, way == 1 ? ATOMIC : 0) == 1);
	if (target != fd)
		require(!commit(target) && !close(target));
	if (refused ? result.status != -EPROTOTYPE : result.status && result.status != -EOPNOTSUPP)
		die("%s with flags %#x on type %#x gave %d", contracts[op.opcode].name, op.flags,
		    stored, result.status);
	if (refused)
		require(peek(fd, "k").version == version && ttl_of(fd, "k") == KVCACHE_NO_DEADLINE);
	else if (!result.status && op.key_len)
		require(type_in(result) == type_in(peek(fd, "k")));
}

TEST(an_operation_needs_the_right_type_only_if_it_uses_the_bytes)
{
	int fd = fresh_cache("");

	for (unsigned int i = 0; i < 3000; i++) {
		unsigned int opcode = FIRST_OPCODE + i % LAST_OPCODE;
		struct kvcache_op op = sample_op(opcode, random_flags(opcode));
		unsigned int stored = one_in(3) ? op.flags & KVCACHE_TYPE_MASK :
						  TYPE(random_below(KVCACHE_TYPE_MAX + 1));

		if (opcode != KVCACHE_OP_FLUSH)
			check_operation(fd, op, stored,
					opcode == KVCACHE_OP_CHECK ? 1 : random_below(3));
	}
}

TEST(no_plain_read_gets_the_bytes_or_counts_as_a_hit_or_miss)
{
	int fd = fresh_cache("policy=allkeys-lfu lfu_log_factor=0"), txn = begin(fd);
	int queue = open_wait_queue(fd);
	char *buf = use_memory(MB);

	make_counters(fd);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct kvcache_get_copy copy = { KEY("k"), .buf = address(buf), .buf_len = MB };
		struct kvcache_lease lease = { KEY("k"), .buf = address(buf), .buf_len = MB };
		struct kvcache_lease_async wait = {
			KEY("k"), .buf = address(buf), .buf_len = MB, .queue = queue,
		};
		int64_t frequency;

		memset(buf, 0, MB);
		store(fd, "k", HASH, lengths[i]);
		frequency = RUN(fd, FREQ, KEY("k")).number;
		ASSERT_EQ(0, call(fd, KVCACHE_IOC_RESET_STATS, NULL));
		EXPECT_EQ(-EPROTOTYPE, get(fd, "k", buf, MB));
		EXPECT_EQ(-EPROTOTYPE, get(fd, "k", NULL, 0));
		EXPECT_EQ(-EPROTOTYPE, get(txn, "k", buf, MB));
		EXPECT_EQ(0, commit(txn));
		EXPECT_EQ(-EPROTOTYPE, RUN(fd, GET, KEY("k")).status);
		EXPECT_EQ(-EPROTOTYPE, call(fd, KVCACHE_IOC_GET_COPY, &copy));
		EXPECT_EQ(-EPROTOTYPE, call(fd, KVCACHE_IOC_LEASE, &lease));
		EXPECT_EQ(-EPROTOTYPE, call(fd, KVCACHE_IOC_LEASE_ASYNC, &wait));
		EXPECT_EQ(0, copy.index | lease.token | wait.token);
		EXPECT_TRUE(is_filled_with(buf, MB, 0));
		EXPECT_EQ(0, stats(fd).keyspace_hits + stats(fd).keyspace_misses);
		EXPECT_EQ(frequency, RUN(fd, FREQ, KEY("k")).number);
	}
}

static void wait_for_wrong_type(int fd)
{
	struct kvcache_lease lease = { KEY("k"), .wait_ms = PATIENCE_MS };

	require(call(fd, KVCACHE_IOC_LEASE, &lease) == -EPROTOTYPE);
}

TEST(a_new_collection_ends_a_lease_and_its_waits)
{
	int fd = fresh_cache("");
	uint64_t token = take_lease(fd, "k", HOUR_MS);
	pid_t waiter = in_child(wait_for_wrong_type(fd));

	ASSERT_TRUE(eventually(sleeps_in_ioctl(waiter)));
	ASSERT_EQ(0, RUN(fd, SETRANGE, KEY("k"), VALUE("7"), .flags = HASH | F(TRUNCATE)).status);
	EXPECT_TRUE(child_succeeds(waiter));
	EXPECT_FALSE(fills(fd, "k", token));
	EXPECT_TRUE(holds(fd, "k", HASH, 1));
}

TEST(a_set_replaces_any_type)
{
	int fd = fresh_cache(""), txn = begin(fd);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		store(fd, "k", HASH, lengths[i]);
		EXPECT_EQ(0, set(fd, "k", "7", 1, 0));
		EXPECT_TRUE(holds(fd, "k", 0, 1));
		store(fd, "k", HASH, lengths[i]);
		store(fd, "k", LIST, lengths[i]);
		EXPECT_TRUE(holds(fd, "k", LIST, lengths[i]));
		EXPECT_EQ(0, set(txn, "k", "77", 2, 0));
		EXPECT_EQ(2, get(txn, "k", returned(), 2));
		EXPECT_EQ(0, commit(txn));
		EXPECT_TRUE(holds(fd, "k", 0, 2));
	}
	check_nothing_is_left(fd);
}

TEST(a_value_keeps_its_type_with_a_deadline_or_another_key)
{
	int fd = fresh_cache("");

	for (unsigned int type = 0; type <= KVCACHE_TYPE_MAX; type++) {
		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
			store(fd, "a", TYPE(type), lengths[i]);
			store(fd, "b", HASH, 1);
			store(fd, "c", LIST, 1);
			EXPECT_EQ(TYPE(type), type_in(run(fd, GIVE_TTL("a"))));
			EXPECT_EQ(TYPE(type), type_in(run(fd, MOVE(COPY, "a", "b"))));
			EXPECT_EQ(0, type_in(run(fd, MOVE(RENAME, "a", "c"))));
			EXPECT_TRUE(holds(fd, "b", TYPE(type), lengths[i]));
			EXPECT_TRUE(holds(fd, "c", TYPE(type), lengths[i]));
		}
	}
	check_nothing_is_left(fd);
}

TEST(a_value_keeps_its_type_when_compaction_moves_it)
{
	const unsigned int count = 8000;
	int fd = fresh_cache("");

	for (unsigned int i = 0; i < count; i++)
		store(fd, key_of("k", i), TYPE(i % 7 + 1), 100);
	for (unsigned int i = 0; i < count; i++)
		if (i % 8)
			RUN(fd, DEL, KEY(key_of("k", i)));
	ASSERT_EQ(0, configure(fd, "maxmemory=600kb"));
	ASSERT_TRUE(eventually(stats(fd).compacted_entries));
	for (unsigned int i = 0; i < count; i += 8)
		ASSERT_TRUE(holds(fd, key_of("k", i), TYPE(i % 7 + 1), 100));
}

TEST(an_expired_value_has_no_type)
{
	int fd = fresh_cache("expiry=lazy");

	RUN(fd, SET, KEY("a"), VALUE("7"), .flags = HASH | F(TTL), .time_ms = 1);
	RUN(fd, SET, KEY("b"), VALUE("7"), .flags = HASH | F(TTL), .time_ms = 1);
	sleep_ms(5);
	EXPECT_EQ(-ENOENT, get(fd, "a", returned(), 1));
	EXPECT_EQ(1, RUN(fd, INCR, KEY("b"), .number = 1).number);
}

TEST(a_refusal_for_the_type_is_a_read_that_the_commit_checks)
{
	int fd = fresh_cache(""), txn = begin(fd);

	store(fd, "k", HASH, 1);
	EXPECT_EQ(-EPROTOTYPE, get(txn, "k", returned(), 1));
	put(fd, "k", "string");
	EXPECT_EQ(-EAGAIN, commit(txn));
}

/* A caller that is refused for lack of room may delete the key, as its value is out of date. */
TEST(above_a_lowered_cap_a_patch_is_refused_for_its_type_first)
{
	int fd = fresh_cache("");

	store(fd, "k", HASH, 2 * MB);
	ASSERT_EQ(0, configure(fd, "maxmemory=1mb"));
	EXPECT_EQ(-EPROTOTYPE, RUN(fd, INCR, KEY("k")).status);
	EXPECT_EQ(-EPROTOTYPE, run(fd, APPEND_OF("k", 1)).status);
	EXPECT_EQ(-EPROTOTYPE, run(fd, PATCH_OF("k", 0, 1)).status);
	EXPECT_EQ(-ENOSPC, RUN(fd, SETRANGE, KEY("k"), .flags = HASH | F(TRUNCATE)).status);
	EXPECT_EQ(FOUND | APPLIED, RUN(fd, DEL, KEY("k")).flags);
}

TEST(a_rehearsal_needs_no_room_for_a_write_of_the_wrong_type)
{
	int fd = fresh_cache("maxmemory=1mb policy=allkeys-lru");

	fill_to_cap(fd, "k", 1000, 0);
	EXPECT_EQ(0, ATOMICALLY(fd, SET_OF("a", 100 * KB, .flags = HASH), MOVE(RENAME, "a", "b"),
				GIVE_TTL("b"), APPEND_OF("b", 2 * MB)));
	EXPECT_EQ(100 * KB, peek(fd, "b").value_len);
	EXPECT_EQ(-ENOSPC, ATOMICALLY(fd, SET_OF("a", 100 * KB, .flags = HASH),
				      OP(SETRANGE, KEY("a"), .flags = HASH | F(TRUNCATE),
					 .number = 2 * MB)));
	EXPECT_GT(stats(fd).keys, 400);
}

TEST(peek_and_touch_say_what_a_range_counts_as)
{
	static const struct {
		unsigned int opcode, flags, accesses, hits;
	} cases[] = {
		{ KVCACHE_OP_GETRANGE, 0, 1, 1 },
		{ KVCACHE_OP_GETRANGE, F(TOUCH), 1, 0 },
		{ KVCACHE_OP_GETRANGE, F(PEEK), 0, 0 },
		{ KVCACHE_OP_SETRANGE, 0, 1, 0 },
		{ KVCACHE_OP_SETRANGE, F(PEEK), 0, 0 },
	};
	int fd = fresh_cache("policy=allkeys-lfu lfu_log_factor=0 lfu_decay_time=0");

	store(fd, "k", HASH, 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int64_t frequency = RUN(fd, FREQ, KEY("k")).number;
		uint64_t hits = stats(fd).keyspace_hits;

		ASSERT_EQ(0, run(fd, sample_op(cases[i].opcode, cases[i].flags | HASH)).status);
		EXPECT_EQ(hits + cases[i].hits, stats(fd).keyspace_hits);
		EXPECT_EQ(frequency + cases[i].accesses, RUN(fd, FREQ, KEY("k")).number);
	}
}

static struct kvcache_result resize(int fd, const char *key, int64_t len)
{
	return RUN(fd, SETRANGE, KEY(key), .number = len, .flags = HASH | F(TRUNCATE));
}

TEST(truncation_creates_a_key_keeps_its_deadline_and_stops_at_the_longest_value)
{
	int fd = fresh_cache("");

	EXPECT_EQ(0, RUN(fd, SETRANGE, KEY("k"), .number = 5, .flags = HASH).flags);
	EXPECT_EQ(APPLIED | HASH, resize(fd, "k", 0).flags);
	EXPECT_TRUE(holds(fd, "k", HASH, 0));
	run(fd, GIVE_TTL("k"));
	EXPECT_GT(resize(fd, "k", 2 * PAGE).ttl_ms, 0);
	EXPECT_EQ(-EFBIG, resize(fd, "k", KVCACHE_VALUE_MAX + 1).status);
	EXPECT_EQ(-EFBIG, resize(fd, "k", INT64_C(1) << 32).status);
	EXPECT_EQ(-EFBIG, resize(fd, "k", INT64_MAX).status);
	EXPECT_EQ(2 * PAGE, peek(fd, "k").value_len);
}

static bool is_cut_or_padded(int fd, const char *key, size_t old_len, size_t len)
{
	static char fetched[sizeof(bytes)];
	const struct kvcache_op op = OP(GET, KEY(key), .flags = F(ANY_TYPE));
	size_t kept = len < old_len ? len : old_len;
	struct kvcache_result result;
	struct kvcache_batch batch = batch_of(&op, &result, 1, 0);

	batch.buf = address(fetched);
	batch.buf_len = sizeof(fetched);
	return call(fd, KVCACHE_IOC_BATCH, &batch) == 1 && result.data_len == len &&
	       !memcmp(fetched, bytes, kept) && is_filled_with(fetched + kept, len - kept, 0);
}

/* Resizes a copy of "source", which must then take the room of a new value of that length. */
static void check_resize(int fd, size_t old_len, size_t len)
{
	uint64_t payload;

	require(!RUN(fd, SET, KEY("source"), BYTES(bytes, old_len), .flags = HASH).status);
	require(!run(fd, MOVE(COPY, "source", "k")).status);
	require(resize(fd, "k", len).value_len == len);
	require(is_cut_or_padded(fd, "source", old_len, old_len));
	RUN(fd, DEL, KEY("source"));
	if (!is_cut_or_padded(fd, "k", old_len, len))
		die("the wrong bytes after going from %zu to %zu", old_len, len);
	payload = stats(fd).used_memory_payload;
	require(!set(fd, "k", bytes, len, 0) && stats(fd).used_memory_payload == payload);
}

TEST(truncation_works_between_any_two_shapes_of_value)
{
	const size_t edges[] = {
		0, 1, PAGE - 1, PAGE, PAGE + 1, 2 * PAGE, 64 * KB - 1, 64 * KB, 68 * KB,
		128 * KB + 1, MB, MB + PAGE, MB + 68 * KB + 1,
	};
	int fd = fresh_cache("");

	stamp(bytes, sizeof(bytes), "source", 1);
	for (size_t from = 0; from < ARRAY_SIZE(edges); from++)
		for (size_t to = 0; to < ARRAY_SIZE(edges); to++)
			check_resize(fd, edges[from], edges[to]);
	check_nothing_is_left(fd);
}
