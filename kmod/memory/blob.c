// SPDX-License-Identifier: GPL-2.0-only
/* Several functions here call themselves for each level of a tree, so five deep at most. */
#include <linux/log2.h>

#include "memory/blob.h"

/* Who holds a page or a node. A page keeps this in page->private. */
struct owners {
	refcount_t refs;
	bool copied;	/* for a root: see kvc_blob_mark_copied() */
};

struct kvc_node {
	union {
		struct kvc_chunk chunk;
		struct kvc_node *successor;	/* held; see kvc_blob_relocate() */
	};
	struct owners owners;
	union kvc_branch branches[KVC_NODE_BRANCHES];	/* NULL past the blob's end */
};

static_assert(sizeof(struct owners) <= sizeof_field(struct page, private));
static_assert(sizeof(struct kvc_node) == KVC_NODE_SIZE);

static struct owners *owners_of(union kvc_branch branch, unsigned int height)
{
	return height ? &branch.node->owners : (struct owners *)&branch.page->private;
}

static unsigned int height_for(u32 nr_pages)
{
	return DIV_ROUND_UP(fls(nr_pages - 1), KVC_NODE_SHIFT);
}

static struct owners *root_owners(struct kvc_blob blob)
{
	return owners_of(blob.root, blob.nr_pages > 1);
}

/* How many pages a full branch of this height has. */
static u32 pages_under(unsigned int height)
{
	return 1U << (height * KVC_NODE_SHIFT);
}

/* The RAM that a blob takes, if it shares nothing. */
u32 kvc_blob_cost(u32 nr_pages)
{
	u32 nr_nodes = 0;

	for (u32 width = nr_pages; width > 1; nr_nodes += width)
		width = DIV_ROUND_UP(width, KVC_NODE_BRANCHES);
	return nr_pages * PAGE_SIZE + nr_nodes * kvc_chunk_cost(KVC_NODE_SIZE);
}

/* The branch of @height that leads to page @index. */
static const union kvc_branch *descend(const struct kvc_blob *blob, u32 index, unsigned int height)
{
	const union kvc_branch *branch = &blob->root;

	for (unsigned int at = height_for(blob->nr_pages); at > height; at--)
		branch = &branch->node->branches[index / pages_under(at - 1) % KVC_NODE_BRANCHES];
	return branch;
}

/* Returns page @index. The later pages follow it, up to a multiple of KVC_NODE_BRANCHES. */
const union kvc_branch *kvc_blob_find(const struct kvc_blob *blob, u32 index)
{
	return descend(blob, index, 0);
}

/* Whether the new tree's branch of @height, from page @first on, is the same as the old one's. */
static bool is_shared(const struct kvc_blob_plan *plan, unsigned int height, u32 first)
{
	u32 full_end = first + pages_under(height);
	u32 end = min(full_end, plan->nr_pages);

	return end == min(full_end, plan->old.nr_pages) &&
	       max(first, plan->first_new) >= min(end, plan->end_new);
}

/* How many branches the new tree's node of @height, from page @first on, has. */
static unsigned int count_branches(const struct kvc_blob_plan *plan, unsigned int height, u32 first)
{
	return min_t(u32, (plan->nr_pages - 1 - first) / pages_under(height - 1) + 1,
		     KVC_NODE_BRANCHES);
}

/*
 * Returns a bit for each branch of that node that is not shared. Those are the branches that lead
 * to new pages, and the last one if it has been cut short.
 */
static unsigned long new_branches(const struct kvc_blob_plan *plan, unsigned int height, u32 first)
{
	unsigned int last = count_branches(plan, height, first) - 1;
	u32 end = min(first + pages_under(height), plan->end_new);
	u32 start = max(first, plan->first_new);
	u32 width = pages_under(height - 1);
	unsigned long mask = is_shared(plan, height - 1, first + last * width) ? 0 : BIT(last);

	if (start < end)
		mask |= GENMASK((end - 1 - first) / width, (start - first) / width);
	return mask;
}

/* For a node that is not shared. */
static u32 count_new_nodes(const struct kvc_blob_plan *plan, unsigned int height, u32 first)
{
	u32 count = 1;

	if (height == 1)
		return count;
	for (unsigned long mask = new_branches(plan, height, first); mask; mask &= mask - 1)
		count += count_new_nodes(plan, height - 1,
					 first + __ffs(mask) * pages_under(height - 1));
	return count;
}

/*
 * Plans a blob of @nr_pages, at least one, that has the bytes of @old except from @start up to
 * @end. If it is longer than @old, @end must be the value's end. Returns how many nodes it needs.
 * Only the length of @old is read until kvc_blob_assemble().
 */
