// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "stamp.h"

#define ODD_STEP UINT64_C(0x9e3779b97f4a7c15)

static uint64_t random_state;

static uint64_t mix(uint64_t bits)
{
	bits = (bits ^ bits >> 32) * ODD_STEP;
	bits = (bits ^ bits >> 29) * ODD_STEP;
	return bits ^ bits >> 32;
}

void seed_random(uint64_t seed)
{
	random_state = mix(seed);
}

uint64_t random_bits(void)
{
	random_state += ODD_STEP;
	return mix(random_state);
}

uint32_t random_below(uint32_t limit)
{
	return (random_bits() >> 32) * limit >> 32;
}

bool one_in(uint32_t odds)
{
	return !random_below(odds);
}

uint64_t hash_bytes(const void *bytes, size_t len)
{
	const unsigned char *byte = bytes;
	uint64_t hash = len;

	while (len--)
		hash = (hash + *byte++) * ODD_STEP;
	return mix(hash);
}

static uint64_t first_word(size_t len, const char *key, uint64_t serial)
{
	return mix(hash_bytes(key, strlen(key)) + serial * ODD_STEP + len);
}

void stamp(void *value, size_t len, const char *key, uint64_t serial)
{
	bool has_serial = len >= STAMP_SERIAL_LEN;
	uint64_t word = first_word(len, key, has_serial ? serial : 0);
	size_t at = has_serial ? sizeof(serial) : 0;
	char *bytes = value;

	memcpy(bytes, &serial, at);
	for (; at + sizeof(word) <= len; at += sizeof(word), word += ODD_STEP)
		memcpy(bytes + at, &word, sizeof(word));
	memcpy(bytes + at, &word, len - at);
}

uint64_t serial_of(const void *value, size_t len)
{
	uint64_t serial = 0;

	if (len >= STAMP_SERIAL_LEN)
		memcpy(&serial, value, sizeof(serial));
	return serial;
}

bool is_stamped(const void *value, size_t len, const char *key)
{
	uint64_t word = first_word(len, key, serial_of(value, len));
	size_t at = len >= STAMP_SERIAL_LEN ? sizeof(word) : 0;
	const char *bytes = value;

	for (; at + sizeof(word) <= len; at += sizeof(word), word += ODD_STEP)
		if (memcmp(bytes + at, &word, sizeof(word)) != 0)
			return false;
	return memcmp(bytes + at, &word, len - at) == 0;
}

bool is_filled_with(const void *bytes, size_t len, unsigned char byte)
{
	const unsigned char *first = bytes;

	return !len || (*first == byte && memcmp(first, first + 1, len - 1) == 0);
}
