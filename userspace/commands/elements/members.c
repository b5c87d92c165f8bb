// SPDX-License-Identifier: GPL-2.0-only
/* Counting, finding and removing members: HLEN, HGET, SISMEMBER, ZREM and their like. */
#include "handlers.h"
#include "reply.h"

void use_count(struct call *call)
{
	reply_count(call, collection_count(call_open(call, 1)));
}

void use_has(struct call *call)
{
	reply_integer(call->reply, collection_find(call_open(call, 1), call->argv[2], NULL));
}

void use_get(struct call *call)
{
	reply_value_of(call, call_open(call, 1), call->argv[2]);
}

void use_get_many(struct call *call)
{
	struct collection *collection = call_open(call, 1);

	reply_array(call->reply, call->argc - 2);
	for (size_t i = 2; i < call->argc; i++)
		reply_value_of(call, collection, call->argv[i]);
}

void use_remove(struct call *call)
{
	struct collection *collection = call_open(call, 1);
	size_t removed = 0;

	for (size_t i = 2; i < call->argc; i++)
		removed += collection_remove(collection, call->argv[i]);
	reply_count(call, removed);
}
