// SPDX-License-Identifier: GPL-2.0-only
/* Storing and reading the fields of a hash. */
#include "commands/elements/arguments.h"
#include "commands/elements/reply.h"
#include "commands/render.h"
#include "handlers.h"

/* Stores the field that is argument @index, with the next as its value. */
static bool put_field(struct call *call, struct collection *hash, size_t index)
{
	return collection_put(hash, &(struct element){ .member = call->argv[index],
						       .value = call->argv[index + 1] });
}

static bool put_fields(struct call *call, size_t *added)
{
	struct collection *hash;

	if (call->argc % 2)
		return call_fail_arity(call);
	hash = call_open(call, 1);
	for (size_t i = 2; i < call->argc; i += 2)
		*added += put_field(call, hash, i);
	return true;
}

void use_hset(struct call *call)
{
	size_t added = 0;

	if (put_fields(call, &added))
		reply_count(call, added);
}

void use_hmset(struct call *call)
{
	size_t added = 0;

	if (put_fields(call, &added))
		render_ok(call);
}

void use_hsetnx(struct call *call)
{
	struct collection *hash = call_open(call, 1);

	reply_integer(call->reply,
		      !collection_find(hash, call->argv[2], NULL) && put_field(call, hash, 2));
}

void use_hstrlen(struct call *call)
{
	struct element field;
	bool found = collection_find(call_open(call, 1), call->argv[2], &field);

	reply_count(call, found ? field.value.len : 0);
}

static bool check_field_list(struct call *call)
{
	int64_t count;

	if (!slice_is(call->argv[2], "fields"))
		return call_fail(call,
				 "ERR Mandatory argument FIELDS is missing or not at the right position");
	if (!call_int_from(call, 3, 1, "Number of fields must be a positive integer", &count))
		return false;
	return (size_t)count == call->argc - 4 ||
	       call_fail(call, "ERR The `numfields` parameter must match the number of arguments");
}

void use_hgetdel(struct call *call)
{
	struct collection *hash = call_open(call, 1);

	if (!check_field_list(call))
		return;
	reply_array(call->reply, call->argc - 4);
	for (size_t i = 4; i < call->argc; i++)
		if (reply_value_of(call, hash, call->argv[i]))
			collection_remove(hash, call->argv[i]);
}

void use_hgetall(struct call *call)
{
	struct collection *hash = call_open(call, 1);

	reply_map(call->reply, collection_count(hash));
	reply_elements(call, hash, span_whole(hash, false), SHAPE_FLAT);
}

static void reply_all(struct call *call, enum shape shape)
{
	struct collection *hash = call_open(call, 1);

	reply_span(call, hash, span_whole(hash, false), shape);
}

void use_hkeys(struct call *call)
{
	reply_all(call, SHAPE_MEMBER);
}

void use_hvals(struct call *call)
{
	reply_all(call, SHAPE_VALUE);
}
