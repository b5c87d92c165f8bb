// SPDX-License-Identifier: GPL-2.0-only
/* ZADD and ZINCRBY. */
#include <math.h>

#include "commands/elements/reply.h"
#include "commands/floats.h"
#include "handlers.h"

enum add_flags {
	ADD_NX = 1 << 0,	/* only new members */
	ADD_XX = 1 << 1,	/* only members that are there */
	ADD_GT = 1 << 2,	/* a score may only rise */
	ADD_LT = 1 << 3,	/* a score may only fall */
	ADD_CH = 1 << 4,	/* the reply counts changed members too */
	ADD_INCR = 1 << 5,
};

enum outcome { REFUSED, UNCHANGED, CHANGED, ADDED };

static unsigned int flag_of(struct slice word)
{
	static const char * const names[] = { "nx", "xx", "gt", "lt", "ch", "incr" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (slice_is(word, names[i]))
			return 1U << i;
	return 0;
}

/* The pairs of score and member start at argument @first. */
static bool check_arguments(struct call *call, unsigned int flags, size_t first)
{
	size_t words = call->argc - first;
	double score;

	if (!words || words % 2)
		return call_fail_syntax(call);
	if (flags & ADD_NX && flags & ADD_XX)
		return call_fail(call, "ERR XX and NX options at the same time are not compatible");
	if (__builtin_popcount(flags & (ADD_NX | ADD_GT | ADD_LT)) > 1)
		return call_fail(call,
				 "ERR GT, LT, and/or NX options at the same time are not compatible");
	if (flags & ADD_INCR && words > 2)
		return call_fail(call, "ERR INCR option supports a single increment-element pair");
	for (size_t i = first; i < call->argc; i += 2)
		if (!parse_double(call->argv[i], &score))
			return call_fail_float(call);
	return true;
}

/* Says what is to happen to @element. With INCR, its score becomes the sum, which may be NaN. */
static enum outcome decide(struct collection *zset, struct element *element, unsigned int flags)
{
	struct element old;

	if (!collection_find(zset, element->member, &old))
		return flags & ADD_XX ? REFUSED : ADDED;
	if (flags & ADD_NX)
		return REFUSED;
	if (flags & ADD_INCR)
		element->score += old.score;
	if (isnan(element->score) || (flags & ADD_GT && element->score <= old.score) ||
	    (flags & ADD_LT && element->score >= old.score))
		return REFUSED;
	return element->score == old.score ? UNCHANGED : CHANGED;
}

static void add_members(struct call *call, unsigned int flags, size_t first)
{
	struct collection *zset = call_open(call, 1);
	enum outcome outcome = REFUSED;
	struct element element = { 0 };
	size_t count = 0;

	for (size_t i = first; i < call->argc; i += 2) {
		parse_double(call->argv[i], &element.score);
		element.member = call->argv[i + 1];
		outcome = decide(zset, &element, flags);
		if (outcome == ADDED || outcome == CHANGED)
			collection_put(zset, &element);
		count += outcome == ADDED || (outcome == CHANGED && flags & ADD_CH);
	}
	if (!(flags & ADD_INCR))
		reply_count(call, count);
	else if (isnan(element.score))
		call_fail(call, "ERR resulting score is not a number (NaN)");
	else if (outcome == REFUSED)
		reply_null(call->reply);
	else
		reply_double(call->reply, element.score);
}

static void add(struct call *call, unsigned int flags)
{
	size_t first = 2;

	while (first < call->argc && flag_of(call->argv[first]))
		flags |= flag_of(call->argv[first++]);
	if (check_arguments(call, flags, first))
		add_members(call, flags, first);
}

void use_zadd(struct call *call)
{
	add(call, 0);
}

void use_zincrby(struct call *call)
{
	add(call, ADD_INCR);
}
