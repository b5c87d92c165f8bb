// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "keys.h"

static char written[STAMPED_MAX], fetched[STAMPED_MAX];

const char *key_of(const char *prefix, unsigned int number)
{
	static char key[128];

	require(snprintf(key, sizeof(key), "%s:%u", prefix, number) < (int)sizeof(key));
	return key;
}

long set_stamped(int fd, const char *key, size_t len, int64_t ttl_ms)
{
	static uint64_t serial;

	require(len <= sizeof(written));
	stamp(written, len, key, ++serial);
	return set(fd, key, written, len, ttl_ms);
}

long get_stamped(int fd, const char *key)
{
	long len = get(fd, key, fetched, sizeof(fetched));

	if (len != -ENOENT && (len < 0 || len > STAMPED_MAX || !is_stamped(fetched, len, key)))
		die("GET %s gave %ld, and no value of that key", key, len);
	return len;
}

uint64_t last_serial(void)
{
	return serial_of(fetched, STAMP_SERIAL_LEN);
}

void fill(int fd, const char *prefix, unsigned int count, size_t len, int64_t ttl_ms)
{
	for (unsigned int i = 0; i < count; i++)
		if (set_stamped(fd, key_of(prefix, i), len, ttl_ms))
			die("SET %s of %zu bytes failed", key_of(prefix, i), len);
}

unsigned int fill_to_cap(int fd, const char *prefix, size_t len, int64_t ttl_ms)
{
	uint64_t evicted = stats(fd).evicted_keys;
	unsigned int count = 0;

	while (count % 8 || stats(fd).evicted_keys == evicted) {
		long result = set_stamped(fd, key_of(prefix, count), len, ttl_ms);

		if (result == -ENOSPC)
			break;
		require(!result);
		count++;
	}
	return count;
}

unsigned int read_keys(int fd, const char *prefix, unsigned int count)
{
	unsigned int hits = 0;

	for (unsigned int i = 0; i < count; i++)
		hits += get_stamped(fd, key_of(prefix, i)) >= 0;
	return hits;
}

unsigned int count_keys(int fd, const char *prefix, unsigned int count)
{
	unsigned int present = 0;

	for (unsigned int i = 0; i < count; i++)
		present += exists(fd, key_of(prefix, i));
	return present;
}

long scan_step(int fd, struct kvcache_scan *scan, void (*found)(const char *key, void *context),
	       void *context)
{
	static char records[64 * KB];
	char key[KVCACHE_KEY_MAX + 1];
	uint32_t at = 0, len;
	long count;

	scan->buf = address(records);
	scan->buf_len = scan->buf_len ?: sizeof(records);
	scan->buf_used = 0;
	count = call(fd, KVCACHE_IOC_SCAN, scan);
	for (long i = 0; i < count; i++) {
		memcpy(&len, records + at, sizeof(len));
		require(len <= KVCACHE_KEY_MAX && at + sizeof(len) + len <= scan->buf_len);
		memcpy(key, records + at + sizeof(len), len);
		key[len] = '\0';
		found(key, context);
		at += sizeof(len) + len;
	}
	require(count < 0 || at == scan->buf_used);
	return count;
}

void scan_to_end(int fd, struct kvcache_scan scan, void (*found)(const char *key, void *context),
		 void *context)
{
	do
		require(scan_step(fd, &scan, found, context) >= 0);
	while (scan.cursor);
}
