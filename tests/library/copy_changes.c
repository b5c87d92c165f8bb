// SPDX-License-Identifier: GPL-2.0-only
/* After each kind of change to a key, made through another descriptor, its copy is not used. */
#include <linux/sched.h>
#include <sched.h>

#include "../selftests/lib/harness.h"
#include "../selftests/lib/txn.h"
#include "local.h"

/* The epoch lapses a copy once a second, and so could hide a fault in one round. */
#define ROUNDS		3
#define BRIEF_MS	INT64_C(40)

static void check_agrees_with_kernel(struct kvcache *c, int fd)
{
	ssize_t len = fetch(c, "k");

	require(!fetched.was_local);
	require(!strcmp(len < 0 ? NIL : fetched.value, value_of(fd, "k")));
}

/*
 * The scene has the keys "k", which expires first, "other" and "ballast". With many more keys
 * beside them, one new key seldom moves the epoch.
 */
static void check_change(void (*change)(int fd), const char *expected)
{
	int fd = fresh_cache("policy=volatile-ttl samples=64");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);

	for (int round = 0; round < ROUNDS; round++) {
		require(!configure(fd, text("maxmemory=%d", scaled(512 * KB))));
		require(!set_stamped(fd, "ballast", scaled(200 * KB), 0));
		fill(fd, "later", 100, scaled(500), 2 * HOUR_MS);
		put(fd, "other", "77");
		require(!set(fd, "k", "41", 2, HOUR_MS));
		require(becomes_local(c, "k") && !strcmp(fetched.value, "41"));
		change(fd);
		check_agrees_with_kernel(c, fd);
		require(!strcmp(value_of(fd, "k"), expected));
		RUN(fd, DEL, KEY("ballast"));
	}
}

