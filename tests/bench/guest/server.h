/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A server that this program starts, and one connection to it. The client is as
 * thin as it can be, so that no library's cost is put down to a peer: one write
 * for a request, and replies are parsed where they land.
 */
#ifndef BENCH_SERVER_H
#define BENCH_SERVER_H

#include <stddef.h>
#include <stdint.h>

#define SERVER_SOCKET "/tmp/kvbench.socket"

/* Returns when the program listens on SERVER_SOCKET. */
void server_start(const char *const *argv);
void server_stop(void);
/* How often the server's threads have gone to sleep. */
uint64_t server_sleeps(void);

void send_bytes(const void *bytes, size_t len);
void send_number(uint64_t number);
#define send_literal(text) send_bytes(text, sizeof(text) - 1)

/* A bulk string of RESP. */
static inline void send_bulk(const void *bytes, size_t len)
{
	send_literal("$");
	send_number(len);
	send_literal("\r\n");
	send_bytes(bytes, len);
	send_literal("\r\n");
}

/* These send what is queued first. A line lasts until the next call. */
const char *receive_line(void);
/* Drops @len bytes and the line end after them. */
void receive_value(size_t len);

#endif
