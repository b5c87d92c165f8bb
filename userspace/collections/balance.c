// SPDX-License-Identifier: GPL-2.0-only
/*
 * Changing a tree.
 *
 * Every change replaces one range of the leaves' bytes. It may leave a node too long for a page, or
 * less than half full. That node is then joined with its neighbours, and their bytes are dealt out
 * evenly to as few pages as hold them. This one step splits, merges and evens out, and does the
 * same for a record of a thousand pages. It changes the parent's links, so the parent may be next.
 *
 * Taking in the neighbours keeps pages fuller than halving one would: three full pages become four
 * at 70%, and members that are added at random fill them to about 85%.
 */
#include <sys/param.h>

#include "tree.h"

/* No page is cut within this many bytes of a record's start. */
#define UNCUT_BYTES	128
#define NODE_MIN_BYTES	(NODE_MAX_BYTES / 2)
/* A new page gets up to this much. The rest allows for moving a cut, and for a few more records. */
#define NODE_FILL_BYTES	(NODE_MAX_BYTES - 2 * UNCUT_BYTES)
#define JOINED_MIN	3

#define LINK_MAX_BYTES	(2 + LINK_KEY_MAX + sizeof(struct link))
#define NO_RECORD	((struct slice){ 0 })

_Static_assert(HEAD_MAX_BYTES + LINK_MAX_BYTES <= UNCUT_BYTES, "links and their keys stay whole");

/* Replaces the records of a node from @first up to @end by one @record, or by none. */
static bool replace(struct pages *pages, struct node *node, size_t first, size_t end,
		    struct slice record)
{
	return pages_allocated(pages, node_splice(node, node_start(node, first),
						  node_start(node, end), record));
}

static struct slice first_key(const struct node *node)
{
	for (size_t i = 0; i < node->count; i++)
		if (!node->height || node_link(node, i)->count)
			return node_key(node, i);
	return slice_of("");
}

/* Replaces the parent's links from @first up to @end by one to @child. */
static bool put_link(struct pages *pages, struct node *parent, size_t first, size_t end,
		     const struct node *child)
{
	struct totals totals = node_totals(child);
	struct link link = { totals.count, totals.bytes, child->page };
	struct slice key = first_key(child), record;
	char bytes[LINK_MAX_BYTES], *at;

	key.len = MIN(key.len, LINK_KEY_MAX);
	at = mempcpy(head_write(bytes, key.len, sizeof(link)), key.data, key.len);
	at = mempcpy(at, &link, sizeof(link));
	record = (struct slice){ bytes, at - bytes };
	if (first < end && slice_equal(record, node_record(parent, first)))
		return true;
	return replace(pages, parent, first, end, record);
}

/* Moves the bytes of the children from @first up to @end to @joined, and frees their pages. */
static bool join(struct pages *pages, struct node *parent, size_t first, size_t end,
		 struct node *joined)
{
	for (size_t i = first; i < end; i++) {
		struct node *child = pages_child(pages, parent, i);

		if (!child ||
		    !pages_allocated(pages, node_append(joined, child, 0, child->len)) ||
		    !pages_free(pages, child->page))
			return false;
	}
	return replace(pages, parent, first, end, NO_RECORD);
}

static size_t cut_near(const struct node *node, size_t offset)
{
	size_t count = node_count_before(node, offset + 1);
	size_t start = count ? node_start(node, count - 1) : offset;

	return offset < node->len && offset - start < UNCUT_BYTES ? start : offset;
}

/* Deals the bytes of @joined out to new children, from @index on. */
static bool deal(struct pages *pages, struct node *parent, size_t index, const struct node *joined)
{
	size_t count = howmany(joined->len, NODE_FILL_BYTES), from = 0;

	for (size_t i = 1; i <= count; i++, index++) {
		size_t to = cut_near(joined, (uint64_t)joined->len * i / count);
		struct node *child = pages_new(pages, parent->height - 1);

		if (!child || !pages_allocated(pages, node_append(child, joined, from, to)) ||
		    !put_link(pages, parent, index, index, child))
			return false;
		from = to;
	}
	return true;
}

static bool rebalance(struct pages *pages, struct node *parent, size_t first, size_t end)
{
	struct node joined = { 0 };
	bool ok;

	first -= !!first;
	end = MIN(MAX(end, first + JOINED_MIN), parent->count);
	first = MIN(first, end - MIN(end, JOINED_MIN));
	ok = join(pages, parent, first, end, &joined) && deal(pages, parent, first, &joined);
	node_release(&joined);
	return ok;
}

