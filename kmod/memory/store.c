// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "base/compat.h"
#include "base/lane.h"
#include "memory/store.h"

#define LANE_CHUNKS_MAX	64U
#define NO_CHUNK	U16_MAX

/*
 * Kept in page->private. A page is on a list of its class, by page->lru, unless
 * it is full or isolated.
 */
union page_state {
	unsigned long word;
	struct {
		u16 first_free;	/* offset, or NO_CHUNK */
		u16 nr_used;	/* chunks in lanes count as used */
		u16 per_page;
		u8 class;
		u8 isolated;	/* being emptied, so nothing is allocated from it */
	};
};

static union page_state get_state(const struct page *page)
{
	return (union page_state){ .word = READ_ONCE(page->private) };
}

static bool is_listed(union page_state state)
{
	return state.nr_used && state.nr_used < state.per_page && !state.isolated;
}

static unsigned int fullness(union page_state state)
{
	return state.nr_used * KVC_FULLNESS_GROUPS / state.per_page;
}

/* Stores the new state, and moves the page to the list that fits. Frees an empty page. */
static void set_state(struct kvc_store *store, struct page *page, union page_state state)
{
	struct kvc_class *class = &store->classes[state.class];
	union page_state old = get_state(page);
	bool stays = is_listed(old) && is_listed(state) && fullness(old) == fullness(state);
	unsigned long nr_free = class->nr_free;

	lockdep_assert_held(&class->lock);
	if (is_listed(old)) {
		nr_free -= old.per_page - old.nr_used;
		if (!stays)
			list_del(&page->lru);
	}
	if (is_listed(state)) {
		nr_free += state.per_page - state.nr_used;
		if (!stays)
			list_add_tail(&page->lru, &class->partial[fullness(state)]);
	}
	WRITE_ONCE(class->nr_free, nr_free);
	WRITE_ONCE(page->private, state.word);
	if (!state.nr_used) {
		WRITE_ONCE(class->nr_pages, class->nr_pages - 1);
		kvc_budget_free_page(store->budget, page);
	}
}

static struct kvc_chunk *first_free(struct page *page, union page_state state)
{
	return state.first_free != NO_CHUNK ? page_address(page) + state.first_free : NULL;
}

/* The first word stays readable: it links free chunks, and compaction looks at it. */
static void poison(struct kvc_chunk *chunk, unsigned int size, bool freed)
{
	kvc_poison(chunk + 1, size - sizeof(*chunk), freed);
}

static void return_to_page(struct kvc_store *store, struct kvc_chunk *chunk, unsigned int class)
{
	struct page *page = virt_to_page(chunk);
	union page_state state;

	spin_lock(&store->classes[class].lock);
	state = get_state(page);
	kvc_chunk_link(chunk, first_free(page, state));
	state.first_free = offset_in_page(chunk);
	state.nr_used--;
	set_state(store, page, state);
	spin_unlock(&store->classes[class].lock);
}

static void lane_push(struct kvc_store_lane *lane, unsigned int class, struct kvc_chunk *chunk)
{
	lockdep_assert_held(&lane->lock);
	kvc_chunk_link(chunk, lane->free[class]);
	lane->free[class] = chunk;
	lane->nr_free[class]++;
}

static struct kvc_chunk *lane_pop(struct kvc_store_lane *lane, unsigned int class)
{
	struct kvc_chunk *chunk = lane->free[class];

	lockdep_assert_held(&lane->lock);
	lane->free[class] = kvc_chunk_next(chunk);
	lane->nr_free[class]--;
	return chunk;
}

static void take_from_page(struct kvc_store *store, struct kvc_store_lane *lane, struct page *page)
{
	union page_state state = get_state(page);
	struct kvc_chunk *chunk = first_free(page, state);

	while (chunk && lane->nr_free[state.class] < LANE_CHUNKS_MAX) {
		struct kvc_chunk *next = kvc_chunk_next(chunk);

		lane_push(lane, state.class, chunk);
		state.nr_used++;
		chunk = next;
	}
	state.first_free = chunk ? offset_in_page(chunk) : NO_CHUNK;
	set_state(store, page, state);
}

