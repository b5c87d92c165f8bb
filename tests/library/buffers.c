// SPDX-License-Identifier: GPL-2.0-only
/* Values of any length, and many keys at once. */
#include <kvcache.h>

#include "../selftests/lib/cache.h"
#include "kselftest_harness.h"

#define MANY	5000	/* more than one batch holds */

FIXTURE(cache) {
	struct kvcache *c;
	int fd;
	char *buf;
	size_t size;
	char *pattern;	/* a MiB, of which a value is any part */
	struct iovec keys[MANY], values[MANY], got[MANY];
};

FIXTURE_SETUP(cache)
{
	self->fd = fresh_cache("");
	ASSERT_EQ(0, kvcache_open(&self->c, NULL, O_RDWR));
	self->pattern = map_private(MB);
	for (int i = 0; i < MB; i++)
		self->pattern[i] = (char)(i % 251);
	for (int i = 0; i < MANY; i++) {
		char *key = strdup(text("key:%d", i));
		size_t len = i % 1000 == 70 ? 300 * KB : i % 90;

		self->keys[i] = (struct iovec){ key, strlen(key) };
		self->values[i] = (struct iovec){ self->pattern + i, len };
	}
}

FIXTURE_TEARDOWN(cache)
{
	kvcache_close(self->c);
	free(self->buf);
}

static bool is_same(struct iovec a, struct iovec b)
{
	return a.iov_base && a.iov_len == b.iov_len && !memcmp(a.iov_base, b.iov_base, a.iov_len);
}

TEST_F(cache, a_value_of_any_length_is_read_whole)
{
	static const ssize_t lengths[] = { 0, 1, 4094, 4095, 4096, 4097, 6143, 6144, MB - 1, 5 };

	EXPECT_EQ(-ENOENT, kvcache_get_alloc(self->c, "k", 1, &self->buf, &self->size));
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		ssize_t len = lengths[i];
		char *fresh = NULL;
		size_t size = 0;
		uint64_t version;

		ASSERT_EQ(0, kvcache_set(self->c, "k", 1, self->pattern + 1, len, 0));
		ASSERT_EQ(len, kvcache_get_alloc(self->c, "k", 1, &self->buf, &self->size));
		EXPECT_EQ(0, memcmp(self->buf, self->pattern + 1, len));
		EXPECT_EQ('\0', self->buf[len]);
		ASSERT_EQ(len,
			  kvcache_get_versioned_alloc(self->c, "k", 1, &fresh, &size, &version));
		EXPECT_EQ(0, memcmp(fresh, self->buf, len + 1));
		EXPECT_EQ(0, kvcache_cas(self->c, "k", 1, "", 0, 0, version));
		free(fresh);
	}
	/* A read that did not fit counts as no hit. */
	EXPECT_EQ(2 * ARRAY_SIZE(lengths), stats(self->fd).keyspace_hits);
}

static void write_two_lengths(int fd, const char *pattern)
{
	for (int i = 0;; i++)
		require(!set(fd, "k", pattern, i % 2 ? 50 * KB : 5 * KB, 0));
}

TEST_F(cache, a_value_that_changes_length_is_read_whole)
{
	pid_t writer = in_child(write_two_lengths(self->fd, self->pattern));

	ASSERT_TRUE(eventually(exists(self->fd, "k")));
	for (int i = 0; i < 500; i++) {
		char *buf = NULL;
		size_t size = 0;
		ssize_t len = kvcache_get_alloc(self->c, "k", 1, &buf, &size);

		require(len == 5 * KB || len == 50 * KB);
		require(!memcmp(buf, self->pattern, len));
		free(buf);
	}
	kill_child(writer);
}

TEST_F(cache, a_scan_grows_its_buffer)
{
	uint64_t cursor = 0;
	int listed = 0;

	for (int i = 0; i < 200; i++)
		ASSERT_EQ(0, kvcache_set(self->c, self->pattern + i, KVCACHE_KEY_MAX, "", 0, 0));
	do {
		int count = kvcache_scan_alloc(self->c, &cursor, NULL, 0, 100, &self->buf,
					       &self->size);

		ASSERT_LE(0, count);
		for (const void *pos = self->buf; count--; listed++) {
			size_t len;
			const void *key = kvcache_scan_key(&pos, &len);

			EXPECT_EQ(1, kvcache_exists(self->c, key, len));
		}
	} while (cursor);
	EXPECT_LE(200, listed);
}

