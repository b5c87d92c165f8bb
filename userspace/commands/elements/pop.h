/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking elements off either end of a list or a sorted set. */
#ifndef COMMANDS_ELEMENTS_POP_H
#define COMMANDS_ELEMENTS_POP_H

#include "reply.h"

/* Removes up to @count elements, and replies with an array of them. */
void pop_elements(struct call *call, struct collection *collection, bool from_end, int64_t count,
		  enum shape shape);
/* LMPOP and ZMPOP: pops from the first of the keys that exists. */
void pop_from_first_key(struct call *call, enum shape shape);

#endif
