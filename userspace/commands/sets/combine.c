// SPDX-License-Identifier: GPL-2.0-only
/* Commands that combine sets: SUNION, SINTER, SDIFF, their STORE forms, and SINTERCARD. */
#include "commands/elements/algebra.h"
#include "commands/elements/arguments.h"
#include "commands/elements/reply.h"
#include "handlers.h"

/* The forms that write take their destination before the sources. */
static void combine_sets(struct call *call, enum operation operation)
{
	bool stores = call->command->flags & COMMAND_WRITE;
	struct algebra algebra = { .operation = operation };
	size_t first = stores ? 2 : 1;

	if (algebra_open(call, &algebra, first, call->argc - first)) {
		struct collection *result = algebra_compute(call, &algebra);

		if (stores)
			call_store(call, result);
		else
			reply_members(call, result);
	}
	algebra_release(&algebra);
}

void use_sunion(struct call *call)
{
	combine_sets(call, UNION);
}

void use_sinter(struct call *call)
{
	combine_sets(call, INTERSECTION);
}

void use_sdiff(struct call *call)
{
	combine_sets(call, DIFFERENCE);
}

static bool parse_sintercard(struct call *call, struct algebra *algebra, int64_t *key_count)
{
	if (!call_numkeys(call, 1, key_count))
		return false;
	if ((size_t)*key_count > call->argc - 2)
		return call_fail(call, "ERR Number of keys can't be greater than number of args");
	for (size_t i = 2 + *key_count; i < call->argc; i += 2)
		if (i + 1 == call->argc || !slice_is(call->argv[i], "limit") ||
		    !algebra_parse_limit(call, i + 1, algebra))
			return call_fail_syntax(call);
	return true;
}

void use_sintercard(struct call *call)
{
	struct algebra algebra = { .operation = INTERSECTION };
	int64_t key_count;

	if (parse_sintercard(call, &algebra, &key_count) &&
	    algebra_open(call, &algebra, 2, key_count))
		reply_count(call, algebra_count(call, &algebra));
	algebra_release(&algebra);
}
