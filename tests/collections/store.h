/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stands in for libkvcache, with one key whose value a test can read and change. Unlike the
 * commands' stand-in for the kernel it patches in place, so values can be of full size.
 */
#ifndef TESTS_COLLECTIONS_STORE_H
#define TESTS_COLLECTIONS_STORE_H

#include "collections/collection.h"

#define THE_KEY slice_of("key")

extern struct stored {
	struct buffer value;
	enum kvcache_type type;		/* KVCACHE_TYPE_STRING while the key is absent */
	size_t read_bytes, written_bytes;
} stored;

void store_set(enum kvcache_type type, struct slice value);

#endif
