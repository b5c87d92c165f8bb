// SPDX-License-Identifier: GPL-2.0-only
/* Elements as replies. */
#include "reply.h"

void reply_element(struct call *call, const struct element *element, enum shape shape)
{
	if (shape == SHAPE_NESTED)
		reply_array(call->reply, 2);
	if (shape != SHAPE_VALUE)
		call_reply_bulk(call, element->member);
	if (shape == SHAPE_MEMBER)
		return;
	if (call->command->type == KVCACHE_TYPE_ZSET)
		reply_double(call->reply, element->score);
	else
		call_reply_bulk(call, element->value);
}

static bool reply_if_found(struct call *call, bool found, const struct element *element,
			   enum shape shape)
{
	if (found)
		reply_element(call, element, shape);
	else
		reply_null(call->reply);
	return found;
}

bool reply_value_of(struct call *call, struct collection *collection, struct slice member)
{
	struct element element;

	return reply_if_found(call, collection_find(collection, member, &element), &element,
			      SHAPE_VALUE);
}

bool reply_rank(struct call *call, struct collection *collection, size_t rank, enum shape shape)
{
	struct element element;
	bool found = shape == SHAPE_MEMBER ? collection_member_at(collection, rank, &element) :
					     collection_at(collection, rank, &element);

	return reply_if_found(call, found, &element, shape);
}

void reply_elements_header(struct call *call, size_t count, enum shape shape)
{
	reply_array(call->reply, shape == SHAPE_FLAT ? 2 * count : count);
}

void reply_elements(struct call *call, struct collection *collection, struct span span,
		    enum shape shape)
{
	for (size_t i = 0; i < span.count && call_goes_on(call); i++)
		reply_rank(call, collection, span_rank(span, i), shape);
}

void reply_span(struct call *call, struct collection *collection, struct span span,
		enum shape shape)
{
	reply_elements_header(call, span.count, shape);
	reply_elements(call, collection, span, shape);
}

void reply_members(struct call *call, struct collection *set)
{
	reply_set(call->reply, collection_count(set));
	reply_elements(call, set, span_whole(set, false), SHAPE_MEMBER);
}

void reply_count(struct call *call, size_t count)
{
	reply_integer(call->reply, (int64_t)count);
}
