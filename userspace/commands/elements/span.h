/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs of neighbouring elements, as commands name them by index. */
#ifndef COMMANDS_ELEMENTS_SPAN_H
#define COMMANDS_ELEMENTS_SPAN_H

#include "commands/collections.h"

/* @count ranks, of which @first is the lowest. */
struct span {
	size_t first;
	size_t count;
	bool reverse;	/* they are read from the highest down */
};

/* The rank that is read after @index others. */
static inline size_t span_rank(struct span span, size_t index)
{
	return span.first + (span.reverse ? span.count - 1 - index : index);
}

static inline struct span span_whole(const struct collection *collection, bool reverse)
{
	return (struct span){ 0, collection_count(collection), reverse };
}

/* What is left after skipping @offset elements, up to @count of them. */
struct span span_limit(struct span span, uint64_t offset, uint64_t count);
/* From index @start to @stop, both included. A negative index counts back from the last. */
struct span span_between(struct span span, int64_t start, int64_t stop);

#endif