/* Defines a test. Its body changes "k" through @fd, to the value @expected. */
#define CHANGE(name, expected)						\
	static void name##_change(int fd);				\
	TEST(name) { check_change(name##_change, expected); }		\
	static void name##_change(int fd)

CHANGE(a_set, "42")
{
	put(fd, "k", "42");
}

CHANGE(a_set_in_a_batch, "longer")
{
	RUN(fd, SET, KEY("k"), VALUE("longer"), .flags = F(KEEP_TTL));
}

CHANGE(a_delete, NIL)
{
	RUN(fd, DEL, KEY("k"));
}

CHANGE(an_append, "41x")
{
	RUN(fd, APPEND, KEY("k"), VALUE("x"));
}

CHANGE(a_setrange, "4x")
{
	RUN(fd, SETRANGE, KEY("k"), VALUE("x"), .number = 1);
}

CHANGE(an_increment, "42")
{
	RUN(fd, INCR, KEY("k"), .number = 1);
}

CHANGE(a_rename_of_it, NIL)
{
	RUN(fd, RENAME, KEY("k"), OPERAND("other"));
}

CHANGE(a_rename_onto_it, "77")
{
	RUN(fd, RENAME, KEY("other"), OPERAND("k"));
}

CHANGE(a_copy_onto_it, "77")
{
	RUN(fd, COPY, KEY("other"), OPERAND("k"));
}

CHANGE(a_delete_and_the_fill_of_a_lease, "filled")
{
	RUN(fd, DEL, KEY("k"));
	require(fills(fd, "k", take_lease(fd, "k", 0)));
}

CHANGE(a_delete_by_prefix, NIL)
{
	require(delete_prefix(fd, "k") == 1);
}

/* New keys would move the epoch, so an old one grows instead. */
CHANGE(an_eviction, NIL)
{
	static const char more[16 * KB];

	while (exists(fd, "k"))
		require(!RUN(fd, APPEND, KEY("ballast"), BYTES(more, sizeof(more))).status);
}

CHANGE(a_lower_cap, NIL)
{
	require(!configure(fd, text("maxmemory=%d", scaled(128 * KB))));
}

CHANGE(a_flush, NIL)
{
	RUN(fd, FLUSH);
}

CHANGE(a_flush_that_does_not_wait, NIL)
{
	RUN(fd, FLUSH, .flags = F(ASYNC));
}

CHANGE(a_sooner_deadline, "41")
{
	RUN(fd, EXPIRE, KEY("k"), .flags = F(TTL), .time_ms = HOUR_MS / 2);
}

CHANGE(a_deadline_that_has_passed, NIL)
{
	RUN(fd, EXPIRE, KEY("k"), .flags = F(EXPIRE_AT), .time_ms = 1);
}

CHANGE(a_persist, "41")
{
	RUN(fd, EXPIRE, KEY("k"), .flags = F(PERSIST));
}

CHANGE(an_atomic_batch, "43")
{
	require(IN_TXN(fd, ATOMIC, OP(INCR, KEY("k"), .number = 1), OP(DEL, KEY("other")),
		       OP(INCR, KEY("k"), .number = 1)) == 3);
}

CHANGE(a_transaction, "42")
{
	int txn = begin(fd);

	put(txn, "k", "42");
	require(!commit(txn) && !close(txn));
}

TEST(a_first_deadline)
{
	int fd = fresh_cache("");
	struct kvcache *c = open_with_copies(O_RDWR, MB);

	for (int round = 0; round < ROUNDS; round++) {
		put(fd, "k", "v");
		ASSERT_TRUE(becomes_local(c, "k"));
		ASSERT_EQ(1, kvcache_expire(c, "k", 1, HOUR_MS));
		check_agrees_with_kernel(c, fd);
	}
}

TEST(an_open_transaction_shows_nothing_until_it_commits)
{
	int fd = fresh_cache(""), txn = begin(fd);
	struct kvcache *c = open_with_copies(O_RDONLY, MB);

	put(fd, "k", "old");
	put(txn, "k", "new");
	ASSERT_TRUE(becomes_local(c, "k"));
	EXPECT_STREQ("old", fetched.value);
	ASSERT_EQ(0, commit(txn));
	check_agrees_with_kernel(c, fd);
}

/* Under lazy expiry nothing removes the key, so only the clock can tell that it has gone. */
static void check_expiry(struct kvcache *c, int fd)
{
	for (int round = 0; round < ROUNDS; round++) {
		int64_t end_ms;

		require(eventually(!set(fd, "k", "v", 1, BRIEF_MS) && becomes_local(c, "k")));
		end_ms = now_ms() + BRIEF_MS + 1;
		while (now_ms() < end_ms)
			sleep_ms(1);
		require(fetch(c, "k") == -ENOENT);
	}
}

TEST(expiry)
{
	int fd = fresh_cache("expiry=lazy");

	check_expiry(open_with_copies(O_RDONLY, MB), fd);
}

/* Later children will be in a namespace whose CLOCK_BOOTTIME is ahead by @offset. */
static void make_time_namespace(const char *offset)
{
	require(!unshare(CLONE_NEWTIME));
	require(!write_file("/proc/self/timens_offsets", text("boottime %s", offset)));
}

/* The parent has a copy, with a deadline by its own clock. The child must not go by that. */
static void check_child_in_namespace(const char *offset)
{
	int fd = fresh_cache("expiry=lazy");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);

	make_time_namespace(offset);
	for (int round = 0; round < ROUNDS; round++) {
		require(eventually(!set(fd, "k", "v", 1, BRIEF_MS) && becomes_local(c, "k")));
		sleep_ms(BRIEF_MS + 1);
		require(child_succeeds(in_child(require(fetch(c, "k") == -ENOENT))));
	}
	require(child_succeeds(in_child(check_expiry(c, fd))));
}

static bool has_time_namespaces(void)
{
	return !access("/proc/self/ns/time", F_OK);
}

TEST(expiry_in_a_time_namespace_that_is_ahead)
{
	if (!has_time_namespaces())
		SKIP(return, "this kernel has no time namespaces");
	check_child_in_namespace("86400 500000000");
}

TEST(expiry_in_a_time_namespace_that_is_behind)
{
	if (!has_time_namespaces())
		SKIP(return, "this kernel has no time namespaces");
	ASSERT_TRUE(eventually(now_ms() > 1000));
	check_child_in_namespace("-1 0");
}

TEST(a_process_that_enters_a_time_namespace_starts_afresh)
{
	int fd = fresh_cache("expiry=lazy");
	struct kvcache *c = open_with_copies(O_RDONLY, MB);

	if (!has_time_namespaces())
		SKIP(return, "this kernel has no time namespaces");
	ASSERT_TRUE(eventually(now_ms() > 1000));
	make_time_namespace("-1 0");
	ASSERT_TRUE(eventually(!set(fd, "k", "v", 1, BRIEF_MS) && becomes_local(c, "k")));
	ASSERT_EQ(0, setns(open("/proc/self/ns/time_for_children", O_RDONLY), CLONE_NEWTIME));
	ASSERT_EQ(0, kvcache_keep_copies(c, MB));
	sleep_ms(BRIEF_MS + 1);
	EXPECT_EQ(-ENOENT, fetch(c, "k"));
	check_expiry(c, fd);
}
