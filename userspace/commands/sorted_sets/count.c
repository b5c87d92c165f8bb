// SPDX-License-Identifier: GPL-2.0-only
/* Counting in a sorted set: ZCOUNT, ZLEXCOUNT, ZRANK and ZREVRANK. */
#include "commands/elements/reply.h"
#include "handlers.h"
#include "interval.h"

static void count_interval(struct call *call, enum interval_kind kind)
{
	struct interval interval = { .kind = kind };

	if (interval_parse(call, 2, &interval))
		reply_count(call, interval_find(&interval, call_open(call, 1)).count);
}

void use_zcount(struct call *call)
{
	count_interval(call, BY_SCORE);
}

void use_zlexcount(struct call *call)
{
	count_interval(call, BY_LEX);
}

static void reply_position(struct call *call, bool reverse, bool with_score)
{
	struct collection *zset = call_open(call, 1);
	struct element element;
	size_t rank;

	if (!collection_find(zset, call->argv[2], &element)) {
		if (with_score)
			reply_null_array(call->reply);
		else
			reply_null(call->reply);
		return;
	}
	rank = collection_count_before(zset, element.score, &call->argv[2], false);
	if (with_score)
		reply_array(call->reply, 2);
	reply_count(call, span_rank(span_whole(zset, reverse), rank));
	if (with_score)
		reply_double(call->reply, element.score);
}

static void find_rank(struct call *call, bool reverse)
{
	if (call->argc > 4)
		call_fail_arity(call);
	else if (call->argc == 4 && !slice_is(call->argv[3], "withscore"))
		call_fail_syntax(call);
	else
		reply_position(call, reverse, call->argc == 4);
}

void use_zrank(struct call *call)
{
	find_rank(call, false);
}

void use_zrevrank(struct call *call)
{
	find_rank(call, true);
}
