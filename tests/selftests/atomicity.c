// SPDX-License-Identifier: GPL-2.0-only
/* What must take effect at one instant does, while other processes look on. */
#include <stdatomic.h>

#include "lib/harness.h"
#include "lib/race.h"
#include "lib/txn.h"

#define GROUP 8

static const char *const group[GROUP] = { "a", "b", "c", "d", "e", "f", "g", "h" };
static struct kvcache_result results[2 * GROUP];
static atomic_uint *tally;

static long number_at(int fd, const char *key)
{
	char digits[32] = {};
	long len = get(fd, key, digits, sizeof(digits) - 1);

	require(len > 0 || len == -ENOENT);
	return strtol(digits, NULL, 10);
}

static void increment(int fd, unsigned int batch_flags)
{
	struct kvcache_op op = OP(INCR, KEY("n"), .number = 1);

	require(run_batch(fd, &op, results, 1, batch_flags) == 1 && !results->status);
	++*tally;
}

static void compare_and_swap(int fd, unsigned int by_value)
{
	uint64_t version = RUN(fd, GET, KEY("n")).version;
	const char *old = text("%s", returned());
	const char *next = text("%ld", strtol(old, NULL, 10) + 1);
	struct kvcache_op swap = by_value ?
		OP(SET, KEY("n"), VALUE(next), OPERAND(old), .flags = F(IF_EQUAL)) :
		OP(SET, KEY("n"), VALUE(next), .version = version, .flags = F(IF_VERSION));

	*tally += !!(run(fd, swap).flags & APPLIED);
}

TEST(no_increment_is_lost)
{
	int fd = fresh_cache("");

	tally = map_shared(PAGE);
	EXPECT_TRUE(race({ increment, 1000, 0 }, { increment, 1000, ATOMIC },
			 { compare_and_swap, 500, false }, { compare_and_swap, 500, true }));
	EXPECT_EQ((unsigned int)*tally, number_at(fd, "n"));
}

static void append_and_take(int fd, unsigned int id)
{
	require(!RUN(fd, APPEND, KEY("log"), BYTES(returned(), 100)).status);
	*tally += 100;
	if (one_in(60))
		*tally -= RUN(fd, DEL, KEY("log"), .flags = F(GET)).data_len;
}

TEST(each_appended_byte_is_taken_once)
{
	int fd = fresh_cache("");

	tally = map_shared(PAGE);
	EXPECT_TRUE(race({ append_and_take, 500 }, { append_and_take, 500 }));
	EXPECT_EQ((unsigned int)*tally, RUN(fd, STAT, KEY("log")).value_len);
}

static void lock_and_unlock(int fd, unsigned int id)
{
	struct kvcache_result lock = RUN(fd, SET, KEY("lock"), .flags = F(NX));

	if (!(lock.flags & APPLIED))
		return;
	require(++*tally == 1);
	require(exists(fd, "lock"));
	--*tally;
	require(RUN(fd, DEL, KEY("lock")).flags & APPLIED);
}

static void lease_and_release(int fd, unsigned int id)
{
	struct kvcache_lease lease = { KEY("k"), .wait_ms = HOUR_MS, .lease_ms = HOUR_MS };

	require(!call(fd, KVCACHE_IOC_LEASE, &lease) && lease.token);
	require(++*tally == 1);
	require(!exists(fd, "k"));
	--*tally;
	require(!unlease(fd, "k", lease.token));
}

TEST(nx_and_a_lease_have_one_winner)
{
	fresh_cache("");
	tally = map_shared(PAGE);
	EXPECT_TRUE(race({ lock_and_unlock, 1000 }, { lock_and_unlock, 1000 }));
	EXPECT_TRUE(race({ lease_and_release, 200 }, { lease_and_release, 200 },
			 { lease_and_release, 200 }));
}

static void increment_group(int fd, unsigned int backwards)
{
	struct kvcache_op ops[GROUP];

	for (int i = 0; i < GROUP; i++)
		ops[i] = OP(INCR, KEY(group[backwards ? GROUP - 1 - i : i]), .number = 1);
	require(run_batch(fd, ops, results, GROUP, ATOMIC) == GROUP);
	for (int i = 0; i < GROUP; i++)
		require(results[i].number == results[0].number);
}

/* Once one key shows a batch, no other key may be from before it. */
static void read_group_without_locks(int fd, unsigned int id)
{
	static long newest;
	long seen = number_at(fd, pick(group));

	require(seen >= newest);
	newest = seen;
}

TEST(no_reader_sees_half_an_atomic_batch)
{
	fresh_cache("");
	EXPECT_TRUE(race({ increment_group, 500, false }, { read_group_without_locks, 5000 }));
	EXPECT_TRUE(race({ increment_group, 200, false }, { increment_group, 200, true }));
}

static void rename_at_random(int fd, unsigned int id)
{
	const char *from = group[random_below(3)], *to = group[random_below(3)];

	require(!RUN(fd, RENAME, KEY(from), OPERAND(to)).status);
}

static void find_exactly_one(int fd, unsigned int id)
{
	const struct kvcache_op ops[] = { OP(GET, KEY("a")), OP(GET, KEY("b")), OP(GET, KEY("c")) };

	require(run_batch(fd, ops, results, 3, ATOMIC) == 3);
	require(results[0].data_len + results[1].data_len + results[2].data_len == 5);
}

TEST(a_renamed_key_is_in_exactly_one_place)
{
	put(fresh_cache(""), "a", "token");
	EXPECT_TRUE(race({ rename_at_random, 1000 }, { rename_at_random, 1000 },
			 { find_exactly_one, 1000 }));
}

