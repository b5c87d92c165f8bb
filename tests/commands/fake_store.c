// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <stdlib.h>

#include "fake_store.h"

struct blob *blob_new(size_t len)
{
	struct blob *blob = calloc(1, sizeof(*blob) + len);

	assert(blob);
	blob->references = 1;
	blob->len = len;
	return blob;
}

struct blob *blob_of(struct slice bytes)
{
	struct blob *blob = blob_new(bytes.len);

	memcpy(blob->bytes, bytes.data, bytes.len);
	return blob;
}

struct blob *blob_get(struct blob *blob)
{
	blob->references++;
	return blob;
}

void blob_put(struct blob *blob)
{
	if (!--blob->references)
		free(blob);
}

static bool has_prefix(const struct entry *entry, struct slice prefix)
{
	return entry->key->len >= prefix.len && !memcmp(entry->key->bytes, prefix.data, prefix.len);
}

struct entry *store_find(struct store *store, struct slice key)
{
	for (struct entry *entry = store->entries; entry < store->entries + store->count; entry++)
		if (entry->key->len == key.len && has_prefix(entry, key))
			return entry;
	return NULL;
}

struct entry *store_put(struct store *store, struct slice key, struct blob *value, uint64_t version)
{
	struct entry *entry = store_find(store, key);

	if (entry) {
		store->used_bytes -= entry->value->len;
		blob_put(entry->value);
	} else {
		assert(store->count < STORE_KEYS_MAX);
		entry = &store->entries[store->count++];
		*entry = (struct entry){ .key = blob_of(key), .first_version = version };
		store->used_bytes += key.len;
	}
	entry->value = value;
	entry->version = version;
	store->used_bytes += value->len;
	return entry;
}

static void remove_entry(struct store *store, struct entry *entry)
{
	store->used_bytes -= entry->key->len + entry->value->len;
	blob_put(entry->key);
	blob_put(entry->value);
	store->count--;
	memmove(entry, entry + 1, (store->entries + store->count - entry) * sizeof(*entry));
}

void store_remove(struct store *store, struct slice key)
{
	struct entry *entry = store_find(store, key);

	if (entry)
		remove_entry(store, entry);
}

size_t store_remove_prefix(struct store *store, struct slice prefix)
{
	size_t count = store->count;

	for (size_t i = count; i--;)
		if (has_prefix(&store->entries[i], prefix))
			remove_entry(store, &store->entries[i]);
	return count - store->count;
}

void store_clear(struct store *store)
{
	store_remove_prefix(store, slice_of(""));
}

void store_copy(struct store *to, const struct store *from)
{
	store_clear(to);
	to->count = from->count;
	to->used_bytes = from->used_bytes;
	for (size_t i = 0; i < from->count; i++) {
		to->entries[i] = from->entries[i];
		blob_get(to->entries[i].key);
		blob_get(to->entries[i].value);
	}
}