/* Fills the fullest page first, so that sparse ones get the chance to empty. */
static noinline bool refill(struct kvc_store *store, struct kvc_store_lane *lane,
			    unsigned int index)
{
	struct kvc_class *class = &store->classes[index];
	struct page *page = NULL;

	if (!READ_ONCE(class->nr_free))
		return false;
	spin_lock(&class->lock);
	for (int group = KVC_FULLNESS_GROUPS - 1; group >= 0 && !page; group--)
		page = list_first_entry_or_null(&class->partial[group], struct page, lru);
	if (page)
		take_from_page(store, lane, page);
	spin_unlock(&class->lock);
	return page;
}

static void hand_out(struct kvc_chunk *chunk, unsigned int size)
{
	WRITE_ONCE(chunk->word, KVC_CHUNK_UNPUBLISHED);
	poison(chunk, size, false);
}

/* Returns a chunk for @size bytes from the pages already held, or NULL. Never sleeps. */
void *kvc_store_alloc(struct kvc_store *store, unsigned int class, unsigned int size)
{
	struct kvc_store_lane *lane = &store->lanes[kvc_this_lane()];
	struct kvc_chunk *chunk = NULL;

	spin_lock(&lane->lock);
	if (lane->free[class] || refill(store, lane, class)) {
		chunk = lane_pop(lane, class);
		hand_out(chunk, size);
	}
	spin_unlock(&lane->lock);
	return chunk;
}

/* Returns the first chunk of a new page, or an error as kvc_budget_alloc_page() does. */
void *kvc_store_grow(struct kvc_store *store, unsigned int class, unsigned int size)
{
	struct page *page = kvc_budget_alloc_page(store->budget);
	union page_state state = { .class = class, .nr_used = 1 };
	unsigned int stride = kvc_class_size(state.class);
	struct kvc_chunk *next = NULL;

	if (IS_ERR(page))
		return page;
	state.per_page = kvc_chunks_per_page(stride);
	state.first_free = state.per_page > 1 ? stride : NO_CHUNK;
	for (int i = state.per_page - 1; i >= 0; i--) {
		struct kvc_chunk *chunk = page_address(page) + i * stride;

		kvc_chunk_link(chunk, next);
		poison(chunk, stride, true);
		next = chunk;
	}
	hand_out(next, size);
	set_page_private(page, 0);

	spin_lock(&store->classes[class].lock);
	WRITE_ONCE(store->classes[class].nr_pages, store->classes[class].nr_pages + 1);
	set_state(store, page, state);
	spin_unlock(&store->classes[class].lock);
	return next;
}

/* Frees a short list of chunks that no reader can reach. Returns their cost. */
size_t kvc_store_free(struct kvc_store *store, struct kvc_chunk *list)
{
	struct kvc_store_lane *lane = &store->lanes[kvc_this_lane()];
	size_t bytes = 0;

	spin_lock(&lane->lock);
	for (struct kvc_chunk *chunk = list; chunk; chunk = list) {
		union page_state state = get_state(virt_to_page(chunk));

		list = kvc_chunk_next(chunk);
		bytes += (unsigned int)PAGE_SIZE / state.per_page;
		poison(chunk, kvc_class_size(state.class), true);
		if (!state.isolated &&
		    lane->nr_free[state.class] < min(2U * state.per_page, LANE_CHUNKS_MAX))
			lane_push(lane, state.class, chunk);
		else
			return_to_page(store, chunk, state.class);
	}
	spin_unlock(&lane->lock);
	return bytes;
}

static_assert(KVC_CLASSES <= BITS_PER_LONG);

/* Returns a bit for each class that has a page. */
unsigned long kvc_store_classes_in_use(const struct kvc_store *store)
{
	unsigned long classes = 0;

	for (unsigned int class = 0; class < KVC_CLASSES; class++)
		if (READ_ONCE(store->classes[class].nr_pages))
			classes |= BIT(class);
	return classes;
}

static void drain_classes(struct kvc_store *store, unsigned int first, unsigned int last)
{
	for (unsigned int i = 0; i < kvc_nr_lanes(); i++) {
		struct kvc_store_lane *lane = &store->lanes[i];

		spin_lock(&lane->lock);
		for (unsigned int class = first; class <= last; class++)
			while (lane->free[class])
				return_to_page(store, lane_pop(lane, class), class);
		spin_unlock(&lane->lock);
	}
}

