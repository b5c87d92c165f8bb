// SPDX-License-Identifier: GPL-2.0-only
/* Commands that name a list's elements by index: LINDEX, LSET, LRANGE and LTRIM. */
#include "commands/elements/reply.h"
#include "commands/render.h"
#include "handlers.h"

/* Reads the index that is argument 2. If it lies outside @list, so does the rank. */
static bool parse_rank(struct call *call, const struct collection *list, size_t *rank)
{
	int64_t index;

	if (!call_int(call, 2, &index))
		return false;
	*rank = (size_t)index + (index < 0 ? collection_count(list) : 0);
	return true;
}

void use_lindex(struct call *call)
{
	struct collection *list = call_open(call, 1);
	size_t rank;

	if (!collection_count(list))
		reply_null(call->reply);
	else if (parse_rank(call, list, &rank))
		reply_rank(call, list, rank, SHAPE_MEMBER);
}

void use_lset(struct call *call)
{
	struct collection *list = call_open(call, 1);
	size_t rank;

	if (!collection_count(list)) {
		call_fail(call, "ERR no such key");
	} else if (!parse_rank(call, list, &rank) || rank >= collection_count(list)) {
		call_fail(call, "ERR index out of range");
	} else {
		collection_replace(list, rank, call->argv[3]);
		render_ok(call);
	}
}

/* Opens the list, and finds the span that arguments 2 and 3 name. Returns NULL if one is bad. */
static struct collection *open_span(struct call *call, struct span *span)
{
	struct collection *list;
	int64_t start, stop;

	if (!call_int(call, 2, &start) || !call_int(call, 3, &stop))
		return NULL;
	list = call_open(call, 1);
	*span = span_between(span_whole(list, false), start, stop);
	return list;
}

void use_lrange(struct call *call)
{
	struct span span;
	struct collection *list = open_span(call, &span);

	if (list)
		reply_span(call, list, span, SHAPE_MEMBER);
}

void use_ltrim(struct call *call)
{
	struct span kept;
	struct collection *list = open_span(call, &kept);

	if (!list)
		return;
	collection_remove_range(list, kept.first + kept.count,
				collection_count(list) - kept.first - kept.count);
	collection_remove_range(list, 0, kept.first);
	/* As in Redis, it is a write even if it removes nothing. */
	collection_touch(list);
	render_ok(call);
}
