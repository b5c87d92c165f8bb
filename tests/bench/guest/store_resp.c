// SPDX-License-Identifier: GPL-2.0-only
/* Redis, Valkey and kvcache-gateway, through one client. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server.h"
#include "store.h"

static void send_key(const struct key *key)
{
	char bulk[] = "$16\r\n0123456789abcdef\r\n";

	memcpy(bulk + 5, key, KEY_LEN);
	send_literal(bulk);
}

static int64_t number_in(const char *line, char type)
{
	if (*line != type)
		die("%s replied \"%s\"", store->name, line);
	return strtoll(line + 1, NULL, 10);
}

static ssize_t rest_of_bulk(const char *line)
{
	ssize_t len = number_in(line, '$');

	if (len >= 0)
		receive_value(len);
	return len;
}

static struct found receive_bulks(size_t count)
{
	struct found found = { 0 };

	while (count--) {
		ssize_t len = rest_of_bulk(receive_line());

		if (len >= 0) {
			found.keys++;
			found.bytes += len;
		}
	}
	return found;
}

static bool is_refusal(const char *line)
{
	return *line == '-' && !strncmp(line, "-OOM", 4);
}

static bool receive_stored(void)
{
	const char *line = receive_line();

	if (*line != '+' && !is_refusal(line))
		die("%s replied \"%s\"", store->name, line);
	return *line == '+';
}

static void send_get(const struct key *key)
{
	send_literal("*2\r\n$3\r\nGET\r\n");
	send_key(key);
}

static ssize_t resp_get(const struct key *key)
{
	send_get(key);
	return rest_of_bulk(receive_line());
}

static struct found resp_get_pipelined(const struct key *keys, size_t count)
{
	for (size_t i = 0; i < count; i++)
		send_get(&keys[i]);
	return receive_bulks(count);
}

static struct found resp_get_many(const struct key *keys, size_t count)
{
	send_literal("*");
	send_number(count + 1);
	send_literal("\r\n$4\r\nMGET\r\n");
	for (size_t i = 0; i < count; i++)
		send_key(&keys[i]);
	return receive_bulks(number_in(receive_line(), '*'));
}

static size_t resp_set_many(const struct key *keys, size_t count, size_t len, int64_t ttl_ms)
{
	char ttl[24];
	int ttl_len = ttl_ms ? snprintf(ttl, sizeof(ttl), "%" PRId64, ttl_ms) : 0;
	size_t done = 0;

	for (size_t i = 0; i < count; i++) {
		if (ttl_ms)
			send_literal("*5\r\n$3\r\nSET\r\n");
		else
			send_literal("*3\r\n$3\r\nSET\r\n");
		send_key(&keys[i]);
		send_bulk(value_source, len);
		if (ttl_ms) {
			send_literal("$2\r\nPX\r\n");
			send_bulk(ttl, ttl_len);
		}
	}
	while (count--)
		done += receive_stored();
	return done;
}

static bool resp_set(const struct key *key, size_t len, int64_t ttl_ms)
{
	return resp_set_many(key, 1, len, ttl_ms);
}

/* SET NX GET is a GET with a SET on a miss, in a form that can be pipelined. */
static size_t resp_fetch_many(const struct key *keys, size_t count, size_t len)
{
	for (size_t i = 0; i < count; i++) {
		send_literal("*5\r\n$3\r\nSET\r\n");
		send_key(&keys[i]);
		send_bulk(value_source, len);
		send_literal("$2\r\nNX\r\n$3\r\nGET\r\n");
	}
	return receive_bulks(count).keys;
}

static void resp_incr(const struct key *key)
{
	send_literal("*2\r\n$4\r\nINCR\r\n");
	send_key(key);
	number_in(receive_line(), ':');
}

static uint64_t resp_count(void)
{
	send_literal("DBSIZE\r\n");
	return number_in(receive_line(), ':');
}

static void resp_allow(uint64_t bytes)
{
	static const char label[] = "used_memory:";
	uint64_t used = 0;

	send_literal("INFO memory\r\n");
	number_in(receive_line(), '$');
	for (const char *line = receive_line(); *line; line = receive_line())
		if (!strncmp(line, label, strlen(label)))
			used = parse_number(line + strlen(label));
	send_literal("CONFIG SET maxmemory ");
	send_number(used + bytes);
	send_literal("\r\n");
	receive_stored();
}

static void start(const char *program, uint64_t cap_bytes)
{
	char cap[24];
	const char *const argv[] = {
		program, "--port", "0", "--unixsocket", SERVER_SOCKET, "--save", "",
		"--logfile", "/dev/null", "--maxmemory", cap, "--maxmemory-policy", store_policy,
		NULL,
	};

	snprintf(cap, sizeof(cap), "%" PRIu64, cap_bytes);
	server_start(argv);
}

static void redis_open(uint64_t cap_bytes)
{
	start("redis-server", cap_bytes);
}

static void valkey_open(uint64_t cap_bytes)
{
	start("valkey-server", cap_bytes);
}

static void gateway_open(uint64_t cap_bytes)
{
	const char *const argv[] = { "kvcache-gateway", "--unixsocket", SERVER_SOCKET, NULL };

	kvcache_store.open(cap_bytes);
	kvcache_store.close();
	server_start(argv);
}

#define RESP_STORE(store_name, open_function) {	\
	.name = (store_name),			\
	.open = (open_function),		\
	.close = server_stop,			\
	.get = resp_get,			\
	.set = resp_set,			\
	.incr = resp_incr,			\
	.get_many = resp_get_many,		\
	.get_pipelined = resp_get_pipelined,	\
	.set_many = resp_set_many,		\
	.fetch_many = resp_fetch_many,		\
	.count = resp_count,			\
	.allow = resp_allow,			\
}

const struct store redis_store = RESP_STORE("redis", redis_open);
const struct store valkey_store = RESP_STORE("valkey", valkey_open);
const struct store gateway_store = RESP_STORE("gateway", gateway_open);