/* Returns the lanes' chunks to their pages, which may free some. */
void kvc_store_drain(struct kvc_store *store)
{
	drain_classes(store, 0, KVC_CLASSES - 1);
}

/*
 * A page is worth isolating only if its chunks fit in the class's other pages, which is
 * so when the class has a whole page's worth of free chunks. The page's count of used
 * chunks is raised by one, so that it is not freed meanwhile.
 */
static struct page *isolate_from(struct kvc_store *store, unsigned int index, unsigned int group)
{
	unsigned int per_page = kvc_chunks_per_page(kvc_class_size(index));
	struct kvc_class *class = &store->classes[index];
	struct page *page;

	if (READ_ONCE(class->nr_free) < per_page)
		return NULL;
	spin_lock(&class->lock);
	page = list_first_entry_or_null(&class->partial[group], struct page, lru);
	if (page) {
		union page_state state = get_state(page);

		state.isolated = true;
		state.nr_used++;
		set_state(store, page, state);
	}
	spin_unlock(&class->lock);
	return page;
}

/*
 * Picks a sparse page that is worth emptying, or returns NULL. Nothing is
 * allocated from it, and it is not freed, before kvc_store_release().
 */
struct page *kvc_store_isolate(struct kvc_store *store, unsigned int *chunk_size)
{
	for (unsigned int group = 0; group < KVC_FULLNESS_GROUPS; group++) {
		for (int class = KVC_ENTRY_CLASSES - 1; class >= 0; class--) {
			struct page *page = isolate_from(store, class, group);

			if (!page)
				continue;
			drain_classes(store, class, class);
			*chunk_size = kvc_class_size(class);
			return page;
		}
	}
	return NULL;
}

/*
 * Isolates sparse pages of nodes, and lists them by page->lru. It leaves two free chunks for each
 * node that has to move, since the nodes above that one are copied too.
 */
void kvc_store_isolate_nodes(struct kvc_store *store, struct list_head *pages)
{
	struct kvc_class *class = &store->classes[KVC_NODE_CLASS];
	unsigned long nr_needed = kvc_chunks_per_page(KVC_NODE_SIZE);

	drain_classes(store, KVC_NODE_CLASS, KVC_NODE_CLASS);
	for (unsigned int group = 0; group < KVC_FULLNESS_GROUPS; group++) {
		while (READ_ONCE(class->nr_free) >= nr_needed) {
			struct page *page = isolate_from(store, KVC_NODE_CLASS, group);

			if (!page)
				break;
			nr_needed += 2 * (get_state(page).nr_used - 1);
			list_add(&page->lru, pages);
			cond_resched();
		}
	}
}

bool kvc_store_is_isolated(const void *chunk)
{
	return get_state(virt_to_page(chunk)).isolated;
}

/*
 * Undoes kvc_store_isolate(). An @evacuated page holds only retired chunks. It stays
 * isolated, and is freed when the last of them is. Any other page goes back into use.
 * Returns whether the page was empty, and so is freed already.
 */
bool kvc_store_release(struct kvc_store *store, struct page *page, bool evacuated)
{
	struct kvc_class *class = &store->classes[get_state(page).class];
	union page_state state;

	spin_lock(&class->lock);
	state = get_state(page);
	state.isolated = evacuated;
	state.nr_used--;
	set_state(store, page, state);
	spin_unlock(&class->lock);
	return !state.nr_used;
}

int kvc_store_init(struct kvc_store *store, struct kvc_budget *budget)
{
	store->budget = budget;
	store->lanes = kcalloc(kvc_nr_lanes(), sizeof(*store->lanes), GFP_KERNEL);
	if (!store->lanes)
		return -ENOMEM;
	for (unsigned int i = 0; i < kvc_nr_lanes(); i++)
		spin_lock_init(&store->lanes[i].lock);
	for (unsigned int i = 0; i < KVC_CLASSES; i++) {
		spin_lock_init(&store->classes[i].lock);
		for (unsigned int group = 0; group < KVC_FULLNESS_GROUPS; group++)
			INIT_LIST_HEAD(&store->classes[i].partial[group]);
	}
	return 0;
}

void kvc_store_destroy(struct kvc_store *store)
{
	kvc_store_drain(store);
	kfree(store->lanes);
}
