// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli.h"
#include "quote.h"
#include "redis.h"

#define ITEM_MAX_BYTES (RESP_BULK_MAX + RESP_LINE_MAX)

/* A socket's timeout comes back under these two names. */
static const char *describe(int code)
{
	if (code == EAGAIN || code == EINPROGRESS)
		return "no answer within --timeout";
	return strerror(code);
}

/* Returns a descriptor or a negative errno value. */
static int dial(const struct sockaddr *address, socklen_t len, int64_t timeout_ms)
{
	struct timeval timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000 };
	int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -errno;
	if (!setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) &&
	    !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) &&
	    !connect(fd, address, len))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

static int dial_unix(const struct redis_address *address)
{
	struct sockaddr_un path = { .sun_family = AF_UNIX };

	if (strlen(address->socket) >= sizeof(path.sun_path))
		return -ENAMETOOLONG;
	memcpy(path.sun_path, address->socket, strlen(address->socket));
	return dial((struct sockaddr *)&path, sizeof(path), address->timeout_ms);
}

static int dial_any(const struct addrinfo *found, int64_t timeout_ms)
{
	int fd = -EADDRNOTAVAIL;

	for (; found && fd < 0; found = found->ai_next)
		fd = dial(found->ai_addr, found->ai_addrlen, timeout_ms);
	return fd;
}

int redis_connect(struct redis *redis, const struct redis_address *address)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;
	int fd, err;

	if (address->socket) {
		snprintf(redis->name, sizeof(redis->name), "%s", address->socket);
		fd = dial_unix(address);
	} else {
		snprintf(redis->name, sizeof(redis->name), "%s:%s", address->host, address->port);
		err = getaddrinfo(address->host, address->port, &hints, &found);
		if (err)
			return fail("cannot find the host '%s': %s: check --host", address->host,
				    gai_strerror(err));
		fd = dial_any(found, address->timeout_ms);
		freeaddrinfo(found);
	}
	if (fd < 0)
		return fail("cannot connect to Redis at %s: %s: check that it runs and listens there",
			    redis->name, describe(-fd));
	redis->input.fd = fd;
	return EXIT_SUCCESS;
}

void redis_close(struct redis *redis)
{
	close(redis->input.fd);
	input_release(&redis->input);
	buffer_release(&redis->requests.bytes);
}

void redis_request(struct redis *redis, const char *const *words)
{
	size_t count = 0;

	while (words[count])
		count++;
	reply_array(&redis->requests, count);
	for (size_t i = 0; i < count; i++)
		reply_string(&redis->requests, words[i]);
}

void redis_request_key(struct redis *redis, const char *command, struct slice key)
{
	reply_array(&redis->requests, 2);
	reply_string(&redis->requests, command);
	reply_bulk(&redis->requests, key);
}

/* Redis reads on while its replies wait, so sending all first cannot deadlock. */
static int send_requests(struct redis *redis)
{
	struct buffer *bytes = &redis->requests.bytes;

	if (bytes->failed)
		out_of_memory();
	while (bytes->len) {
		ssize_t len = TEMP_FAILURE_RETRY(send(redis->input.fd, bytes->data, bytes->len,
						      MSG_NOSIGNAL));

		if (len < 0)
			return fail("cannot write to %s: %s", redis->name, describe(errno));
		buffer_consume(bytes, len);
	}
	return EXIT_SUCCESS;
}

int redis_read(struct redis *redis, struct resp_item *item)
{
	if (send_requests(redis))
		return EXIT_FAILURE;
	for (;;) {
		struct slice unused = input_unused(&redis->input);
		ssize_t len = unused.len ? resp_parse_item(unused, item) : 0;

		if (len > 0) {
			input_use(&redis->input, len);
			return EXIT_SUCCESS;
		}
		if (len || unused.len > ITEM_MAX_BYTES)
			return fail("%s sent %s, which is no Redis reply or too long a one: check the address",
				    redis->name, quoted(unused).text);
		len = input_fill(&redis->input);
		if (len < 0)
			return fail("cannot read from %s: %s", redis->name, describe((int)-len));
		if (!len)
			return fail("%s closed the connection: see its log, and give a port without TLS",
				    redis->name);
	}
}

int redis_check(const struct redis *redis, const char *command, const struct resp_item *item,
		enum resp_type type)
{
	struct slice text = item->text;

	if (item->type == type)
		return EXIT_SUCCESS;
	if (item->type != RESP_ERROR)
		return fail("%s does not answer %s as Redis does: check the address", redis->name,
			    command);
	if (starts_with(text, "NOAUTH"))
		return fail("%s needs a password: put it in the variable REDISCLI_AUTH",
			    redis->name);
	return fail("%s refused %s: %.*s", redis->name, command, (int)text.len, text.data);
}

int redis_expect(struct redis *redis, const char *command, struct resp_item *item,
		 enum resp_type type)
{
	return redis_read(redis, item) ?: redis_check(redis, command, item, type);
}
