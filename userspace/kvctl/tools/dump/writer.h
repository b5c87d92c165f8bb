/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing keys as the requests of a dump. */
#ifndef KVCTL_TOOLS_DUMP_WRITER_H
#define KVCTL_TOOLS_DUMP_WRITER_H

#include "dump.h"
#include "resp/reply.h"

/* Set @out, and @format to DUMP_STRINGS. Leave the rest zero. */
struct writer {
	FILE *out;
	enum dump_format format;
	struct dump_counts counts;
	unsigned long crc;
	struct reply framing;	/* what is yet to be written */
	struct reply elements;	/* the words of a collection's next request */
};

/* @value and @result are from a GET. A value that cannot be read is reported, and omitted. */
void write_key(struct writer *writer, struct slice key, struct slice value,
	       const struct kvcache_result *result);
void write_trailer(struct writer *writer);
void writer_release(struct writer *writer);

#endif
