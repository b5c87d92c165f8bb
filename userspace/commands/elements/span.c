// SPDX-License-Identifier: GPL-2.0-only
/* Runs of neighbouring elements, as commands name them by index. */
#include <sys/param.h>

#include "span.h"

struct span span_limit(struct span span, uint64_t offset, uint64_t count)
{
	offset = MIN(offset, span.count);
	count = MIN(count, span.count - offset);
	span.first += span.reverse ? span.count - offset - count : offset;
	span.count = count;
	return span;
}

struct span span_between(struct span span, int64_t start, int64_t stop)
{
	if (start < 0)
		start = MAX(start + (int64_t)span.count, 0);
	if (stop < 0)
		stop += (int64_t)span.count;
	return span_limit(span, start, start > stop ? 0 : (uint64_t)(stop - start) + 1);
}
