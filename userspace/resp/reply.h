/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writing replies in RESP2 or RESP3, Redis's wire protocols. A request is an array of
 * bulk strings, so these functions write requests too.
 */
#ifndef RESP_REPLY_H
#define RESP_REPLY_H

#include "buffer.h"

/* Output so far. If memory runs out, @bytes.failed is set: no function here returns an error. */
struct reply {
	struct buffer bytes;
	bool resp3;
};

void reply_status(struct reply *reply, const char *status);
/* @format starts with the code, such as "ERR". CR and LF become spaces. */
__attribute__((format(printf, 2, 3)))
void reply_error(struct reply *reply, const char *format, ...);
__attribute__((format(printf, 2, 0)))
void reply_verror(struct reply *reply, const char *format, va_list args);
void reply_integer(struct reply *reply, int64_t number);
void reply_bulk(struct reply *reply, struct slice bytes);
void reply_string(struct reply *reply, const char *text);
/* A bulk string of @number in decimal. */
void reply_decimal(struct reply *reply, uint64_t number);
/* Text for people to read: a verbatim string in RESP3, and a bulk string in RESP2. */
void reply_text(struct reply *reply, struct slice text);
void reply_null(struct reply *reply);
void reply_null_array(struct reply *reply);
/* These write only a header. The caller then writes the elements. */
void reply_array(struct reply *reply, size_t count);
void reply_set(struct reply *reply, size_t count);
void reply_map(struct reply *reply, size_t pairs);

#endif