TEST_F(cache, many_keys_are_set_got_and_deleted)
{
	EXPECT_EQ(0, kvcache_get_many(self->c, NULL, NULL, 0, &self->buf, &self->size));
	ASSERT_EQ(0, kvcache_set_many(self->c, self->keys, self->values, MANY, HOUR_MS, NULL));
	EXPECT_LT(MINUTE_MS, ttl_of(self->fd, "key:4999"));
	EXPECT_EQ(100, kvcache_del_many(self->c, self->keys + 100, 100));

	ASSERT_EQ(MANY - 100,
		  kvcache_get_many(self->c, self->keys, self->got, MANY, &self->buf, &self->size));
	for (int i = 0; i < MANY; i++)
		ASSERT_TRUE(i / 100 == 1 ? !self->got[i].iov_base :
			    is_same(self->got[i], self->values[i]));
	EXPECT_EQ(MANY - 100, stats(self->fd).keyspace_hits);
	EXPECT_EQ(MANY - 100, kvcache_del_many(self->c, self->keys, MANY));
	EXPECT_EQ(0, stats(self->fd).keys);
}

TEST_F(cache, one_refused_key_does_not_stop_the_rest)
{
	int errors[200];

	ASSERT_EQ(0, configure(self->fd, "maxmemory=1mb"));
	self->keys[3] = (struct iovec){ self->pattern, KVCACHE_KEY_MAX + 1 };
	self->values[70] = (struct iovec){ self->pattern, MB };
	EXPECT_EQ(-ENAMETOOLONG,
		  kvcache_set_many(self->c, self->keys, self->values, 200, 0, errors));
	for (int i = 0; i < 200; i++)
		EXPECT_EQ(i == 3 ? -ENAMETOOLONG : i == 70 ? -ENOSPC : 0, errors[i]);
	EXPECT_EQ(198, stats(self->fd).keys);

	EXPECT_EQ(-ENAMETOOLONG,
		  kvcache_get_many(self->c, self->keys, self->got, 200, &self->buf, &self->size));
	EXPECT_EQ(-ENAMETOOLONG, kvcache_del_many(self->c, self->keys, 200));
	EXPECT_EQ(0, stats(self->fd).keys);
	EXPECT_EQ(-ERANGE, kvcache_set_many(self->c, self->keys, self->values, 2, -1, NULL));
}

TEST_F(cache, a_transaction_sets_many_keys_at_one_instant)
{
	struct kvcache *txn;

	ASSERT_EQ(0, kvcache_begin(self->c, &txn, KVCACHE_TXN_LIMIT_MAX_MS));
	EXPECT_EQ(0, kvcache_set_many(txn, self->keys, self->values, 200, 0, NULL));
	EXPECT_EQ(200, kvcache_get_many(txn, self->keys, self->got, 300, &self->buf, &self->size));
	for (int i = 0; i < 200; i++)
		ASSERT_TRUE(is_same(self->got[i], self->values[i]));
	EXPECT_EQ(0, stats(self->fd).keys);
	EXPECT_EQ(0, kvcache_commit(txn));
	EXPECT_EQ(200, stats(self->fd).keys);
	kvcache_close(txn);
}

TEST_F(cache, one_refused_key_does_not_stop_the_rest_of_a_transaction)
{
	struct kvcache *txn;
	int errors[70];

	self->keys[3] = (struct iovec){ self->pattern, KVCACHE_KEY_MAX + 1 };
	ASSERT_EQ(0, kvcache_begin(self->c, &txn, KVCACHE_TXN_LIMIT_MAX_MS));
	EXPECT_EQ(-ENAMETOOLONG, kvcache_set_many(txn, self->keys, self->values, 70, 0, errors));
	for (int i = 0; i < 70; i++)
		EXPECT_EQ(i == 3 ? -ENAMETOOLONG : 0, errors[i]);
	EXPECT_EQ(-ENAMETOOLONG, kvcache_del_many(txn, self->keys, 68));
	EXPECT_EQ(0, kvcache_commit(txn));
	EXPECT_EQ(2, stats(self->fd).keys);
	kvcache_close(txn);
}

TEST_HARNESS_MAIN