u32 kvc_blob_plan(struct kvc_blob_plan *plan, u32 nr_pages, const struct kvc_blob *old, u32 start,
		  u32 end)
{
	unsigned int height = height_for(nr_pages);

	*plan = (struct kvc_blob_plan){ *old, nr_pages };
	plan->end_new = start < end || nr_pages > old->nr_pages ?
			min_t(u32, DIV_ROUND_UP(end, PAGE_SIZE), nr_pages) : 0;
	plan->first_new = min3(kvc_blob_pages_for(start), old->nr_pages, plan->end_new);
	return !height || is_shared(plan, height, 0) ? 0 : count_new_nodes(plan, height, 0);
}

struct builder {
	const struct kvc_blob_plan *plan;
	struct list_head *pages;
	struct kvc_chunk **nodes;
};

static __always_inline union kvc_branch share(union kvc_branch branch, unsigned int height)
{
	refcount_inc(&owners_of(branch, height)->refs);
	return branch;
}

/* Clears a new node, and gives it the old tree's branches, but for those in @new_mask. */
static void share_branches(struct kvc_node *node, const struct kvc_blob_plan *plan,
			   unsigned int height, u32 first, unsigned long new_mask)
{
	unsigned long mask = (BIT(count_branches(plan, height, first)) - 1) & ~new_mask;
	const union kvc_branch *old;

	memset(node->branches, 0, sizeof(node->branches));
	if (!mask)
		return;
	/* The old branches lie side by side. If the old tree is lower, its root is the only one. */
	old = descend(&plan->old, first, height - 1);
	for (; mask; mask &= mask - 1)
		node->branches[__ffs(mask)] = share(old[__ffs(mask)], height - 1);
}

static struct kvc_node *build_node(const struct builder *builder, unsigned int height, u32 first);

/* For a branch that is not shared. */
static __always_inline union kvc_branch build(const struct builder *builder, unsigned int height,
					      u32 first)
{
	union kvc_branch branch;

	if (height) {
		branch.node = build_node(builder, height, first);
	} else {
		branch.page = list_first_entry(builder->pages, struct page, lru);
		list_del(&branch.page->lru);
	}
	*owners_of(branch, height) = (struct owners){ REFCOUNT_INIT(1) };
	return branch;
}

static struct kvc_node *build_node(const struct builder *builder, unsigned int height, u32 first)
{
	struct kvc_node *node = container_of(*builder->nodes, struct kvc_node, chunk);
	unsigned long mask = new_branches(builder->plan, height, first);

	*builder->nodes = kvc_chunk_next(&node->chunk);
	node->successor = NULL;
	share_branches(node, builder->plan, height, first, mask);
	for (; mask; mask &= mask - 1)
		node->branches[__ffs(mask)] = build(builder, height - 1,
						    first + __ffs(mask) * pages_under(height - 1));
	return node;
}

/*
 * Builds the tree from the new @pages and @nodes, which it takes off their lists, and returns
 * its root. The caller holds a reference to the plan's old blob.
 */
union kvc_branch kvc_blob_assemble(const struct kvc_blob_plan *plan, struct list_head *pages,
				   struct kvc_chunk **nodes)
{
	struct builder builder = { plan, pages, nodes };
	struct kvc_blob blob = { .nr_pages = plan->nr_pages };
	unsigned int height = height_for(blob.nr_pages);

	if (is_shared(plan, height, 0))
		blob.root = share(*descend(&plan->old, 0, height), height);
	else
		blob.root = build(&builder, height, 0);
	if (kvc_blob_was_copied(plan->old))
		kvc_blob_mark_copied(blob);
	return blob.root;
}

/* Takes a reference, unless the last one has gone. Succeeds for a value that has no blob. */
bool kvc_blob_try_get(struct kvc_blob blob)
{
	return !blob.nr_pages || refcount_inc_not_zero(&root_owners(blob)->refs);
}

struct remains {
	struct kvc_retire *retire;
	struct list_head pages;
	u32 nr_pages, nr_nodes;
};

/* Drops a reference. Returns whether it was the last. */
static __always_inline bool put_branch(union kvc_branch branch, unsigned int height)
{
	return branch.node && refcount_dec_and_test(&owners_of(branch, height)->refs);
}

/* For a branch whose last reference has gone. */
static void retire_branch(union kvc_branch branch, unsigned int height, struct remains *remains)
{
	if (!height) {
		list_add(&branch.page->lru, &remains->pages);
		remains->nr_pages++;
		return;
	}
	do {
		struct kvc_node *node = branch.node;

		for (int i = 0; i < KVC_NODE_BRANCHES; i++)
			if (put_branch(node->branches[i], height - 1))
				retire_branch(node->branches[i], height - 1, remains);
		branch.node = node->successor;
		/* This comes last, because a node may be freed as soon as it is retired. */
		kvc_retire_chunk(remains->retire, node, kvc_chunk_cost(KVC_NODE_SIZE));
		remains->nr_nodes++;
	} while (put_branch(branch, height));
}