/* The tally is odd while the whole group stands or is being flushed. */
static void fill_group_and_flush(int fd, unsigned int id)
{
	for (int i = 0; i < GROUP; i++)
		put(fd, group[i], "1");
	++*tally;
	require(!RUN(fd, FLUSH, .flags = F(ASYNC)).status);
	++*tally;
}

static void look_for_half_a_flush(int fd, unsigned int id)
{
	unsigned int round = *tally;
	bool half = !number_at(fd, pick(group)) && number_at(fd, pick(group));

	require(!(half && round % 2 && round == *tally));
}

TEST(no_reader_sees_half_a_flush)
{
	fresh_cache("");
	tally = map_shared(PAGE);
	EXPECT_TRUE(race({ fill_group_and_flush, 50 }, { look_for_half_a_flush, 2000 }));
}

static void count_in_a_window(int fd, unsigned int id)
{
	const struct kvcache_op ops[] = {
		OP(SET, KEY("c"), VALUE("0"), .flags = F(NX) | F(TTL), .time_ms = 2),
		OP(INCR, KEY("c"), .number = 1), OP(STAT, KEY("c")),
	};

	require(run_batch(fd, ops, results, 3, ATOMIC) == 3);
	require(results[2].ttl_ms >= 0 && results[2].ttl_ms <= 2);
	results[0] = RUN(fd, INCR, KEY("c"), .flags = F(TTL), .time_ms = 2);
	require(results[0].ttl_ms >= 0 && results[0].ttl_ms <= 2);
}

TEST(a_counter_never_loses_its_ttl)
{
	fresh_cache("expiry=timed");
	EXPECT_TRUE(race({ count_in_a_window, 300 }, { count_in_a_window, 300 },
			 { count_in_a_window, 300 }, { count_in_a_window, 300 }));
}

static void persist_at_the_last_moment(int fd, unsigned int id)
{
	struct kvcache_op persist = OP(EXPIRE, KEY("k"), .flags = F(PERSIST));
	int64_t end_ms = now_ms() + random_below(4);

	require(!set(fd, "k", "1", 1, 2));
	while (now_ms() < end_ms)
		continue;
	if (run(fd, persist).flags & APPLIED) {
		sleep_ms(2);
		require(number_at(fd, "k") == 1);
	}
}

static void expire_lazily(int fd, unsigned int id)
{
	number_at(fd, "k");
}

TEST(a_key_that_was_made_to_persist_does_not_expire)
{
	fresh_cache("expiry=timed");
	EXPECT_TRUE(race({ persist_at_the_last_moment, 100 }, { expire_lazily, 100 }));
}

#define OPENING_BALANCE 1000

static int transaction_of(int fd)
{
	static int txn;

	txn = txn ?: begin(fd);
	return txn;
}

/* A request of a transaction that has lost may fail. Its commit then fails too. */
static long balance_in(int txn, const char *key)
{
	char digits[32] = {};
	long len = get(txn, key, digits, sizeof(digits) - 1);

	require(len > 0 || len == -EAGAIN);
	return strtol(digits, NULL, 10);
}

static void set_balance(int txn, const char *key, long balance)
{
	const char *digits = text("%ld", balance);
	long err = set(txn, key, digits, strlen(digits), one_in(2) ? HOUR_MS : 0);

	require(!err || err == -EAGAIN);
}

/* Moves an amount that depends on what it reads, so no one operation could do it. */
static void transfer(int fd, unsigned int id)
{
	unsigned int from = random_below(GROUP), to = (from + 1 + random_below(GROUP - 1)) % GROUP;
	int txn = transaction_of(fd);
	long err;

	do {
		long balance = balance_in(txn, group[from]), amount = balance / 3;

		set_balance(txn, group[from], balance - amount);
		set_balance(txn, group[to], balance_in(txn, group[to]) + amount);
		err = commit(txn);
		*tally += err == -EAGAIN;
	} while (err == -EAGAIN);
	require(!err || err == -EBUSY);
}

static long total_in(int txn)
{
	long total = 0;

	for (int i = 0; i < GROUP; i++)
		total += balance_in(txn, group[i]);
	return total;
}

static void audit(int fd, unsigned int id)
{
	int txn = transaction_of(fd);
	long total = total_in(txn), err = validate(txn);

	require(err == -EAGAIN || err == -EBUSY || (!err && total == GROUP * OPENING_BALANCE));
	if (!err)
		require(!abort_txn(txn));
}

static void transfer_in_a_batch(int fd, unsigned int id)
{
	const struct kvcache_op ops[] = {
		OP(INCR, KEY(pick(group)), .number = -1), OP(INCR, KEY(pick(group)), .number = 1),
	};

	require(run_batch(fd, ops, results, 2, ATOMIC) == 2);
}

TEST(transfers_in_open_transactions_keep_the_total)
{
	int fd = fresh_cache("");

	tally = map_shared(PAGE);
	for (int i = 0; i < GROUP; i++)
		set_balance(fd, group[i], OPENING_BALANCE);
	/* It goes on until the transfers have met in some conflicts. */
	do {
		ASSERT_TRUE(race({ transfer, 300 }, { transfer, 300 }, { audit, 100 },
				 { transfer_in_a_batch, 100 }));
	} while (*tally < 20 && total_in(fd) == GROUP * OPENING_BALANCE);
	EXPECT_EQ(GROUP * OPENING_BALANCE, total_in(fd));
}
