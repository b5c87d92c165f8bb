/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a command on collections runs.
 *
 * Its row in the table has COMMAND_DECIDES, run_on_collections() as @run, and its own handler as
 * @use. That handler opens its keys, works on them and replies, and need not look for errors. If
 * the workspace has one afterwards, that takes the place of the reply. The changes are saved only
 * if there is none, and the handler has not failed the call.
 */
#ifndef COMMANDS_COLLECTIONS_H
#define COMMANDS_COLLECTIONS_H

#include "call.h"
#include "collections/collection.h"

void run_on_collections(struct call *call);

/* Opens the key that is argument @index. */
static inline struct collection *call_open(struct call *call, size_t index, enum kvcache_type type)
{
	return collection_open(call->workspace, call->argv[index], type);
}

/* As reply_bulk(), but a reply that grows past the service's cap becomes an error. */
void call_reply_bulk(struct call *call, struct slice bytes);

#endif
