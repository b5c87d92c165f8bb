/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsing a TTL or deadline in any of Redis's four forms: EX, PX, EXAT and PXAT. */
#ifndef COMMANDS_DEADLINE_H
#define COMMANDS_DEADLINE_H

#include "call.h"

enum time_unit {
	TIME_NONE,
	TIME_EX,
	TIME_PX,
	TIME_EXAT,
	TIME_PXAT,
};

/* The unit that an option such as "EX" names, or TIME_NONE. */
enum time_unit time_unit_of(struct slice option);

/* Gives @op the deadline in argument @index, or fails the call. */
bool deadline_parse(struct call *call, size_t index, enum time_unit unit, struct kvcache_op *op);
/* The same for a command that takes only a positive number. */
bool deadline_parse_positive(struct call *call, size_t index, enum time_unit unit,
			     struct kvcache_op *op);

#endif
