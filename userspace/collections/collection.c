// SPDX-License-Identifier: GPL-2.0-only
/* Opening, saving and closing the collections of a workspace. */
#include <stdlib.h>

#include "internal.h"
#include "resp/trim.h"

/* Stands in for one that could not be allocated. It has an error, so it stays empty. */
static struct workspace out_of_memory = { .err = -ENOMEM };
static struct collection unallocated = { .tree.pages.workspace = &out_of_memory };

static struct collection *create(struct pages pages, bool (*start)(struct pages *pages))
{
	struct collection *collection = calloc(1, sizeof(*collection));
	struct tree *tree;

	if (!collection) {
		workspace_fail(pages.workspace, -ENOMEM);
		return &unallocated;
	}
	LIST_INSERT_HEAD(&pages.workspace->collections, collection, in_workspace);
	tree = &collection->tree;
	tree->pages = pages;
	if (start(&tree->pages))
		tree->totals = node_totals(&tree->pages.root);
	return collection;
}

struct collection *collection_open_any(struct workspace *workspace, struct slice key)
{
	return create((struct pages){ .workspace = workspace, .key = key }, pages_open);
}

struct collection *collection_open(struct workspace *workspace, struct slice key,
				   enum kvcache_type type)
{
	struct pages pages = { .workspace = workspace, .key = key, .type = type };
	struct collection *collection = create(pages, pages_open);

	collection->is_saved = !workspace->err;
	return collection;
}

struct collection *collection_parse(struct workspace *workspace, struct slice value,
				    enum kvcache_type type)
{
	if (type == KVCACHE_TYPE_STRING || type > KVCACHE_TYPE_LIST)
		workspace_fail(workspace, -EPROTOTYPE);
	return create((struct pages){ .workspace = workspace, .value = value, .type = type },
		      pages_parse);
}

struct collection *collection_new(struct workspace *workspace, enum kvcache_type type)
{
	return create((struct pages){ .workspace = workspace, .type = type }, pages_init);
}

void collection_store_as(struct collection *collection, struct slice key)
{
	collection->tree.pages.key = key;
	collection->is_saved = true;
	collection->replaces = true;
}

/* Every page of a new collection has changed, so they make one write. */
struct slice collection_encode(struct collection *collection)
{
	struct pages *pages = &collection->tree.pages;
	struct kvcache_op op = { 0 };
	struct buffer ops = { 0 };

	if (tree_count(&collection->tree) && pages_stage(pages, &ops) &&
	    pages_allocated(pages, !ops.failed))
		memcpy(&op, ops.data, sizeof(op));
	buffer_release(&ops);
	return (struct slice){ (const char *)(uintptr_t)op.value, op.value_len };
}

void collection_touch(struct collection *collection)
{
	collection->tree.pages.root.dirty = true;
}

enum kvcache_type collection_type(const struct collection *collection)
{
	return collection->tree.pages.type;
}

void collection_close(struct collection *collection)
{
	if (collection == &unallocated)
		return;
	LIST_REMOVE(collection, in_workspace);
	pages_release(&collection->tree.pages);
	buffer_release(&collection->tree.joined);
	buffer_release(&collection->drafts[0]);
	buffer_release(&collection->drafts[1]);
	free(collection);
}

void workspace_release(struct workspace *workspace)
{
	for (struct collection *at = LIST_FIRST(&workspace->collections), *next; at; at = next) {
		next = LIST_NEXT(at, in_workspace);
		collection_close(at);
	}
	trim_heap(workspace->read_bytes);
}

static void stage(struct collection *collection, struct buffer *ops)
{
	struct pages *pages = &collection->tree.pages;
	bool is_empty = !tree_count(&collection->tree);

	if (collection->replaces || (is_empty && pages->stored_len)) {
		struct kvcache_op op;

		kvcache_prep(&op, KVCACHE_OP_DEL, pages->key.data, pages->key.len);
		buffer_append(ops, &op, sizeof(op));
	}
	if (!is_empty)
		pages_stage(pages, ops);
}

static int run_ops(struct kvcache *txn, const struct buffer *ops)
{
	size_t count = ops->len / sizeof(struct kvcache_op);
	struct kvcache_result *results = reallocarray(NULL, count, sizeof(*results));
	int ran = -ENOMEM, err;

	if (results && !ops->failed)
		ran = kvcache_batch(txn, (const void *)ops->data, results, count, 0, NULL, 0, NULL);
	err = ran < 0 ? ran : 0;
	for (int i = 0; i < ran && !err; i++)
		err = results[i].status;
	free(results);
	return err;
}

/* All that can go wrong in the process comes before the one batch that writes. */
int workspace_save(struct workspace *workspace)
{
	struct collection *collection;
	struct buffer ops = { 0 };

	LIST_FOREACH(collection, &workspace->collections, in_workspace)
		if (collection->is_saved && !workspace->err)
			stage(collection, &ops);
	if (!workspace->err && (ops.len || ops.failed))
		workspace->err = run_ops(workspace->txn, &ops);
	buffer_release(&ops);
	return workspace->err;
}
