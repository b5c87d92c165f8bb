// SPDX-License-Identifier: GPL-2.0-only
/* Taking elements off either end of a list or a sorted set. */
#include "arguments.h"
#include "pop.h"

void pop_elements(struct call *call, struct collection *collection, bool from_end, int64_t count,
		  enum shape shape)
{
	struct span span = span_limit(span_whole(collection, from_end), 0, count);

	reply_span(call, collection, span, shape);
	collection_remove_range(collection, span.first, span.count);
}

struct multi_pop {
	int64_t key_count;
	bool from_end;
	int64_t count;
};

static bool parse_multi_pop(struct call *call, struct multi_pop *pop)
{
	size_t next;

	if (!call_numkeys(call, 1, &pop->key_count))
		return false;
	next = 2 + (size_t)pop->key_count;
	if (next >= call->argc || !call_end(call, next++, &pop->from_end))
		return call_fail_syntax(call);
	if (next + 1 < call->argc && slice_is(call->argv[next], "count")) {
		if (!call_int_from(call, next + 1, 1, "count should be greater than 0",
				   &pop->count))
			return false;
		next += 2;
	}
	return next == call->argc || call_fail_syntax(call);
}

void pop_from_first_key(struct call *call, enum shape shape)
{
	struct multi_pop pop = { .count = 1 };

	if (!parse_multi_pop(call, &pop))
		return;
	for (size_t i = 2; i < 2 + (size_t)pop.key_count && call_goes_on(call); i++) {
		struct collection *collection = call_open(call, i);

		if (collection_count(collection)) {
			reply_array(call->reply, 2);
			reply_bulk(call->reply, call->argv[i]);
			pop_elements(call, collection, pop.from_end, pop.count, shape);
			return;
		}
		collection_close(collection);
	}
	reply_null_array(call->reply);
}
