// SPDX-License-Identifier: GPL-2.0-only
/* LMDB on tmpfs without sync: one transaction an operation, and no TTL. */
#include <string.h>
#include <unistd.h>

#include <lmdb.h>

#include "store.h"

#define DATABASE "/tmp/kvbench.mdb"

static MDB_env *environment;
static MDB_txn *reader;
static MDB_dbi table;

static void check(int error)
{
	if (error)
		die("LMDB: %s", mdb_strerror(error));
}

static void lmdb_open(uint64_t cap_bytes)
{
	check(mdb_env_create(&environment));
	check(mdb_env_set_mapsize(environment, cap_bytes));
	check(mdb_env_open(environment, DATABASE, MDB_NOSUBDIR | MDB_NOSYNC | MDB_WRITEMAP,
			   0600));
	check(mdb_txn_begin(environment, NULL, MDB_RDONLY, &reader));
	check(mdb_dbi_open(reader, NULL, 0, &table));
	mdb_txn_reset(reader);
}

static void lmdb_close(void)
{
	mdb_txn_abort(reader);
	mdb_env_close(environment);
	unlink(DATABASE);
	unlink(DATABASE "-lock");
}

/* Copies the value out, since it is valid only within the transaction. */
static ssize_t lookup(const struct key *key)
{
	MDB_val name = { KEY_LEN, (void *)key }, value;
	int error = mdb_get(reader, table, &name, &value);

	if (error == MDB_NOTFOUND)
		return -1;
	check(error);
	memcpy(value_sink, value.mv_data, value.mv_size);
	return (ssize_t)value.mv_size;
}

static ssize_t lmdb_get(const struct key *key)
{
	ssize_t len;

	check(mdb_txn_renew(reader));
	len = lookup(key);
	mdb_txn_reset(reader);
	return len;
}

static struct found lmdb_get_many(const struct key *keys, size_t count)
{
	struct found found = { 0 };

	check(mdb_txn_renew(reader));
	for (size_t i = 0; i < count; i++) {
		ssize_t len = lookup(&keys[i]);

		if (len >= 0) {
			found.keys++;
			found.bytes += len;
		}
	}
	mdb_txn_reset(reader);
	return found;
}

static size_t lmdb_set_many(const struct key *keys, size_t count, size_t len, int64_t ttl_ms)
{
	MDB_txn *writer;

	if (ttl_ms)
		return 0;
	check(mdb_txn_begin(environment, NULL, 0, &writer));
	for (size_t i = 0; i < count; i++) {
		MDB_val name = { KEY_LEN, (void *)&keys[i] }, value = { len, value_source };

		check(mdb_put(writer, table, &name, &value, 0));
	}
	check(mdb_txn_commit(writer));
	return count;
}

static bool lmdb_set(const struct key *key, size_t len, int64_t ttl_ms)
{
	return lmdb_set_many(key, 1, len, ttl_ms);
}

const struct store lmdb_store = {
	.name = "lmdb",
	.open = lmdb_open,
	.close = lmdb_close,
	.get = lmdb_get,
	.set = lmdb_set,
	.get_many = lmdb_get_many,
	.set_many = lmdb_set_many,
};
