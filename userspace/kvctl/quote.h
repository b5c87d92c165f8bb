/* SPDX-License-Identifier: GPL-2.0-only */
/* Printing bytes, sizes and counts for people. */
#ifndef KVCTL_QUOTE_H
#define KVCTL_QUOTE_H

#include <stdio.h>

#include "resp/buffer.h"

/* Writes @bytes to stdout unchanged. */
void print_bytes(struct slice bytes);
/* In double quotes, with redis-cli's escapes: kvctl reads it back as it was. */
void print_quoted(FILE *out, struct slice bytes);
/* As it is, but for the control characters, which a terminal would obey. */
void print_sanitized(FILE *out, struct slice text);

/* A short string that lives to the end of the expression that made it. */
struct label {
	char text[176];
};

/* The start of @bytes, quoted, for a message. */
struct label quoted(struct slice bytes);
/* Such as "512B" or "1.5M", in powers of 1024. */
struct label size_label(uint64_t bytes);
/* Such as "512" or "120.5k", in powers of 1000. */
struct label count_label(uint64_t count);

#endif
