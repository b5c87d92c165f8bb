/* SPDX-License-Identifier: GPL-2.0-only */
/* Elements as replies. */
#ifndef COMMANDS_ELEMENTS_REPLY_H
#define COMMANDS_ELEMENTS_REPLY_H

#include "span.h"

/* What a reply gives of each element. The "value" of a sorted set's member is its score. */
enum shape {
	SHAPE_MEMBER,
	SHAPE_VALUE,
	SHAPE_FLAT,	/* the member, and then the value */
	SHAPE_NESTED,	/* an array of those two */
};

/* The shape that WITHSCORES and WITHVALUES ask for, which depends on the protocol. */
static inline enum shape shape_of_pairs(const struct call *call)
{
	return call->reply->resp3 ? SHAPE_NESTED : SHAPE_FLAT;
}

void reply_element(struct call *call, const struct element *element, enum shape shape);
/* Looks @member up, and replies with its value or a null. Returns whether it is there. */
bool reply_value_of(struct call *call, struct collection *collection, struct slice member);
/* Replies with the element at @rank, or a null. Returns whether there is one. */
bool reply_rank(struct call *call, struct collection *collection, size_t rank, enum shape shape);
/* The header of an array of @count elements. */
void reply_elements_header(struct call *call, size_t count, enum shape shape);
/* The elements alone, after a header of the caller's. */
void reply_elements(struct call *call, struct collection *collection, struct span span,
		    enum shape shape);
/* An array of the elements. */
void reply_span(struct call *call, struct collection *collection, struct span span,
		enum shape shape);
/* All members, as one of RESP3's sets. */
void reply_members(struct call *call, struct collection *set);
void reply_count(struct call *call, size_t count);

#endif
