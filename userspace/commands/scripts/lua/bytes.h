/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers as bytes, for cmsgpack and struct. Each takes @size bytes, in either order. */
#ifndef COMMANDS_SCRIPTS_LUA_BYTES_H
#define COMMANDS_SCRIPTS_LUA_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

union float_bits {
	float number;
	uint32_t bits;
};

union double_bits {
	double number;
	uint64_t bits;
};

/* Bytes above the lowest eight are written as zero, and ignored when read. */
static inline void bytes_put(char *out, size_t size, bool big_endian, uint64_t bits)
{
	for (size_t i = 0; i < size; i++, bits >>= 8)
		out[big_endian ? size - 1 - i : i] = (char)bits;
}

static inline uint64_t bytes_get(const char *in, size_t size, bool big_endian)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < size; i++)
		bits = bits << 8 | (unsigned char)in[big_endian ? i : size - 1 - i];
	return bits;
}

/* What the @bits of a two's complement number stand for. */
static inline int64_t bits_to_signed(uint64_t bits, size_t size)
{
	uint64_t sign = size && size < sizeof(bits) ? 1ULL << (8 * size - 1) : 0;

	return (int64_t)((bits ^ sign) - sign);
}

/* For these two, @size is that of a float or of a double. */
static inline uint64_t bits_of_real(double number, size_t size)
{
	union float_bits narrow = { .number = (float)number };
	union double_bits wide = { .number = number };

	return size == sizeof(narrow) ? narrow.bits : wide.bits;
}

static inline double bits_to_real(uint64_t bits, size_t size)
{
	union float_bits narrow = { .bits = bits };
	union double_bits wide = { .bits = bits };

	return size == sizeof(narrow) ? narrow.number : wide.number;
}

#endif
