/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one structure behind all collections: a sequence of records, kept in a B-tree.
 *
 * Each link has the number of records and of bytes under it. So a record is found by its rank in a
 * few steps, and by its key too if the caller keeps the sequence in the order of keys. tree.c
 * reads, and balance.c changes.
 *
 * Errors go to the workspace. After one the tree seems empty, and takes no changes.
 */
#ifndef COLLECTIONS_TREE_H
#define COLLECTIONS_TREE_H

#include "pages.h"

struct tree {
	struct pages pages;
	struct totals totals;
	struct node *leaf;	/* NULL, or the last one that was used */
	struct totals before;	/* of the leaves before that one */
	struct buffer joined;	/* a record that lies in several leaves */
};

static inline size_t tree_count(const struct tree *tree)
{
	return tree->pages.workspace->err ? 0 : tree->totals.count;
}

/* Both return false if there is no such rank. The bytes last until the next call on the tree. */
bool tree_record(struct tree *tree, size_t rank, struct record *record);
/* Gives the key's first @most bytes, so that a long record need not be read for a short answer. */
bool tree_key(struct tree *tree, size_t rank, size_t most, struct slice *key);

/* Whether a record has @key, among ordered ones. *@rank gets the number of those before it. */
bool tree_search(struct tree *tree, struct slice key, size_t *rank);
/* Whether a record's key is @skip bytes and then @rest, in a packed tree of any order. */
bool tree_search_packed(struct tree *tree, size_t skip, struct slice rest, size_t *rank);

/* How many bytes the records before @rank have. @rank may be the count. */
size_t tree_offset(struct tree *tree, size_t rank);
/* Replaces @count records from @rank on by one encoded @record, or by none if it is empty. */
void tree_splice(struct tree *tree, size_t rank, size_t count, struct slice record);

#endif
