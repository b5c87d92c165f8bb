/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a command on collections runs.
 *
 * Its row in the table has COMMAND_DECIDES, run_on_collections() as @run, and its own handler as
 * @use. That handler opens its keys, works on them and replies, and need not look for errors. If
 * the workspace has one afterwards, that takes the place of the reply. The changes are saved only
 * if there is none, and the handler has not failed the call.
 *
 * So WRONGTYPE wins over any error that the handler finds after opening the key. A handler opens
 * it at the point where Redis looks it up.
 *
 * hashes/, sets/, sorted_sets/ and lists/ hold the handlers, and elements/ what they share.
 */
#ifndef COMMANDS_COLLECTIONS_H
#define COMMANDS_COLLECTIONS_H

#include "call.h"
#include "collections/collection.h"

void run_on_collections(struct call *call);

/* Opens the key that is argument @index, as the command's type. */
static inline struct collection *call_open(struct call *call, size_t index)
{
	return collection_open(call->workspace, call->argv[index], call->command->type);
}

/* Stores a new collection under the key that is argument 1, and replies with its size. */
void call_store(struct call *call, struct collection *collection);

/*
 * A loop over elements asks this at each step. It is false once the workspace has an error, such as
 * that a script is out of time.
 */
bool call_goes_on(struct call *call);
/* As calloc(), but NULL also fails the workspace. */
void *call_calloc(struct call *call, size_t count, size_t size);

/* The length of the reply so far. */
static inline size_t call_reply_bytes(const struct call *call)
{
	return call->reply->bytes.len - call->reply_start;
}

/* Takes back the reply so far, even an error. */
void call_drop_reply(struct call *call);
/* As reply_bulk(), but a reply that grows past the service's cap becomes an error. */
void call_reply_bulk(struct call *call, struct slice bytes);

#endif
