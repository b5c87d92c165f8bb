/* SPDX-License-Identifier: GPL-2.0-only */
/* Unions, intersections and differences, of sets and of sorted sets. */
#ifndef COMMANDS_ELEMENTS_ALGEBRA_H
#define COMMANDS_ELEMENTS_ALGEBRA_H

#include "commands/collections.h"

enum operation { UNION, INTERSECTION, DIFFERENCE };

/* How the scores that a member has in several sources become one. */
enum aggregate { AGGREGATE_SUM, AGGREGATE_MIN, AGGREGATE_MAX, AGGREGATE_COUNT };

struct source {
	struct collection *collection;
	double weight;		/* multiplies its scores; those of a plain set are 1 */
	size_t position;	/* among the arguments */
};

/* Zero it, and set @operation. The options may be set once the sources are open. */
struct algebra {
	enum operation operation;
	enum aggregate aggregate;
	int64_t limit;		/* at which algebra_count() stops, or 0 */
	struct source *sources;
	size_t source_count;
};

/*
 * Opens @count keys, from argument @first on. A command on sorted sets takes plain sets too.
 * Whatever this returns, the caller ends with algebra_release().
 */
bool algebra_open(struct call *call, struct algebra *algebra, size_t first, size_t count);
/* Reads the value of LIMIT, as call_int() does. */
bool algebra_parse_limit(struct call *call, size_t index, struct algebra *algebra);
/* Returns a new collection of the command's type, and uses up the sources. */
struct collection *algebra_compute(struct call *call, struct algebra *algebra);
/* Returns the size of the intersection, without building it. */
size_t algebra_count(struct call *call, struct algebra *algebra);
void algebra_release(struct algebra *algebra);

#endif
