// SPDX-License-Identifier: GPL-2.0-only
/* Commands that search a list for a value: LPOS, LREM and LINSERT. */
#include <stdlib.h>

#include "commands/elements/arguments.h"
#include "commands/elements/reply.h"
#include "handlers.h"

/* Finds the next element of @rest that equals @wanted, and leaves in @rest what follows it. */
static bool find_next(struct call *call, struct collection *list, struct span *rest,
		      struct slice wanted, size_t *rank)
{
	struct element element;

	while (rest->count && call_goes_on(call)) {
		*rank = span_rank(*rest, 0);
		*rest = span_limit(*rest, 1, UINT64_MAX);
		if (collection_at(list, *rank, &element) && slice_equal(element.member, wanted))
			return true;
	}
	return false;
}

struct lpos_options {
	int64_t match;		/* RANK: the first match to give; below 0, from the end */
	int64_t count;		/* of matches to give; 0 for all, and -1 for one with no array */
	int64_t max_len;	/* how many elements to look at; 0 for all */
};

/* Reads an option whose value is argument @index. */
static bool parse_lpos_option(struct call *call, size_t index, struct lpos_options *options)
{
	struct slice name = call->argv[index - 1];

	if (slice_is(name, "count"))
		return call_int_from(call, index, 0, "COUNT can't be negative", &options->count);
	if (slice_is(name, "maxlen"))
		return call_int_from(call, index, 0, "MAXLEN can't be negative", &options->max_len);
	if (!slice_is(name, "rank") || !call_signed_count(call, index, &options->match))
		return false;
	return options->match ||
	       call_fail(call,
			 "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use negative to start from the end of the list");
}

/* Replies with the ranks of up to @wanted matches, with no header. Returns how many. */
static size_t reply_matches(struct call *call, const struct lpos_options *options, size_t wanted)
{
	struct collection *list = call_open(call, 1);
	struct span rest = span_limit(span_whole(list, options->match < 0), 0,
				      options->max_len ?: INT64_MAX);
	size_t to_skip = llabs(options->match) - 1, found = 0, rank;

	while (found < wanted && find_next(call, list, &rest, call->argv[2], &rank)) {
		if (to_skip) {
			to_skip--;
		} else {
			reply_count(call, rank);
			found++;
		}
	}
	return found;
}

void use_lpos(struct call *call)
{
	struct lpos_options options = { .match = 1, .count = -1 };

	for (size_t i = 4; i <= call->argc; i += 2) {
		if (i == call->argc || !parse_lpos_option(call, i, &options)) {
			call_fail_syntax(call);
			return;
		}
	}
	if (options.count >= 0) {
		size_t found = reply_matches(call, &options, options.count ?: INT64_MAX);
		size_t ranks_end = call->reply->bytes.len;

		reply_array(call->reply, found);
		buffer_move_tail(&call->reply->bytes, ranks_end, call->reply_start);
	} else if (!reply_matches(call, &options, 1)) {
		reply_null(call->reply);
	}
}

void use_lrem(struct call *call)
{
	size_t removed = 0, wanted, rank;
	struct collection *list;
	struct span rest;
	int64_t count;

	if (!call_signed_count(call, 2, &count))
		return;
	list = call_open(call, 1);
	rest = span_whole(list, count < 0);
	wanted = llabs(count) ?: INT64_MAX;
	for (; removed < wanted && find_next(call, list, &rest, call->argv[3], &rank); removed++) {
		collection_remove_range(list, rank, 1);
		/* The elements above it have each moved down a rank. */
		if (!rest.reverse)
			rest.first--;
	}
	reply_count(call, removed);
}

void use_linsert(struct call *call)
{
	bool after = slice_is(call->argv[2], "after");
	struct collection *list;
	struct span rest;
	size_t rank;

	if (!after && !slice_is(call->argv[2], "before")) {
		call_fail_syntax(call);
		return;
	}
	list = call_open(call, 1);
	rest = span_whole(list, false);
	if (find_next(call, list, &rest, call->argv[3], &rank)) {
		collection_insert(list, rank + after, call->argv[4]);
		reply_count(call, collection_count(list));
	} else {
		reply_integer(call->reply, collection_count(list) ? -1 : 0);
	}
}
