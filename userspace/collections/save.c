// SPDX-License-Identifier: GPL-2.0-only
/* Turning the changed nodes of a tree into writes to its key. */
#include <stdlib.h>

#include "pages.h"

/* The pages from @end on are to go. Those that are in use move to the @count @holes before it. */
struct moves {
	size_t end;
	const uint16_t *holes;
	size_t count;
};

/*
 * A page does not know its parent, so this looks through the links. They take about a hundredth of
 * the pages, and only a change that frees a page comes here.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool move_children(struct pages *pages, struct node *parent, struct moves *moves)
{
	for (size_t i = 0; i < parent->count && moves->count; i++) {
		struct link *link = node_link(parent, i);
		struct node *child;

		if (link->page < moves->end && parent->height == 1)
			continue;
		child = pages_child(pages, parent, i);
		if (!child)
			return false;
		if (child->page >= moves->end) {
			child->page = moves->holes[--moves->count];
			child->dirty = true;
			link->page = child->page;
			parent->dirty = true;
		}
		if (child->height && !move_children(pages, child, moves))
			return false;
	}
	return true;
}

/* Returns how many pages are left, or 0 after an error. */
static size_t fill_holes(struct pages *pages)
{
	size_t nr_unused = pages->unused.len / sizeof(uint16_t);
	uint16_t *unused = (uint16_t *)pages->unused.data;
	struct moves moves = { pages_count(pages) - nr_unused, unused, 0 };

	for (size_t i = 0; i < nr_unused; i++)
		if (unused[i] < moves.end)
			unused[moves.count++] = unused[i];
	if (!move_children(pages, &pages->root, &moves) || !pages_sound(pages, !moves.count))
		return 0;
	return moves.end;
}

/* Returns the node's header and bytes. */
static struct slice encode(const struct pages *pages, struct node *node)
{
	*node_header(node) = (struct page_header){
		.version = LAYOUT_VERSION,
		.height = node->height,
		.indexed = pages->indexed,
		.len = node->len,
		.lead_len = node_start(node, 0),
	};
	return buffer_slice(&node->memory);
}

/* The read that opened the key has told the eviction policy of its use. */
static void add_write(const struct pages *pages, struct buffer *ops, size_t offset,
		      struct slice bytes, bool truncate)
{
	struct kvcache_op op;

	kvcache_prep(&op, KVCACHE_OP_SETRANGE, pages->key.data, pages->key.len);
	op.flags = pages->type << KVCACHE_TYPE_SHIFT | KVCACHE_F_PEEK |
		   (truncate ? KVCACHE_F_TRUNCATE : 0);
	op.number = (int64_t)offset;
	op.value = kvcache_ptr(bytes.data);
	op.value_len = bytes.len;
	buffer_append(ops, &op, sizeof(op));
}

static int compare_pages(const void *left, const void *right)
{
	const struct node * const *a = left, * const *b = right;

	return (int)(*a)->page - (int)(*b)->page;
}

/* Lists the changed nodes in the order of their pages, in place of the table. Returns how many. */
static size_t list_dirty(struct pages *pages)
{
	struct node **dirty = pages_table(pages), *node;
	size_t count = 0;

	if (pages->root.dirty)
		dirty[count++] = &pages->root;
	LIST_FOREACH(node, &pages->loaded, loaded)
		if (node->dirty)
			dirty[count++] = node;
	qsort(dirty, count, sizeof(struct node *), compare_pages);
	return count;
}

/*
 * Each run of neighbouring pages is one write. They go from the value's end to its start, so that
 * it takes its new length first, and what a shorter one frees makes room for the rest.
 */
static bool stage_tree(struct pages *pages, struct buffer *ops)
{
	size_t nr_pages = fill_holes(pages), count = nr_pages ? list_dirty(pages) : 0;
	char *staged = buffer_reserve(&pages->staged, count * PAGE_BYTES);
	struct node **dirty = pages_table(pages);

	if (!nr_pages || !pages_allocated(pages, staged))
		return false;
	if (!count)
		return true;
	if (nr_pages * PAGE_BYTES < pages->stored_len && dirty[count - 1]->page + 1 < nr_pages)
		add_write(pages, ops, nr_pages * PAGE_BYTES, slice_of(""), true);
	for (size_t i = count, end = count; i--;) {
		struct slice bytes = encode(pages, dirty[i]);
		char *to = staged + i * PAGE_BYTES;

		memset(mempcpy(to, bytes.data, bytes.len), 0, PAGE_BYTES - bytes.len);
		if (i && dirty[i - 1]->page + 1 == dirty[i]->page)
			continue;
		add_write(pages, ops, (size_t)dirty[i]->page * PAGE_BYTES,
			  (struct slice){ to, (end - i) * PAGE_BYTES },
			  dirty[end - 1]->page + 1 == nr_pages);
		end = i;
	}
	return true;
}

bool pages_stage(struct pages *pages, struct buffer *ops)
{
	if (pages->root.height)
		return stage_tree(pages, ops);
	if (pages->root.dirty)
		add_write(pages, ops, 0, encode(pages, &pages->root), true);
	return true;
}
