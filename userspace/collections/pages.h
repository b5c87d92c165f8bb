/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a tree lies in a key's value: reading its nodes, and writing back those that have changed.
 *
 * Each node is one page of the value, after a struct page_header, and the root is page 0. A value
 * whose root is a leaf is packed: it ends where its records do, which may be past the first page.
 * A value has no unused pages. When some are freed, the last ones move into their places.
 *
 * Any writer may have stored the value, so each node is checked as it is read. It must agree with
 * its link, and no two links may name one page. So what is read is a tree, no larger than the
 * value.
 */
#ifndef COLLECTIONS_PAGES_H
#define COLLECTIONS_PAGES_H

#include <kvcache.h>

#include "node.h"
#include "workspace.h"

/* Raise it with any change to the layout. Dumps hold elements, so there is nothing to migrate. */
#define LAYOUT_VERSION	1

#define PAGE_BYTES		4096
#define NODE_MAX_BYTES		(PAGE_BYTES - HEADER_BYTES)
/* A few long records stay packed for longer, since a tree of so few pages would waste much. */
#define PACKED_MAX_BYTES	(16 << 10)
#define PACKED_MAX_RECORDS	128

static inline bool root_fits(const struct node *root)
{
	bool is_few = !root->height && root->count <= PACKED_MAX_RECORDS;

	return root->len <= (is_few ? PACKED_MAX_BYTES : NODE_MAX_BYTES);
}

struct pages {
	struct workspace *workspace;
	struct slice key;
	struct slice value;	/* if it has data, the whole value, and the key is not read */
	enum kvcache_type type;
	size_t stored_len;	/* of the value as it was read */
	bool indexed;
	struct node root;
	LIST_HEAD(, node) loaded;	/* the other nodes that are in memory */
	struct buffer table;	/* by page: its node, NULL, or a mark that a link has named it */
	struct buffer unused;	/* a uint16_t for each page that has been freed */
	struct buffer staged;	/* the bytes that the save writes */
};

/*
 * Each function that can fail leaves the error in the workspace, and returns false or NULL.
 *
 * Zero @pages, set the first four fields, and call one of the first three. If the type is
 * KVCACHE_TYPE_STRING, pages_open() takes any other, and sets it.
 */
bool pages_init(struct pages *pages);
bool pages_open(struct pages *pages);
bool pages_parse(struct pages *pages);
void pages_release(struct pages *pages);

struct node *pages_child(struct pages *pages, const struct node *parent, size_t index);
/* Returns an empty node. */
struct node *pages_new(struct pages *pages, unsigned int height);
/* Frees one page, and its node if that is in memory. */
bool pages_free(struct pages *pages, unsigned int page);

/* Appends to @ops the struct kvcache_op that store the changes. This is the last use of @pages. */
bool pages_stage(struct pages *pages, struct buffer *ops);

static inline struct node **pages_table(const struct pages *pages)
{
	return (struct node **)pages->table.data;
}

static inline size_t pages_count(const struct pages *pages)
{
	return pages->table.len / sizeof(struct node *);
}

/* Passes on @ok, which is false if an allocation has failed. */
static inline bool pages_allocated(struct pages *pages, bool ok)
{
	return ok || workspace_fail(pages->workspace, -ENOMEM);
}

/* Passes on @ok, which is false if the value is damaged. */
static inline bool pages_sound(struct pages *pages, bool ok)
{
	return ok || workspace_fail(pages->workspace, -EBADMSG);
}

#endif
