// SPDX-License-Identifier: GPL-2.0-only
/* Removing a part of a sorted set: the ZREMRANGE family, ZPOPMIN, ZPOPMAX and ZMPOP. */
#include "commands/elements/arguments.h"
#include "commands/elements/pop.h"
#include "handlers.h"
#include "interval.h"

static void remove_interval(struct call *call, enum interval_kind kind)
{
	struct interval interval = { .kind = kind };
	struct collection *zset;
	struct span span;

	if (!interval_parse(call, 2, &interval))
		return;
	zset = call_open(call, 1);
	span = interval_find(&interval, zset);
	collection_remove_range(zset, span.first, span.count);
	reply_count(call, span.count);
}

void use_zremrangebyrank(struct call *call)
{
	remove_interval(call, BY_RANK);
}

void use_zremrangebyscore(struct call *call)
{
	remove_interval(call, BY_SCORE);
}

void use_zremrangebylex(struct call *call)
{
	remove_interval(call, BY_LEX);
}

static void pop(struct call *call, bool from_end)
{
	int64_t count;

	if (call->argc == 2)
		pop_elements(call, call_open(call, 1), from_end, 1, SHAPE_FLAT);
	else if (call->argc > 3)
		call_fail_syntax(call);
	else if (call_pop_count(call, 2, &count))
		pop_elements(call, call_open(call, 1), from_end, count, shape_of_pairs(call));
}

void use_zpopmin(struct call *call)
{
	pop(call, false);
}

void use_zpopmax(struct call *call)
{
	pop(call, true);
}

void use_zmpop(struct call *call)
{
	pop_from_first_key(call, SHAPE_NESTED);
}