/*
 * Drops a reference, and retires what nobody else holds. Returns its cost. This takes a step for
 * each such page, so do it for few large blobs while holding a lock.
 */
u32 kvc_blob_put(struct kvc_blob blob, struct kvc_retire *retire)
{
	struct remains remains = { retire, LIST_HEAD_INIT(remains.pages) };
	unsigned int height = height_for(blob.nr_pages);

	if (!put_branch(blob.root, height))
		return 0;
	retire_branch(blob.root, height, &remains);
	if (remains.nr_pages)
		kvc_retire_pages(retire, &remains.pages, remains.nr_pages);
	return remains.nr_pages * PAGE_SIZE + remains.nr_nodes * kvc_chunk_cost(KVC_NODE_SIZE);
}

/* Gives the node a successor if it, or any below it, has to move. Returns whether it has one. */
static bool relocate(struct kvc_node *node, unsigned int height, struct kvc_store *store)
{
	bool moves = kvc_store_is_isolated(node);
	struct kvc_node *copy;

	if (node->successor)
		return true;
	for (int i = 0; height > 1 && i < KVC_NODE_BRANCHES && node->branches[i].node; i++)
		moves |= relocate(node->branches[i].node, height - 1, store);
	copy = moves ? kvc_store_alloc(store, KVC_NODE_CLASS, KVC_NODE_SIZE) : NULL;
	if (!copy)
		return false;

	kvc_budget_add_live(store->budget, kvc_chunk_cost(KVC_NODE_SIZE));
	*copy = (struct kvc_node){ .owners = { REFCOUNT_INIT(1) } };
	for (int i = 0; i < KVC_NODE_BRANCHES && node->branches[i].node; i++) {
		copy->branches[i] = node->branches[i];
		if (height > 1 && node->branches[i].node->successor)
			copy->branches[i].node = node->branches[i].node->successor;
		refcount_inc(&owners_of(copy->branches[i], height - 1)->refs);
	}
	node->successor = copy;
	return true;
}

/*
 * For compaction. Returns a blob with the same pages, whose nodes are not in isolated pages as far
 * as there are free chunks for that. Its length is 0 if nothing had to move. It lasts as long as
 * @blob, which the caller holds.
 *
 * Several trees may have one node, and readers may be asleep in it, so a node cannot move. It gets
 * a copy instead, its successor, which every tree that is relocated then takes in its place. Only
 * one caller at a time may do this in a cache.
 */
struct kvc_blob kvc_blob_relocate(struct kvc_blob blob, struct kvc_store *store)
{
	if (blob.nr_pages < 2 || !relocate(blob.root.node, height_for(blob.nr_pages), store))
		return (struct kvc_blob){};
	return (struct kvc_blob){ { .node = blob.root.node->successor }, blob.nr_pages };
}

/*
 * Notes that the blob, and each that is built from it, may share pages with another key. A blob
 * without this mark has other references only for a moment, from callers that use its own key.
 */
void kvc_blob_mark_copied(struct kvc_blob blob)
{
	if (blob.nr_pages)
		WRITE_ONCE(root_owners(blob)->copied, true);
}

bool kvc_blob_was_copied(struct kvc_blob blob)
{
	return blob.nr_pages && READ_ONCE(root_owners(blob)->copied);
}

/* Counts a meeting with a branch that has several references. Returns 0 if it cannot. */
static unsigned long meet(struct xarray *met, const struct owners *owners)
{
	/* No two pages or nodes are closer than this, and close indexes save the xarray memory. */
	unsigned long index = (unsigned long)owners / 32;
	unsigned long nr_met = xa_to_value(xa_load(met, index)) + 1;

	if (xa_is_err(xa_store(met, index, xa_mk_value(nr_met), GFP_KERNEL_ACCOUNT | __GFP_NOWARN)))
		return 0;
	return nr_met;
}

static void tally_branch(struct kvc_tally *tally, union kvc_branch branch, unsigned int height,
			 u32 own_refs)
{
	struct owners *owners = owners_of(branch, height);
	u32 refs = refcount_read(&owners->refs) - own_refs;

	if (refs > 1) {
		unsigned long nr_met = meet(&tally->met, owners);

		if (tally->freed_only ? nr_met != refs : nr_met > 1)
			return;
	}
	tally->bytes += height ? kvc_chunk_cost(KVC_NODE_SIZE) : PAGE_SIZE;
	for (int i = 0; height && i < KVC_NODE_BRANCHES && branch.node->branches[i].node; i++)
		if (tally->bytes < tally->enough_bytes)
			tally_branch(tally, branch.node->branches[i], height - 1, 0);
}

/* Adds one entry's blob. The caller holds a reference to it besides the entry's. This may sleep. */
void kvc_blob_tally(struct kvc_blob blob, struct kvc_tally *tally)
{
	tally_branch(tally, blob.root, height_for(blob.nr_pages), 1);
}
