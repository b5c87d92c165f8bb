// SPDX-License-Identifier: GPL-2.0-only
/* Finding and reading the records of a tree. */
#include <sys/param.h>

#include "tree.h"

/*
 * A command may ask for one long record any number of times, so joining it counts against the
 * workspace's limit too. It counts for less than a read, since building a tree of long members
 * joins each of them once for every step of a search.
 */
#define JOINS_PER_READ	16

static void add_link(struct totals *totals, const struct link *link)
{
	totals->count += link->count;
	totals->bytes += link->bytes;
}

/*
 * Makes the tree's leaf the one where record @rank starts or, if that is SIZE_MAX, the one that has
 * the byte at @offset. The caller has checked it against the totals.
 */
static bool descend(struct tree *tree, size_t rank, size_t offset)
{
	struct node *node = &tree->pages.root;
	struct totals before = { 0 };

	while (node && node->height) {
		size_t i;

		for (i = 0; i + 1 < node->count; i++) {
			const struct link *link = node_link(node, i);

			if (before.count + link->count > rank ||
			    before.bytes + link->bytes > offset)
				break;
			add_link(&before, link);
		}
		node = pages_child(&tree->pages, node, i);
	}
	tree->leaf = node;
	tree->before = before;
	return node;
}

static inline bool find_leaf(struct tree *tree, size_t rank)
{
	if (rank >= tree_count(tree))
		return false;
	return (tree->leaf && rank - tree->before.count < tree->leaf->count) ||
	       descend(tree, rank, SIZE_MAX);
}

/* Gathers at least @needed of the @len bytes of a record, whose @start ends the tree's leaf. */
static bool join(struct tree *tree, struct slice start, size_t needed, size_t len)
{
	struct buffer *joined = &tree->joined;
	struct pages *pages = &tree->pages;

	joined->len = 0;
	buffer_append(joined, start.data, start.len);
	while (joined->len < needed && !joined->failed) {
		size_t offset = tree->before.bytes + tree->leaf->len, lead_len;

		if (!pages_sound(pages, offset < tree->totals.bytes) ||
		    !descend(tree, SIZE_MAX, offset))
			return false;
		lead_len = node_start(tree->leaf, 0);
		if (!pages_sound(pages, lead_len == MIN(len - joined->len, tree->leaf->len)))
			return false;
		buffer_append(joined, tree->leaf->bytes, lead_len);
	}
	return pages_allocated(pages, !joined->failed) &&
	       workspace_charge(pages->workspace, joined->len / JOINS_PER_READ);
}

/* Makes sure of the first @most bytes of the key or, with SIZE_MAX, of the whole record. */
static inline bool read_record(struct tree *tree, size_t rank, size_t most, struct record *record)
{
	struct slice bytes;
	struct head head;
	size_t needed;

	if (!find_leaf(tree, rank))
		return false;
	bytes = node_record(tree->leaf, rank - tree->before.count);
	if (!head_read(bytes, &head))
		return pages_sound(&tree->pages, false);
	if (most != SIZE_MAX)
		needed = head.len + MIN(head.key_len, most);
	else
		needed = head_record_len(&head);
	if (needed > bytes.len) {
		if (!join(tree, bytes, needed, head_record_len(&head)))
			return false;
		bytes = buffer_slice(&tree->joined);
	}
	*record = head_record(&head, bytes.data);
	return true;
}

bool tree_record(struct tree *tree, size_t rank, struct record *record)
{
	return read_record(tree, rank, SIZE_MAX, record);
}

bool tree_key(struct tree *tree, size_t rank, size_t most, struct slice *key)
{
	struct record record = { 0 };

	if (!read_record(tree, rank, most, &record))
		return false;
	*key = (struct slice){ record.key.data, MIN(record.key.len, most) };
	return true;
}

size_t tree_offset(struct tree *tree, size_t rank)
{
	if (!find_leaf(tree, rank))
		return tree->totals.bytes;
	return tree->before.bytes + node_start(tree->leaf, rank - tree->before.count);
}

/* Orders the key of record @rank against @key. After an error, it comes later. */
static int compare_record(struct tree *tree, size_t rank, struct slice key)
{
	struct slice own;

	return tree_key(tree, rank, key.len + 1, &own) ? slice_compare(&own, &key) : 1;
}

static struct totals totals_before(const struct node *node, struct totals before, size_t index)
{
	for (size_t i = 0; i < index; i++)
		add_link(&before, node_link(node, i));
	return before;
}

/* Orders the first key under a child against @key. If the link's part cannot tell, it reads all. */
static int compare_child(struct tree *tree, const struct node *node, struct totals before,
			 size_t index, struct slice key)
{
	struct slice part = node_key(node, index);

	if (part.len < LINK_KEY_MAX || key.len < part.len || memcmp(part.data, key.data, part.len))
		return slice_compare(&part, &key);
	return compare_record(tree, totals_before(node, before, index).count, key);
}

/* The last child whose first key is not after @key, or child 0. One with no record has no key. */
static size_t choose_child(struct tree *tree, const struct node *node, struct totals before,
			   struct slice key)
{
	size_t low = 0, high = node->count;

	while (low + 1 < high) {
		size_t middle = (low + high) / 2, keyed = middle;

		while (keyed < high && !node_link(node, keyed)->count)
			keyed++;
		if (keyed < high && compare_child(tree, node, before, keyed, key) <= 0)
			low = keyed;
		else
			high = middle;
	}
	return low;
}

bool tree_search(struct tree *tree, struct slice key, size_t *rank)
{
	struct node *node = tree_count(tree) ? &tree->pages.root : NULL;
	struct totals before = { 0 };
	size_t end;

	while (node && node->height) {
		size_t index = choose_child(tree, node, before, key);

		before = totals_before(node, before, index);
		node = pages_child(&tree->pages, node, index);
	}
	tree->leaf = node;
	tree->before = before;
	*rank = before.count;
	for (end = node ? *rank + node->count : 0; *rank < end;) {
		size_t middle = (*rank + end) / 2;
		int order = compare_record(tree, middle, key);

		if (!order) {
			*rank = middle;
			return true;
		}
		if (order < 0)
			*rank = middle + 1;
		else
			end = middle;
	}
	return false;
}

/* Members tend to share their start, so the last byte is the quickest way to tell them apart. */
bool tree_search_packed(struct tree *tree, size_t skip, struct slice rest, size_t *rank)
{
	const struct node *root = &tree->pages.root;
	size_t count = tree_count(tree), len = skip + rest.len;
	char last = rest.len ? rest.data[rest.len - 1] : 0;

	for (size_t i = 0; i < count && node_start(root, i) + 2 + len <= root->len; i++) {
		const char *start = root->bytes + node_start(root, i);
		struct slice key;

		if (start[1 + len] != last && head_is_short(start) && rest.len)
			continue;
		key = node_key(root, i);
		if (key.len == len && slice_equal(slice_from(key, skip), rest)) {
			*rank = i;
			return true;
		}
	}
	*rank = count;
	return false;
}
