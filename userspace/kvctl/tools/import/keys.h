/* SPDX-License-Identifier: GPL-2.0-only */
/* Copying keys of known names from Redis, and counting those that cannot be copied. */
#ifndef KVCTL_TOOLS_IMPORT_KEYS_H
#define KVCTL_TOOLS_IMPORT_KEYS_H

#include <stdlib.h>

#include "kvctl/tools/elements.h"
#include "kvctl/tools/loader.h"
#include "source.h"

enum skip_reason {
	SKIP_STREAM,
	SKIP_OTHER,	/* a type of a module, or of a later Redis */
	SKIP_LONG_KEY,
	SKIP_LONG_VALUE,
	SKIP_LARGE_COLLECTION,
	SKIP_FIELD_TTL,
	SKIP_CHANGING_LIST,
	SKIP_STRAY,	/* on a node that does not serve its slot, where no client sees it */
	SKIP_REASONS
};

struct import {
	struct source source;
	struct loader loader;
	uint64_t skipped[SKIP_REASONS];
};

/* Set @name, and leave the rest zero. */
struct import_key {
	struct slice name;
	bool done;		/* copied, skipped or gone */
	int64_t value_len;	/* negative unless it is a string to fetch */
	const struct collection_kind *kind;	/* NULL unless it is a collection to fetch */
	int changes;		/* how many reads of that collection saw it change */
	struct server *server;	/* where to send the next query about it */
	bool in_multi;		/* the last query was sent in a transaction */
	bool asking;		/* that server takes the key only after ASKING */
};

/* Adds the key to @count, one of the import's counters, and is done with it. Returns success. */
static inline int finish_key(struct import_key *key, uint64_t *count)
{
	key->done = true;
	++*count;
	return EXIT_SUCCESS;
}

/* Returns an exit status, and says what went wrong. */
int import_keys(struct import *import, struct server *server, struct import_key *keys,
		size_t count);
void import_print_skipped(const struct import *import);

#endif
