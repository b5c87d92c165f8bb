// SPDX-License-Identifier: GPL-2.0-only
/* Commands that combine sorted sets: ZUNION, ZINTER, ZDIFF, their STORE forms, and ZINTERCARD. */
#include "commands/elements/algebra.h"
#include "commands/elements/reply.h"
#include "commands/floats.h"
#include "handlers.h"

enum output { OUTPUT_ELEMENTS, OUTPUT_KEY, OUTPUT_COUNT };

struct combination {
	struct algebra algebra;
	enum output output;
	bool with_scores;
};

static bool parse_weights(struct call *call, size_t first, struct algebra *algebra)
{
	for (size_t i = 0; i < algebra->source_count; i++)
		if (!parse_double(call->argv[first + i], &algebra->sources[i].weight))
			return call_fail(call, "ERR weight value is not a float");
	return true;
}

static bool parse_aggregate(struct slice word, struct algebra *algebra)
{
	static const char * const names[] = {
		[AGGREGATE_SUM] = "sum", [AGGREGATE_MIN] = "min", [AGGREGATE_MAX] = "max",
		[AGGREGATE_COUNT] = "count",
	};

	for (algebra->aggregate = 0; algebra->aggregate < ARRAY_SIZE(names); algebra->aggregate++)
		if (slice_is(word, names[algebra->aggregate]))
			return true;
	return false;
}

/* Reads the option at argument @index. Returns how many arguments it has taken, or 0 if bad. */
static size_t parse_option(struct call *call, size_t index, struct combination *combination)
{
	struct algebra *algebra = &combination->algebra;
	bool counts = combination->output == OUTPUT_COUNT;
	bool weighs = !counts && algebra->operation != DIFFERENCE;
	size_t following = call->argc - index - 1;
	struct slice word = call->argv[index];

	if (weighs && following >= algebra->source_count && slice_is(word, "weights"))
		return parse_weights(call, index + 1, algebra) ? 1 + algebra->source_count : 0;
	if (weighs && following && slice_is(word, "aggregate"))
		return parse_aggregate(call->argv[index + 1], algebra) ? 2 : 0;
	if (counts && following && slice_is(word, "limit"))
		return algebra_parse_limit(call, index + 1, algebra) ? 2 : 0;
	combination->with_scores = true;
	return combination->output == OUTPUT_ELEMENTS && slice_is(word, "withscores");
}

/* As in Redis, a key of the wrong type is reported before a bad option. */
static bool open_and_parse(struct call *call, struct combination *combination)
{
	size_t first = combination->output == OUTPUT_KEY ? 3 : 2;
	int64_t key_count;

	if (!call_int(call, first - 1, &key_count))
		return false;
	if (key_count < 1)
		return call_fail(call, "ERR at least 1 input key is needed for '%s' command",
				 call->command->name);
	if ((size_t)key_count > call->argc - first)
		return call_fail_syntax(call);
	if (!algebra_open(call, &combination->algebra, first, key_count))
		return false;
	for (size_t i = first + key_count, taken; i < call->argc; i += taken) {
		taken = parse_option(call, i, combination);
		if (!taken)
			return call_fail_syntax(call);
	}
	return true;
}

static void give_output(struct call *call, struct combination *combination)
{
	struct collection *result;

	if (combination->output == OUTPUT_COUNT) {
		reply_count(call, algebra_count(call, &combination->algebra));
		return;
	}
	result = algebra_compute(call, &combination->algebra);
	if (combination->output == OUTPUT_KEY)
		call_store(call, result);
	else
		reply_span(call, result, span_whole(result, false),
			   combination->with_scores ? shape_of_pairs(call) : SHAPE_MEMBER);
}

static void combine_zsets(struct call *call, enum operation operation, enum output output)
{
	struct combination combination = { .algebra.operation = operation, .output = output };

	if (open_and_parse(call, &combination))
		give_output(call, &combination);
	algebra_release(&combination.algebra);
}

void use_zunion(struct call *call)
{
	combine_zsets(call, UNION, OUTPUT_ELEMENTS);
}

void use_zunionstore(struct call *call)
{
	combine_zsets(call, UNION, OUTPUT_KEY);
}

void use_zinter(struct call *call)
{
	combine_zsets(call, INTERSECTION, OUTPUT_ELEMENTS);
}

void use_zinterstore(struct call *call)
{
	combine_zsets(call, INTERSECTION, OUTPUT_KEY);
}

void use_zdiff(struct call *call)
{
	combine_zsets(call, DIFFERENCE, OUTPUT_ELEMENTS);
}

void use_zdiffstore(struct call *call)
{
	combine_zsets(call, DIFFERENCE, OUTPUT_KEY);
}

void use_zintercard(struct call *call)
{
	combine_zsets(call, INTERSECTION, OUTPUT_COUNT);
}
