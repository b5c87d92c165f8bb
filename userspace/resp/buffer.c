// SPDX-License-Identifier: GPL-2.0-only
/* Borrowed and owned runs of bytes. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "buffer.h"

#define BUFFER_MIN_BYTES	256

bool slice_equal(struct slice a, struct slice b)
{
	return a.len == b.len && (!a.len || !memcmp(a.data, b.data, a.len));
}

bool slice_is(struct slice slice, const char *word)
{
	return slice.len == strlen(word) &&
	       (!slice.len || !strncasecmp(slice.data, word, slice.len));
}

bool slice_to_uint(struct slice slice, uint64_t *out)
{
	uint64_t sum = 0;

	if (!slice.len || (slice.data[0] == '0' && slice.len > 1))
		return false;
	for (size_t i = 0; i < slice.len; i++) {
		unsigned int digit = (unsigned char)slice.data[i] - '0';

		if (digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*out = sum;
	return true;
}

bool slice_to_int(struct slice slice, int64_t *out)
{
	bool negative = slice.len && slice.data[0] == '-';
	uint64_t size;

	if (negative)
		slice = slice_from(slice, 1);
	if (!slice_to_uint(slice, &size) || size - negative > INT64_MAX)
		return false;
	*out = (int64_t)(negative ? 0 - size : size);
	return true;
}

bool slice_to_bytes(struct slice slice, uint64_t *out)
{
	static const struct {
		const char *name;
		uint64_t bytes;
	} units[] = {
		{ "", 1 }, { "b", 1 }, { "k", 1000 }, { "kb", 1 << 10 }, { "m", 1000000 },
		{ "mb", 1 << 20 }, { "g", 1000000000 }, { "gb", 1 << 30 }, { 0 }
	};
	struct slice digits = { slice.data, 0 };

	while (digits.len < slice.len && isdigit((unsigned char)slice.data[digits.len]))
		digits.len++;
	for (size_t i = 0; units[i].name; i++)
		if (slice_is(slice_from(slice, digits.len), units[i].name))
			return slice_to_uint(digits, out) &&
			       !__builtin_mul_overflow(*out, units[i].bytes, out);
	return false;
}

bool buffer_grow(struct buffer *buffer, size_t extra)
{
	size_t size = buffer->size + buffer->size / 2;
	char *data = NULL;

	if (extra < SIZE_MAX / 2 - buffer->len) {
		if (size <= buffer->len + extra)
			size = buffer->len + extra + BUFFER_MIN_BYTES;
		data = realloc(buffer->data, size);
	}
	if (!data) {
		buffer->failed = true;
		return false;
	}
	buffer->data = data;
	buffer->size = size;
	return true;
}

void buffer_append(struct buffer *buffer, const void *data, size_t len)
{
	void *room = buffer_reserve(buffer, len);

	if (!room || !len)
		return;
	memcpy(room, data, len);
	buffer->len += len;
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list args)
{
	char *text;
	int len = vasprintf(&text, format, args);

	if (len < 0) {
		buffer->failed = true;
		return;
	}
	buffer_append(buffer, text, len);
	free(text);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buffer_vprintf(buffer, format, args);
	va_end(args);
}

void buffer_consume(struct buffer *buffer, size_t len)
{
	buffer->len -= len;
	if (len && buffer->len)
		memmove(buffer->data, buffer->data + len, buffer->len);
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
