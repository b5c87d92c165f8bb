// SPDX-License-Identifier: GPL-2.0-only
/* The part of a sorted set that lies between two ranks, scores or members. */
#include "commands/floats.h"
#include "interval.h"

static bool parse_score_bound(struct slice text, struct bound *bound)
{
	bound->exclusive = slice_starts_with(text, "(");
	return parse_double_loosely(slice_from(text, bound->exclusive), &bound->score);
}

static bool parse_member_bound(struct slice text, struct bound *bound)
{
	bound->infinity = slice_is(text, "+") - slice_is(text, "-");
	bound->exclusive = slice_starts_with(text, "(");
	if (!bound->exclusive && !slice_starts_with(text, "["))
		return bound->infinity;
	bound->member = slice_from(text, 1);
	return true;
}

static bool parse_bound(struct call *call, size_t index, enum interval_kind kind,
			struct bound *bound)
{
	switch (kind) {
	case BY_SCORE:
		return parse_score_bound(call->argv[index], bound) ||
		       call_fail(call, "ERR min or max is not a float");
	case BY_LEX:
		return parse_member_bound(call->argv[index], bound) ||
		       call_fail(call, "ERR min or max not valid string range item");
	default:
		return call_int(call, index, &bound->index);
	}
}

bool interval_parse(struct call *call, size_t index, struct interval *interval)
{
	return parse_bound(call, index, interval->kind, &interval->start) &&
	       parse_bound(call, index + 1, interval->kind, &interval->stop);
}

/*
 * A binary search that ignores the scores. As in Redis, the answer means something only if the
 * members are in order, which they are when all scores are equal.
 */
static size_t count_members_before(struct collection *zset, struct slice member, bool inclusive)
{
	size_t low = 0, high = collection_count(zset);

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct element element;
		int order;

		if (!collection_at(zset, middle, &element))
			break;
		order = slice_compare(&element.member, &member);
		if (order < 0 || (inclusive && !order))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Counts the elements below @bound and, with @inclusive, those at it. */
static size_t count_before(struct collection *zset, enum interval_kind kind,
			   const struct bound *bound, bool inclusive)
{
	if (kind == BY_SCORE)
		return collection_count_before(zset, bound->score, NULL, inclusive);
	if (bound->infinity)
		return bound->infinity < 0 ? 0 : collection_count(zset);
	return count_members_before(zset, bound->member, inclusive);
}

struct span interval_find(const struct interval *interval, struct collection *zset)
{
	const struct bound *min = interval->reverse ? &interval->stop : &interval->start;
	const struct bound *max = interval->reverse ? &interval->start : &interval->stop;
	size_t first, end;

	if (interval->kind == BY_RANK)
		return span_between(span_whole(zset, interval->reverse), interval->start.index,
				    interval->stop.index);
	first = count_before(zset, interval->kind, min, min->exclusive);
	end = count_before(zset, interval->kind, max, !max->exclusive);
	return (struct span){ first, end > first ? end - first : 0, interval->reverse };
}
