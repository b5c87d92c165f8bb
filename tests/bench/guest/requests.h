/* SPDX-License-Identifier: GPL-2.0-only */
/* Any command, for a server that speaks RESP. */
#ifndef BENCH_REQUESTS_H
#define BENCH_REQUESTS_H

#include "server.h"
#include "store.h"

/* Starts a request. The caller sends that many @arguments. */
void send_name(const char *name, size_t arguments);
void send_key(char family, uint64_t number);
/* A whole request. @argument may be NULL. */
void send_on_key(const char *name, char family, uint64_t number, const char *argument);
/* Takes whole replies, none of which may be an error or nil. */
void receive_replies(size_t count);

#endif
