// SPDX-License-Identifier: GPL-2.0-only
/* Commands on the ends of a list: pushes, pops and moves. */
#include <errno.h>

#include "commands/elements/arguments.h"
#include "commands/elements/pop.h"
#include "handlers.h"

static void push_one(struct collection *list, bool at_end, struct slice member)
{
	collection_insert(list, at_end ? collection_count(list) : 0, member);
}

/* Of an empty list, it is a rank that does not exist. */
static size_t rank_of_end(const struct collection *list, bool from_end)
{
	return from_end && collection_count(list) ? collection_count(list) - 1 : 0;
}

static void push(struct call *call, bool at_end, bool may_create)
{
	struct collection *list = call_open(call, 1);

	if (may_create || collection_count(list))
		for (size_t i = 2; i < call->argc; i++)
			push_one(list, at_end, call->argv[i]);
	reply_count(call, collection_count(list));
}

void use_lpush(struct call *call)
{
	push(call, false, true);
}

void use_rpush(struct call *call)
{
	push(call, true, true);
}

void use_lpushx(struct call *call)
{
	push(call, false, false);
}

void use_rpushx(struct call *call)
{
	push(call, true, false);
}

static void pop_one(struct call *call, struct collection *list, bool from_end)
{
	size_t rank = rank_of_end(list, from_end);

	if (reply_rank(call, list, rank, SHAPE_MEMBER))
		collection_remove_range(list, rank, 1);
}

static void pop_several(struct call *call, struct collection *list, bool from_end, int64_t count)
{
	if (collection_count(list))
		pop_elements(call, list, from_end, count, SHAPE_MEMBER);
	else
		reply_null_array(call->reply);
}

static void pop(struct call *call, bool from_end)
{
	int64_t count;

	if (call->argc == 2)
		pop_one(call, call_open(call, 1), from_end);
	else if (call->argc > 3)
		call_fail_arity(call);
	else if (call_pop_count(call, 2, &count))
		pop_several(call, call_open(call, 1), from_end, count);
}

void use_lpop(struct call *call)
{
	pop(call, false);
}

void use_rpop(struct call *call)
{
	pop(call, true);
}

void use_lmpop(struct call *call)
{
	pop_from_first_key(call, SHAPE_MEMBER);
}

/* The element goes before it comes, or a list at the limit could not be rotated. */
static void move(struct call *call, bool from_end, bool to_end)
{
	struct collection *source = call_open(call, 1);
	bool rotates = slice_equal(call->argv[1], call->argv[2]);
	size_t rank = rank_of_end(source, from_end);
	struct buffer copy = { 0 };
	struct element element;

	if (!collection_at(source, rank, &element)) {
		reply_null(call->reply);
		return;
	}
	call_reply_bulk(call, element.member);
	buffer_append(&copy, element.member.data, element.member.len);
	if (copy.failed)
		workspace_fail(call->workspace, -ENOMEM);
	collection_remove_range(source, rank, 1);
	push_one(rotates ? source : call_open(call, 2), to_end, buffer_slice(&copy));
	buffer_release(&copy);
}

void use_lmove(struct call *call)
{
	bool from_end, to_end;

	if (call_end(call, 3, &from_end) && call_end(call, 4, &to_end))
		move(call, from_end, to_end);
}

void use_rpoplpush(struct call *call)
{
	move(call, true, false);
}
