// SPDX-License-Identifier: GPL-2.0-only
/* Commands that pick elements at random: HRANDFIELD, SRANDMEMBER, ZRANDMEMBER and SPOP. */
#include <stdlib.h>

#include "arguments.h"
#include "handlers.h"
#include "reply.h"
#include "sample.h"

/* A negative count allows repeats, so the collection's size puts no bound on the reply. */
#define REPEATS_MAX	1000000

/* Replies with one member or a null, and returns its rank. */
static size_t reply_one(struct call *call, struct collection *collection)
{
	size_t rank = sample_one(collection_count(collection) ?: 1);

	reply_rank(call, collection, rank, SHAPE_MEMBER);
	return rank;
}

static void reply_with_repeats(struct call *call, struct collection *collection, size_t count,
			       enum shape shape)
{
	size_t total = collection_count(collection);

	if (count > REPEATS_MAX) {
		call_fail(call, "ERR value is out of range: a negative count gives %d elements at most",
			  REPEATS_MAX);
		return;
	}
	reply_elements_header(call, count, shape);
	for (size_t i = 0; i < count && call_goes_on(call); i++)
		reply_rank(call, collection, sample_one(total), shape);
}

/* Replies with @count different elements, with no header. There must be more than that. */
static void reply_distinct(struct call *call, struct collection *collection, size_t count,
			   enum shape shape, bool remove)
{
	uint32_t *ranks = call_calloc(call, count, sizeof(*ranks));

	if (!ranks)
		return;
	sample_distinct(ranks, count, collection_count(collection));
	/* From the highest down, so that a removal moves none of the ranks that are to come. */
	while (count-- && call_goes_on(call)) {
		reply_rank(call, collection, ranks[count], shape);
		if (remove)
			collection_remove_range(collection, ranks[count], 1);
	}
	free(ranks);
}

static bool parse_random(struct call *call, int64_t *count, enum shape *shape)
{
	enum kvcache_type type = call->command->type;

	if (call->argc > 3 && type == KVCACHE_TYPE_SET)
		return call_fail_syntax(call);
	if (!call_signed_count(call, 2, count))
		return false;
	if (call->argc == 3)
		return true;
	if (call->argc > 4 ||
	    !slice_is(call->argv[3], type == KVCACHE_TYPE_HASH ? "withvalues" : "withscores"))
		return call_fail_syntax(call);
	*shape = shape_of_pairs(call);
	return llabs(*count) <= INT64_MAX / 2 || call_fail(call, "ERR value is out of range");
}

static void reply_several(struct call *call, int64_t count, enum shape shape)
{
	struct collection *collection = call_open(call, 1);
	struct span all = span_whole(collection, false);

	if (!all.count || count >= (int64_t)all.count) {
		reply_span(call, collection, all, shape);
	} else if (count < 0) {
		reply_with_repeats(call, collection, -count, shape);
	} else {
		reply_elements_header(call, count, shape);
		reply_distinct(call, collection, count, shape, false);
	}
}

void use_random(struct call *call)
{
	enum shape shape = SHAPE_MEMBER;
	int64_t count = 0;

	if (call->argc == 2)
		reply_one(call, call_open(call, 1));
	else if (parse_random(call, &count, &shape))
		reply_several(call, count, shape);
}

static void pop_several(struct call *call, struct collection *set, size_t count)
{
	if (count >= collection_count(set)) {
		reply_members(call, set);
		collection_remove_range(set, 0, collection_count(set));
	} else {
		reply_set(call->reply, count);
		reply_distinct(call, set, count, SHAPE_MEMBER, true);
	}
}

void use_spop(struct call *call)
{
	int64_t count;

	if (call->argc == 2) {
		struct collection *set = call_open(call, 1);

		collection_remove_range(set, reply_one(call, set), 1);
	} else if (call->argc > 3) {
		call_fail_syntax(call);
	} else if (call_pop_count(call, 2, &count)) {
		pop_several(call, call_open(call, 1), count);
	}
}
