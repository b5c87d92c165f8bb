/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The store: the allocator for entries.
 *
 * The cap has to bound real RAM, and slab caches cannot promise that. After random
 * evictions most slabs still hold an object or two, and a module can neither see that
 * nor move the objects. So the store takes single pages, charges each to the budget,
 * and cuts it into equal chunks of one size class. A page is freed when its last chunk
 * is. A sparse page can be isolated, so that reclaim/compact.c can move its chunks out.
 *
 * A chunk is a page at most: entry.h builds longer entries from several. Each class that
 * is in use holds at least one page, which is a large share of a very small cache.
 *
 * Compaction has to tell what a chunk holds from the chunk alone, so its first word is
 * one of these:
 *
 *   pointer | KVC_CHUNK_GONE	free or retired; the pointer is the next on its list
 *   KVC_CHUNK_UNPUBLISHED	allocated, but not yet in the index
 *   hash | KVC_CHUNK_PIECE	part of the value of an entry with that hash
 *   pointer			an entry in the index; the pointer is the next in its bucket
 */
#ifndef KVC_STORE_H
#define KVC_STORE_H

#include <linux/list.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>

#include "memory/budget.h"

static_assert(BITS_PER_LONG == 64 && PAGE_SIZE <= SZ_64K,
	      "kvcache needs a 64-bit kernel with pages of 64 KiB or less");

#define KVC_CHUNK_GONE		1UL
#define KVC_CHUNK_PIECE		2UL
#define KVC_CHUNK_UNPUBLISHED	4UL
#define KVC_CHUNK_TAGS		7UL

struct kvc_chunk {
	unsigned long word;
};

static inline struct kvc_chunk *kvc_chunk_next(const struct kvc_chunk *chunk)
{
	return (struct kvc_chunk *)(READ_ONCE(chunk->word) & ~KVC_CHUNK_TAGS);
}

static inline void kvc_chunk_link(struct kvc_chunk *chunk, struct kvc_chunk *next)
{
	WRITE_ONCE(chunk->word, (unsigned long)next | KVC_CHUNK_GONE);
}

/*
 * Up to KVC_FINE_MAX, each multiple of 8 bytes is a class. Above it there is one for each
 * number of chunks that 4 KiB can hold, from 18 down to 1. So a small entry costs the same
 * whatever the size of a page. If pages are larger, the classes go on in the same way, with one
 * for each number of chunks of over 4 KiB that a page can hold.
 *
 * The last class is for the nodes of blobs (blob.h). A node does not tell who has it, so they
 * have pages of their own, which reclaim/nodes.c compacts in another way.
 */
#define KVC_CHUNK_MIN		24U
#define KVC_FINE_MAX		208U
#define KVC_FINE_CLASSES	((KVC_FINE_MAX - KVC_CHUNK_MIN) / 8 + 1)
#define KVC_SMALL_MAX		((unsigned int)SZ_4K)
#define KVC_SMALL_CLASSES	(KVC_FINE_CLASSES + 18)
#define KVC_ENTRY_CLASSES	(KVC_SMALL_CLASSES + (unsigned int)PAGE_SIZE / KVC_SMALL_MAX - 1)
#define KVC_NODE_CLASS		KVC_ENTRY_CLASSES
#define KVC_NODE_SIZE		144U
#define KVC_CLASSES		(KVC_ENTRY_CLASSES + 1)
#define KVC_FULLNESS_GROUPS	4

/* The class for a part of an entry. */
static inline unsigned int kvc_class_of(unsigned int size)
{
	size = round_up(max(size, KVC_CHUNK_MIN), 8);
	if (size <= KVC_FINE_MAX)
		return (size - KVC_CHUNK_MIN) / 8;
	if (size <= KVC_SMALL_MAX)
		return KVC_SMALL_CLASSES - KVC_SMALL_MAX / size;
	return KVC_ENTRY_CLASSES - (unsigned int)PAGE_SIZE / size;
}

static inline unsigned int kvc_class_size(unsigned int class)
{
	if (class < KVC_FINE_CLASSES)
		return KVC_CHUNK_MIN + class * 8;
	if (class == KVC_NODE_CLASS)
		return KVC_NODE_SIZE;
	if (class < KVC_SMALL_CLASSES)
		return round_down(KVC_SMALL_MAX / (KVC_SMALL_CLASSES - class), 8);
	return round_down((unsigned int)PAGE_SIZE / (KVC_ENTRY_CLASSES - class), 8);
}

/* How many chunks of @size a page has. They lie one after another, from its start. */
static inline unsigned int kvc_chunks_per_page(unsigned int size)
{
	unsigned int whole = size <= KVC_SMALL_MAX ? KVC_SMALL_MAX : PAGE_SIZE;

	return (unsigned int)PAGE_SIZE / whole * (whole / round_up(max(size, KVC_CHUNK_MIN), 8));
}

/* What a chunk of @size is charged: an equal share of its page, unused end included. */
static inline unsigned int kvc_chunk_cost(unsigned int size)
{
	return (unsigned int)PAGE_SIZE / kvc_chunks_per_page(size);
}

struct kvc_class {
	spinlock_t lock;	/* protects the class and its pages; nests in a lane's lock */
	unsigned long nr_free;	/* chunks in the pages of @partial */
	unsigned long nr_pages;
	struct list_head partial[KVC_FULLNESS_GROUPS];	/* partly used pages, by fullness */
};

/* Free chunks at hand, so that most allocations and frees take no shared lock. */
struct kvc_store_lane {
	spinlock_t lock;	/* protects the lane */
	u8 nr_free[KVC_CLASSES];
	struct kvc_chunk *free[KVC_CLASSES];
} ____cacheline_aligned;

struct kvc_store {
	struct kvc_budget *budget;
	struct kvc_store_lane *lanes;
	struct kvc_class classes[KVC_CLASSES] ____cacheline_aligned;
};

int kvc_store_init(struct kvc_store *store, struct kvc_budget *budget);
void kvc_store_destroy(struct kvc_store *store);
void *kvc_store_alloc(struct kvc_store *store, unsigned int class, unsigned int size);
void *kvc_store_grow(struct kvc_store *store, unsigned int class, unsigned int size);
size_t kvc_store_free(struct kvc_store *store, struct kvc_chunk *list);
unsigned long kvc_store_classes_in_use(const struct kvc_store *store);
void kvc_store_drain(struct kvc_store *store);
struct page *kvc_store_isolate(struct kvc_store *store, unsigned int *chunk_size);
void kvc_store_isolate_nodes(struct kvc_store *store, struct list_head *pages);
bool kvc_store_is_isolated(const void *chunk);
bool kvc_store_release(struct kvc_store *store, struct page *page, bool evacuated);

#endif
