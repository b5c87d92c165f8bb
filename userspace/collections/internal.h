/* SPDX-License-Identifier: GPL-2.0-only */
/* A collection, as collection.c and elements.c see it. */
#ifndef COLLECTIONS_INTERNAL_H
#define COLLECTIONS_INTERNAL_H

#include "collection.h"
#include "tree.h"

struct collection {
	LIST_ENTRY(collection) in_workspace;
	struct tree tree;
	bool is_saved;		/* to the key in its pages */
	bool replaces;		/* what that key holds */
	struct buffer drafts[2];	/* records that are being made: by member, and by score */
};

#endif
