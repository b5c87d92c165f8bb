/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a sorted set that lies between two ranks, scores or members. */
#ifndef COMMANDS_SORTED_SETS_INTERVAL_H
#define COMMANDS_SORTED_SETS_INTERVAL_H

#include "commands/elements/span.h"

enum interval_kind { BY_RANK, BY_SCORE, BY_LEX };

/* The kind of its interval says which fields count. */
struct bound {
	int64_t index;
	double score;
	struct slice member;
	int infinity;	/* -1 for "-" and 1 for "+", which stand in for @member */
	bool exclusive;
};

/* Zero it, and set the first two. */
struct interval {
	enum interval_kind kind;
	bool reverse;		/* it runs from the highest element down */
	struct bound start, stop;
};

/* Reads the bounds from argument @index and the next. If one is bad, it fails the call. */
bool interval_parse(struct call *call, size_t index, struct interval *interval);
struct span interval_find(const struct interval *interval, struct collection *zset);

#endif
