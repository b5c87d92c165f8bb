/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A record is a key and a value, after a head that has their lengths:
 *
 *   key's length | value's length | key | value
 *
 * A length takes one to four bytes. Each holds seven bits, lowest first, and has its top bit set if
 * another follows. So a short record has two bytes of overhead.
 */
#ifndef COLLECTIONS_RECORD_H
#define COLLECTIONS_RECORD_H

#include "resp/buffer.h"

#define LENGTH_MAX_BYTES	4
#define LENGTH_MAX		((1U << 7 * LENGTH_MAX_BYTES) - 1)
#define HEAD_MAX_BYTES		(2 * LENGTH_MAX_BYTES)

struct record {
	struct slice key, value;
};

struct head {
	size_t len;		/* its own */
	size_t key_len, value_len;
};

/* Returns the address after the length, or NULL if it does not end before @end. */
static inline const char *length_read(const char *at, const char *end, size_t *len)
{
	*len = 0;
	for (int i = 0; i < LENGTH_MAX_BYTES && at < end; i++, at++) {
		*len |= (size_t)(*at & 0x7f) << 7 * i;
		if (!(*at & 0x80))
			return at + 1;
	}
	return NULL;
}

static inline char *length_write(char *at, size_t len)
{
	for (; len > 0x7f; len >>= 7)
		*at++ = (char)(len | 0x80);
	*at = (char)len;
	return at + 1;
}

/* Most heads are two bytes, and loops over all the records of a node take a short cut for those. */
static inline bool head_is_short(const char *at)
{
	return !((at[0] | at[1]) & 0x80);
}

/* Returns false if @bytes do not start with a whole head. */
static inline bool head_read(struct slice bytes, struct head *head)
{
	const char *end = bytes.data + bytes.len, *at = bytes.data;

	if (bytes.len >= 2 && head_is_short(at)) {
		*head = (struct head){ 2, (uint8_t)at[0], (uint8_t)at[1] };
		return true;
	}
	at = length_read(at, end, &head->key_len);
	at = at ? length_read(at, end, &head->value_len) : NULL;
	if (at)
		head->len = at - bytes.data;
	return at;
}

/* Returns the address after the head. */
static inline char *head_write(char *at, size_t key_len, size_t value_len)
{
	return length_write(length_write(at, key_len), value_len);
}

static inline size_t head_record_len(const struct head *head)
{
	return head->len + head->key_len + head->value_len;
}

/* The record that starts at @start, with this head. */
static inline struct record head_record(const struct head *head, const char *start)
{
	const char *key = start + head->len;

	return (struct record){ { key, head->key_len }, { key + head->key_len, head->value_len } };
}

#endif
