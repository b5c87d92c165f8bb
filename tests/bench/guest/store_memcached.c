// SPDX-License-Identifier: GPL-2.0-only
/* memcached, through its text protocol. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server.h"
#include "store.h"

static void memcached_open(uint64_t cap_bytes)
{
	char cap[24];
	const char *const argv[] = {
		"memcached", "-u", "root", "-s", SERVER_SOCKET, "-m", cap, "-I", "2m", NULL,
	};

	snprintf(cap, sizeof(cap), "%" PRIu64, cap_bytes / MIB);
	server_start(argv);
}

static struct found memcached_get_many(const struct key *keys, size_t count)
{
	const size_t len_offset = strlen("VALUE ") + KEY_LEN + strlen(" 0 ");
	struct found found = { 0 };
	const char *line;

	send_literal("get");
	for (size_t i = 0; i < count; i++) {
		send_literal(" ");
		send_bytes(&keys[i], KEY_LEN);
	}
	send_literal("\r\n");
	for (line = receive_line(); *line == 'V'; line = receive_line()) {
		size_t len = strtoul(line + len_offset, NULL, 10);

		receive_value(len);
		found.keys++;
		found.bytes += len;
	}
	if (strcmp(line, "END") != 0)
		die("memcached replied \"%s\"", line);
	return found;
}

static ssize_t memcached_get(const struct key *key)
{
	struct found found = memcached_get_many(key, 1);

	return found.keys ? (ssize_t)found.bytes : -1;
}

static size_t memcached_set_many(const struct key *keys, size_t count, size_t len, int64_t ttl_ms)
{
	size_t done = 0;

	for (size_t i = 0; i < count; i++) {
		send_literal("set ");
		send_bytes(&keys[i], KEY_LEN);
		send_literal(" 0 ");
		send_number((ttl_ms + 999) / 1000);
		send_literal(" ");
		send_number(len);
		send_literal("\r\n");
		send_bytes(value_source, len);
		send_literal("\r\n");
	}
	while (count--) {
		const char *line = receive_line();

		if (!strcmp(line, "STORED"))
			done++;
		else if (!strstr(line, "out of memory"))
			die("memcached replied \"%s\"", line);
	}
	return done;
}

static bool memcached_set(const struct key *key, size_t len, int64_t ttl_ms)
{
	return memcached_set_many(key, 1, len, ttl_ms);
}

/* The meta command, which creates a missing counter as INCR does. */
static void memcached_incr(const struct key *key)
{
	const char *line;

	send_literal("ma ");
	send_bytes(key, KEY_LEN);
	send_literal(" N0 v\r\n");
	line = receive_line();
	if (strncmp(line, "VA ", 3) != 0)
		die("memcached replied \"%s\"", line);
	receive_line();
}

static uint64_t memcached_count(void)
{
	static const char label[] = "STAT curr_items ";
	uint64_t count = 0;

	send_literal("stats\r\n");
	for (const char *line = receive_line(); *line == 'S'; line = receive_line())
		if (!strncmp(line, label, strlen(label)))
			count = parse_number(line + strlen(label));
	return count;
}

const struct store memcached_store = {
	.name = "memcached",
	.open = memcached_open,
	.close = server_stop,
	.get = memcached_get,
	.set = memcached_set,
	.incr = memcached_incr,
	.get_many = memcached_get_many,
	.set_many = memcached_set_many,
	.count = memcached_count,
};
