// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unions, intersections and differences, of sets and of sorted sets.
 *
 * None takes more steps than its sources have elements in all. So the workspace's limit on the
 * bytes that it reads also bounds the time.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "algebra.h"
#include "arguments.h"

static struct collection *open_source(struct call *call, size_t index)
{
	struct collection *source;

	if (call->command->type == KVCACHE_TYPE_SET)
		return call_open(call, index);
	source = collection_open_any(call->workspace, call->argv[index]);
	if (collection_type(source) == KVCACHE_TYPE_HASH ||
	    collection_type(source) == KVCACHE_TYPE_LIST)
		workspace_fail(call->workspace, -EPROTOTYPE);
	return source;
}

bool algebra_open(struct call *call, struct algebra *algebra, size_t first, size_t count)
{
	/* The kernel counts a key that is named twice as one, but here each takes memory. */
	if (count > KVCACHE_TXN_KEYS_MAX)
		return workspace_fail(call->workspace, -E2BIG);
	algebra->sources = call_calloc(call, count, sizeof(*algebra->sources));
	algebra->source_count = count;
	for (size_t i = 0; i < count && call_goes_on(call); i++)
		algebra->sources[i] = (struct source){ open_source(call, first + i), 1, i };
	return call_goes_on(call);
}

bool algebra_parse_limit(struct call *call, size_t index, struct algebra *algebra)
{
	return call_int_from(call, index, 0, "LIMIT can't be negative", &algebra->limit);
}

void algebra_release(struct algebra *algebra)
{
	free(algebra->sources);
}

static int compare_sizes(const void *left, const void *right)
{
	const struct source *a = left, *b = right;
	size_t a_count = collection_count(a->collection), b_count = collection_count(b->collection);

	if (a_count != b_count)
		return a_count < b_count ? -1 : 1;
	return a->position < b->position ? -1 : 1;
}

/* An intersection walks the smallest. Redis also sums in this order, which affects the rounding. */
static void sort_smallest_first(struct algebra *algebra)
{
	qsort(algebra->sources, algebra->source_count, sizeof(*algebra->sources), compare_sizes);
}

/* Infinity times zero, and infinity less infinity, count as zero. */
static double zero_if_nan(double score)
{
	return isnan(score) ? 0 : score;
}

static double weigh(const struct algebra *algebra, const struct source *source, double score)
{
	if (algebra->aggregate == AGGREGATE_COUNT ||
	    collection_type(source->collection) == KVCACHE_TYPE_SET)
		return source->weight;
	return source->weight * score;
}

static double combine(const struct algebra *algebra, double so_far, double score)
{
	switch (algebra->aggregate) {
	case AGGREGATE_MIN:
		return score < so_far ? score : so_far;
	case AGGREGATE_MAX:
		return score > so_far ? score : so_far;
	default:
		return zero_if_nan(so_far + score);
	}
}

/* Reads an element, with its score weighted. Returns false at the end, or if the call must stop. */
static bool read_source(struct call *call, const struct algebra *algebra,
			const struct source *source, size_t rank, struct element *element)
{
	if (!call_goes_on(call) || !collection_at(source->collection, rank, element))
		return false;
	element->score = zero_if_nan(weigh(algebra, source, element->score));
	return true;
}

static void add_source(struct call *call, const struct algebra *algebra,
		       const struct source *source, struct collection *result)
{
	bool may_combine = call->command->type == KVCACHE_TYPE_ZSET && collection_count(result);
	struct element element, old;

	for (size_t rank = 0; read_source(call, algebra, source, rank, &element); rank++) {
		if (may_combine && collection_find(result, element.member, &old))
			element.score = combine(algebra, old.score, element.score);
		collection_put(result, &element);
	}
}

/* Walks the smaller of the two. */
static void subtract(struct call *call, struct collection *result, struct collection *source)
{
	struct element element;

	if (collection_count(source) <= collection_count(result)) {
		for (size_t i = 0; call_goes_on(call) && collection_at(source, i, &element); i++)
			collection_remove(result, element.member);
		return;
	}
	for (size_t i = collection_count(result); i-- && call_goes_on(call);)
		if (collection_at(result, i, &element) &&
		    collection_find(source, element.member, NULL))
			collection_remove_range(result, i, 1);
}

/* Whether all sources after the first have @element too. Their scores go into its own. */
static bool is_in_the_rest(struct call *call, const struct algebra *algebra,
			   struct element *element)
{
	for (size_t i = 1; i < algebra->source_count; i++) {
		const struct source *source = &algebra->sources[i];
		struct element other;

		if (!call_goes_on(call) ||
		    !collection_find(source->collection, element->member, &other))
			return false;
		element->score = combine(algebra, element->score,
					 weigh(algebra, source, other.score));
	}
	return true;
}

/* Returns the size of the intersection, and puts it in @result unless that is NULL. */
static size_t intersect(struct call *call, struct algebra *algebra, struct collection *result)
{
	struct element element;
	int64_t count = 0;

	sort_smallest_first(algebra);
	for (size_t i = 0; read_source(call, algebra, algebra->sources, i, &element); i++) {
		if (!is_in_the_rest(call, algebra, &element))
			continue;
		if (result)
			collection_put(result, &element);
		if (++count == algebra->limit)
			break;
	}
	return count;
}

size_t algebra_count(struct call *call, struct algebra *algebra)
{
	return intersect(call, algebra, NULL);
}

struct collection *algebra_compute(struct call *call, struct algebra *algebra)
{
	struct collection *result = collection_new(call->workspace, call->command->type);

	if (algebra->operation == INTERSECTION)
		intersect(call, algebra, result);
	else if (algebra->operation == UNION && call->command->type == KVCACHE_TYPE_ZSET)
		sort_smallest_first(algebra);
	for (size_t i = 0; i < algebra->source_count; i++) {
		const struct source *source = &algebra->sources[i];

		if (algebra->operation == DIFFERENCE && i)
			subtract(call, result, source->collection);
		else if (algebra->operation != INTERSECTION)
			add_source(call, algebra, source, result);
		collection_close(source->collection);
	}
	return result;
}