/* Brings the parent up to date with its children from @first up to @end, which have changed. */
static bool settle(struct pages *pages, struct node *parent, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		const struct node *child = pages_child(pages, parent, i);

		if (!child)
			return false;
		if (child->len < NODE_MIN_BYTES || child->len > NODE_MAX_BYTES)
			return rebalance(pages, parent, first, end);
		if (!put_link(pages, parent, i, i + 1, child))
			return false;
	}
	return true;
}

/* Frees the pages of a child and of all under it. Leaves need not be read for that. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool drop(struct pages *pages, const struct node *parent, size_t index)
{
	if (parent->height > 1) {
		const struct node *child = pages_child(pages, parent, index);

		for (size_t i = 0; child && i < child->count; i++)
			drop(pages, child, i);
	}
	return !pages->workspace->err && pages_free(pages, node_link(parent, index)->page);
}

/*
 * Replaces the bytes under @node from @from up to @to. The child that has the first of them takes
 * @record, and a later one may lose its start. Those in between go whole.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool splice_under(struct pages *pages, struct node *node, size_t from, size_t to,
			 struct slice record)
{
	size_t first, next, len;

	if (!node)
		return false;
	if (!node->height)
		return pages_allocated(pages, node_splice(node, from, to, record));
	for (first = 0;; first++) {
		len = node_link(node, first)->bytes;
		if (from < len || first + 1 == node->count)
			break;
		from -= len;
		to -= len;
	}
	if (!splice_under(pages, pages_child(pages, node, first), from, MIN(to, len), record))
		return false;
	to -= MIN(to, len);
	for (next = first + 1; to && node_link(node, next)->bytes <= to; next++) {
		to -= node_link(node, next)->bytes;
		if (!drop(pages, node, next))
			return false;
	}
	if (next > first + 1 && !replace(pages, node, first + 1, next, NO_RECORD))
		return false;
	if (to && !splice_under(pages, pages_child(pages, node, first + 1), 0, to, NO_RECORD))
		return false;
	return settle(pages, node, first, first + 1 + !!to);
}

/* Gives each node the other's records and height. They keep their pages. */
static void swap_contents(struct node *a, struct node *b)
{
	struct node was_a = *a, was_b = *b;

	*a = was_b;
	a->loaded = was_a.loaded;
	a->page = was_a.page;
	a->dirty = true;
	*b = was_a;
	b->loaded = was_b.loaded;
	b->page = was_b.page;
}

/*
 * A root with one child gives way to that, and with none it becomes an empty leaf. Removing a long
 * range can leave a thin branch at either end, whose nodes are neighbours only once that is done.
 */
static bool lower_root(struct pages *pages)
{
	struct node *root = &pages->root;

	while (root->height && root->count == 1) {
		struct node *child = pages_child(pages, root, 0);

		if (!child)
			return false;
		swap_contents(root, child);
		if (!pages_free(pages, child->page) ||
		    (root->height && !rebalance(pages, root, 0, 1)))
			return false;
	}
	if (!root->count)
		root->height = 0;
	return true;
}

/* The root keeps page 0, so one that is too long hands its bytes to new children. */
static bool raise_root(struct pages *pages)
{
	struct node *root = &pages->root;
	bool ok = true;

	while (ok && !root_fits(root)) {
		struct node old = { .height = root->height + 1 };

		swap_contents(root, &old);
		ok = pages_allocated(pages, node_init(root, 0)) && deal(pages, root, 0, &old);
		node_release(&old);
	}
	return ok;
}

void tree_splice(struct tree *tree, size_t rank, size_t count, struct slice record)
{
	size_t from = tree_offset(tree, rank), to = tree_offset(tree, rank + count);
	struct pages *pages = &tree->pages;

	if (record.len > to - from && tree->totals.bytes - (to - from) + record.len >
				      COLLECTION_MAX_BYTES)
		workspace_fail(pages->workspace, -EMLINK);
	if (pages->workspace->err)
		return;
	tree->leaf = NULL;
	if (splice_under(pages, &pages->root, from, to, record) && lower_root(pages) &&
	    raise_root(pages))
		tree->totals = node_totals(&pages->root);
}
