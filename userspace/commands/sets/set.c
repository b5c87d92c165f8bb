// SPDX-License-Identifier: GPL-2.0-only
/* Adding, moving and reading the members of a set. */
#include "commands/elements/reply.h"
#include "handlers.h"

static bool add_member(struct collection *set, struct slice member)
{
	return collection_put(set, &(struct element){ .member = member });
}

void use_sadd(struct call *call)
{
	struct collection *set = call_open(call, 1);
	size_t added = 0;

	for (size_t i = 2; i < call->argc; i++)
		added += add_member(set, call->argv[i]);
	reply_count(call, added);
}

void use_smembers(struct call *call)
{
	reply_members(call, call_open(call, 1));
}

void use_smismember(struct call *call)
{
	struct collection *set = call_open(call, 1);

	reply_array(call->reply, call->argc - 2);
	for (size_t i = 2; i < call->argc; i++)
		reply_integer(call->reply, collection_find(set, call->argv[i], NULL));
}

void use_smove(struct call *call)
{
	struct collection *source = call_open(call, 1);
	struct slice member = call->argv[3];
	bool found = collection_find(source, member, NULL);

	/* As in Redis, the destination's type matters if the source exists, whatever it holds. */
	if (collection_count(source) && !slice_equal(call->argv[1], call->argv[2])) {
		struct collection *destination = call_open(call, 2);

		if (collection_remove(source, member))
			add_member(destination, member);
	}
	reply_integer(call->reply, found);
}
