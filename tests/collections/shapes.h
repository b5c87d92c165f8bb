/* SPDX-License-Identifier: GPL-2.0-only */
/* Elements made from numbers, in shapes that lead a tree down different paths. */
#ifndef TESTS_COLLECTIONS_SHAPES_H
#define TESTS_COLLECTIONS_SHAPES_H

#include "store.h"

enum shape {
	SHAPE_SHORT,
	SHAPE_SHARED_START,	/* longer than a link's key, and with equal scores */
	SHAPE_MIXED,		/* a few members and values take several pages */
	NR_SHAPES,
};

/* The member follows from @id alone, and the value and score from @version too. */
struct element shaped(enum shape shape, uint32_t id, uint32_t version);
/* Reads @id back from a member. */
uint32_t shaped_id(struct slice member);
/* Puts the element in, or at a list's end. */
void shaped_add(struct collection *collection, enum shape shape, uint32_t id);

#endif
