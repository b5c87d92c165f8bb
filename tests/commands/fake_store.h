/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The keys of the stand-in for the kernel: a short array, searched from end to end.
 *
 * Keys and values are blobs, which never change and are shared by counting references. So a copy
 * of a whole store is cheap, and a transaction is undone by going back to such a copy.
 */
#ifndef TESTS_COMMANDS_FAKE_STORE_H
#define TESTS_COMMANDS_FAKE_STORE_H

#include "resp/buffer.h"

#define STORE_KEYS_MAX	256

struct blob {
	size_t references;
	size_t len;
	uint32_t type;		/* of a value, as in the flags of an operation */
	char bytes[];
};

struct entry {
	struct blob *key;
	struct blob *value;
	uint64_t version;
	uint64_t first_version;	/* entries are in this order, so it serves as SCAN's cursor */
	int64_t deadline_ms;	/* Unix time, or KVCACHE_NO_DEADLINE */
};

/* A zeroed struct is an empty store. */
struct store {
	size_t count;
	size_t used_bytes;	/* of keys and values */
	struct entry entries[STORE_KEYS_MAX];
};

/* Returns @len zeroes, with one reference. */
struct blob *blob_new(size_t len);
struct blob *blob_of(struct slice bytes);
struct blob *blob_get(struct blob *blob);
void blob_put(struct blob *blob);

static inline struct slice blob_slice(const struct blob *blob)
{
	return (struct slice){ blob->bytes, blob->len };
}

/* Returns NULL for a missing key. Removing any key moves the entries after it. */
struct entry *store_find(struct store *store, struct slice key);
/* Takes over the caller's reference to @value. A new key needs a free entry. */
struct entry *store_put(struct store *store, struct slice key, struct blob *value,
			uint64_t version);
void store_remove(struct store *store, struct slice key);
/* Returns how many keys it removed. */
size_t store_remove_prefix(struct store *store, struct slice prefix);
void store_clear(struct store *store);
/* Replaces all that @to holds. */
void store_copy(struct store *to, const struct store *from);

#endif
