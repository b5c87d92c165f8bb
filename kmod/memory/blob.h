/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A blob holds the whole pages of a large value: page N has the bytes from N * PAGE_SIZE on.
 *
 * The pages are the leaves of a tree, whose nodes have 16 branches each. Its height follows
 * from the number of pages. A single page is its own root, and 64 MiB take four levels at most.
 *
 * A tree never changes once it is built. A write to part of a value builds a new one, but only
 * the changed pages and the nodes above them are new. Its other branches are the old tree's:
 *
 *        old root      new root
 *        /   |   \     /   |   \
 *       A    B    C   A    B'   C        A and C exist once, and B' replaces B
 *
 * So each page and node counts its references. They come from the nodes above it and, for a
 * root, from entries and from readers that may sleep. When the last one goes, the page or node
 * is retired, not freed. So a reader that has found an entry may try kvc_blob_try_get().
 */
#ifndef KVC_BLOB_H
#define KVC_BLOB_H

#include <linux/refcount.h>
#include <linux/xarray.h>

#include "memory/retire.h"

/* Wider nodes would make a lower tree, but a write takes a reference for each of their branches. */
#define KVC_NODE_SHIFT		4
#define KVC_NODE_BRANCHES	BIT(KVC_NODE_SHIFT)

/* A page at height 0, and a node above that. */
union kvc_branch {
	struct page *page;
	struct kvc_node *node;
};

struct kvc_blob {
	union kvc_branch root;
	u32 nr_pages;		/* 0 if the value has no blob */
};

/* A blob that is to be built. It shares the pages of @old, except @first_new up to @end_new. */
struct kvc_blob_plan {
	struct kvc_blob old;
	u32 nr_pages;
	u32 first_new, end_new;
};

/*
 * The RAM in the blobs of several entries, with what they share counted once. It needs xa_init()
 * and xa_destroy() for @met. If that cannot grow, the sum errs towards more being kept.
 */
struct kvc_tally {
	s64 bytes;
	s64 enough_bytes;	/* it may stop here */
	bool freed_only;	/* count only what no other entry has */
	struct xarray met;	/* how many references to each shared branch it has met */
};

/* A blob takes only pages that it can fill. The rest of the value, its tail, goes in chunks. */
static inline u32 kvc_blob_pages_for(u32 value_len)
{
	return value_len / PAGE_SIZE;
}

static inline u32 kvc_tail_len(u32 value_len)
{
	return value_len % PAGE_SIZE;
}

u32 kvc_blob_cost(u32 nr_pages);
u32 kvc_blob_plan(struct kvc_blob_plan *plan, u32 nr_pages, const struct kvc_blob *old, u32 start,
		  u32 end);
union kvc_branch kvc_blob_assemble(const struct kvc_blob_plan *plan, struct list_head *pages,
				   struct kvc_chunk **nodes);
const union kvc_branch *kvc_blob_find(const struct kvc_blob *blob, u32 index);
bool kvc_blob_try_get(struct kvc_blob blob);
u32 kvc_blob_put(struct kvc_blob blob, struct kvc_retire *retire);
struct kvc_blob kvc_blob_relocate(struct kvc_blob blob, struct kvc_store *store);
void kvc_blob_mark_copied(struct kvc_blob blob);
bool kvc_blob_was_copied(struct kvc_blob blob);
void kvc_blob_tally(struct kvc_blob blob, struct kvc_tally *tally);

#endif
