// SPDX-License-Identifier: GPL-2.0-only
/* The functions of libkvcache on a key that holds a collection. */
#include "local.h"
#include "kselftest_harness.h"

#define HASH TYPE(KVCACHE_TYPE_HASH)

/* It reads as a number, so that only its type can make an increment fail. */
static uint64_t make_hash(int fd)
{
	struct kvcache_result result = RUN(fd, SET, KEY("h"), VALUE("7"), .flags = HASH);

	require(!result.status && kvcache_result_type(&result) == KVCACHE_TYPE_HASH);
	return result.version;
}

FIXTURE(hash) {
	struct kvcache *c;
	int fd;
	uint64_t version;
	char *buf;
	size_t size;
};

FIXTURE_SETUP(hash)
{
	self->fd = fresh_cache("");
	self->version = make_hash(self->fd);
	ASSERT_EQ(0, kvcache_open(&self->c, NULL, O_RDWR));
}

FIXTURE_TEARDOWN(hash)
{
	kvcache_close(self->c);
	free(self->buf);
}

TEST_F(hash, cannot_be_read)
{
	const struct iovec keys[] = { { "missing", 7 }, { "h", 1 } };
	struct kvcache *c = self->c;
	struct iovec values[2];
	uint64_t version;
	char byte = 0;

	EXPECT_EQ(-EPROTOTYPE, kvcache_get(c, "h", 1, &byte, 1));
	EXPECT_EQ(-EPROTOTYPE, kvcache_get_versioned(c, "h", 1, &byte, 1, &version));
	EXPECT_EQ(0, byte | version);
	EXPECT_EQ(-EPROTOTYPE, kvcache_get_alloc(c, "h", 1, &self->buf, &self->size));
	EXPECT_EQ(-EPROTOTYPE,
		  kvcache_get_versioned_alloc(c, "h", 1, &self->buf, &self->size, &version));
	EXPECT_EQ(-EPROTOTYPE, kvcache_get_many(c, keys, values, 2, &self->buf, &self->size));
	EXPECT_NE(NULL, strstr(kvcache_strerror(-EPROTOTYPE), "another type"));
}

static ssize_t must_not_run(char **buf, size_t *size, void *arg)
{
	die("a value was computed for the key of a collection");
}

TEST_F(hash, is_not_changed_as_a_string_would_be)
{
	struct kvcache *c = self->c;
	uint64_t token;

	EXPECT_EQ(-EPROTOTYPE, kvcache_incr(c, "h", 1, 1, 0, NULL));
	EXPECT_EQ(-EPROTOTYPE, kvcache_del_if_equal(c, "h", 1, "7", 1));
	EXPECT_EQ(-EEXIST, kvcache_add(c, "h", 1, "v", 1, 0));
	EXPECT_EQ(-ESTALE, kvcache_cas(c, "h", 1, "v", 1, 0, 0));
	EXPECT_EQ(-EPROTOTYPE, kvcache_lease(c, "h", 1, NULL, 0, 0, 0, &token));
	EXPECT_EQ(0, token);
	EXPECT_EQ(-EPROTOTYPE, kvcache_get_or_compute(c, "h", 1, &self->buf, &self->size, 0, 0,
						      must_not_run, NULL));
	EXPECT_EQ(self->version, RUN(self->fd, STAT, KEY("h")).version);
}

TEST_F(hash, is_a_key_like_any_other)
{
	struct kvcache *c = self->c;
	uint64_t cursor = 0;
	int64_t ttl_ms;

	EXPECT_EQ(1, kvcache_exists(c, "h", 1));
	EXPECT_EQ(1, kvcache_expire(c, "h", 1, HOUR_MS));
	EXPECT_EQ(0, kvcache_ttl(c, "h", 1, &ttl_ms));
	EXPECT_GT(ttl_ms, 0);
	EXPECT_EQ(1, kvcache_persist(c, "h", 1));
	EXPECT_EQ(1, kvcache_scan_alloc(c, &cursor, NULL, 0, 1000, &self->buf, &self->size));
	EXPECT_EQ(HASH, type_in(RUN(self->fd, STAT, KEY("h"))));
	EXPECT_EQ(1, kvcache_del(c, "h", 1));
}

TEST_F(hash, is_replaced_by_a_write)
{
	EXPECT_EQ(0, kvcache_cas(self->c, "h", 1, "cas", 3, 0, self->version));
	EXPECT_STREQ("cas", value_of(self->fd, "h"));
	make_hash(self->fd);
	EXPECT_EQ(0, kvcache_set(self->c, "h", 1, "set", 3, 0));
	EXPECT_STREQ("set", value_of(self->fd, "h"));
}

TEST_F(hash, ends_a_local_copy_and_gets_none)
{
	struct kvcache *c = self->c;
	char byte;

	put(self->fd, "h", "7");
	ASSERT_EQ(0, kvcache_keep_copies(c, MB));
	ASSERT_TRUE(becomes_local(c, "h"));
	make_hash(self->fd);
	for (int i = 0; i < 10; i++)
		EXPECT_EQ(-EPROTOTYPE, kvcache_get(c, "h", 1, &byte, 1));
	put(self->fd, "h", "8");
	EXPECT_TRUE(becomes_local(c, "h"));
	EXPECT_STREQ("8", fetched.value);
}

TEST_F(hash, leaves_a_transaction_usable_after_a_refusal)
{
	struct kvcache *txn;
	char byte;

	ASSERT_EQ(0, kvcache_begin(self->c, &txn, KVCACHE_TXN_LIMIT_MAX_MS));
	EXPECT_EQ(-EPROTOTYPE, kvcache_get(txn, "h", 1, &byte, 1));
	EXPECT_EQ(0, kvcache_set(txn, "h", 1, "set", 3, 0));
	EXPECT_EQ(0, kvcache_commit(txn));
	EXPECT_STREQ("set", value_of(self->fd, "h"));
	kvcache_close(txn);
}

TEST_HARNESS_MAIN
