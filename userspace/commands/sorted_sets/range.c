// SPDX-License-Identifier: GPL-2.0-only
/* Reading a part of a sorted set: ZRANGE, its older forms, and ZRANGESTORE. */
#include "commands/elements/reply.h"
#include "handlers.h"
#include "interval.h"

#define NO_LIMIT	(-1)

struct query {
	struct interval interval;
	bool is_general;	/* ZRANGE or ZRANGESTORE, whose options choose the kind */
	bool stores;
	bool with_scores;
	int64_t offset, limit;
};

/* Each of these may be given once, and BYSCORE and BYLEX exclude each other. */
static bool parse_interval_option(struct slice word, struct interval *interval)
{
	if (!interval->reverse && slice_is(word, "rev"))
		interval->reverse = true;
	else if (interval->kind == BY_RANK && slice_is(word, "byscore"))
		interval->kind = BY_SCORE;
	else if (interval->kind == BY_RANK && slice_is(word, "bylex"))
		interval->kind = BY_LEX;
	else
		return false;
	return true;
}

static bool parse_options(struct call *call, size_t first, struct query *query)
{
	query->limit = NO_LIMIT;
	for (size_t i = first; i < call->argc; i++) {
		struct slice word = call->argv[i];

		if (!query->stores && slice_is(word, "withscores")) {
			query->with_scores = true;
		} else if (slice_is(word, "limit") && i + 2 < call->argc) {
			if (!call_int(call, i + 1, &query->offset) ||
			    !call_int(call, i + 2, &query->limit))
				return false;
			i += 2;
		} else if (!query->is_general || !parse_interval_option(word, &query->interval)) {
			return call_fail_syntax(call);
		}
	}
	if (query->limit != NO_LIMIT && query->interval.kind == BY_RANK)
		return call_fail(call,
				 "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
	if (query->with_scores && query->interval.kind == BY_LEX)
		return call_fail(call,
				 "ERR syntax error, WITHSCORES not supported in combination with BYLEX");
	return true;
}

static void store_span(struct call *call, struct collection *zset, struct span span)
{
	struct collection *result = collection_new(call->workspace, KVCACHE_TYPE_ZSET);
	struct element element;

	for (size_t i = 0; i < span.count && call_goes_on(call); i++)
		if (collection_at(zset, span.first + i, &element))
			collection_put(result, &element);
	collection_close(zset);
	call_store(call, result);
}

static void run_query(struct call *call, struct query query)
{
	size_t key = query.stores ? 2 : 1;
	struct collection *zset;
	struct span span;

	if (!parse_options(call, key + 3, &query) ||
	    !interval_parse(call, key + 1, &query.interval))
		return;
	zset = call_open(call, key);
	span = interval_find(&query.interval, zset);
	/* Negative numbers become vast: such an offset skips all, and such a limit is none. */
	if (query.interval.kind != BY_RANK)
		span = span_limit(span, query.offset, query.limit);
	if (query.stores)
		store_span(call, zset, span);
	else
		reply_span(call, zset, span,
			   query.with_scores ? shape_of_pairs(call) : SHAPE_MEMBER);
}

void use_zrange(struct call *call)
{
	run_query(call, (struct query){ .is_general = true });
}

void use_zrangestore(struct call *call)
{
	run_query(call, (struct query){ .is_general = true, .stores = true });
}

void use_zrevrange(struct call *call)
{
	run_query(call, (struct query){ .interval = { .kind = BY_RANK, .reverse = true } });
}

void use_zrangebyscore(struct call *call)
{
	run_query(call, (struct query){ .interval = { .kind = BY_SCORE } });
}

void use_zrevrangebyscore(struct call *call)
{
	run_query(call, (struct query){ .interval = { .kind = BY_SCORE, .reverse = true } });
}

void use_zrangebylex(struct call *call)
{
	run_query(call, (struct query){ .interval = { .kind = BY_LEX } });
}

void use_zrevrangebylex(struct call *call)
{
	run_query(call, (struct query){ .interval = { .kind = BY_LEX, .reverse = true } });
}
