// SPDX-License-Identifier: GPL-2.0-only
/* Each type in each shape grows and shrinks by random changes, beside a plain array. */
#include <kselftest_harness.h>
#include <sys/param.h>

#include "collections/pages.h"
#include "shapes.h"

#define IDS_MAX		(1 << 16)

#define CHECK(condition) \
	do { \
		if (!(condition)) { \
			printf("# line %d: %s\n", __LINE__, #condition); \
			fflush(stdout); \
			abort(); \
		} \
	} while (0)

static struct {
	enum kvcache_type type;
	enum shape shape;
	uint32_t ids[IDS_MAX];		/* in the order of ranks, for a list or a sorted set */
	size_t count;
	uint32_t versions[IDS_MAX];	/* by id: 0 if it is absent */
	unsigned int most_height;
} model;

static size_t below(size_t limit)
{
	return (size_t)random() % limit;
}

static struct element element_of(uint32_t id)
{
	return shaped(model.shape, id, model.versions[id]);
}

static void check_element(const struct element *got, uint32_t id)
{
	struct element wanted = element_of(id);

	CHECK(slice_equal(got->member, wanted.member));
	CHECK(model.type != KVCACHE_TYPE_HASH || slice_equal(got->value, wanted.value));
	CHECK(model.type != KVCACHE_TYPE_ZSET || got->score == wanted.score);
}

static void model_insert(size_t rank, uint32_t id)
{
	memmove(model.ids + rank + 1, model.ids + rank, (model.count++ - rank) * sizeof(id));
	model.ids[rank] = id;
}

static void model_remove(size_t rank, size_t count)
{
	model.count -= count;
	memmove(model.ids + rank, model.ids + rank + count,
		(model.count - rank) * sizeof(*model.ids));
}

static void model_forget(uint32_t id)
{
	size_t rank = 0;

	while (model.ids[rank] != id)
		rank++;
	model_remove(rank, 1);
	model.versions[id] = 0;
}

static size_t model_rank(uint32_t id)
{
	struct element own = element_of(id);
	char member[own.member.len];
	size_t low = 0, high = model.count;

	own.member.data = memcpy(member, own.member.data, sizeof(member));
	while (low < high) {
		size_t middle = (low + high) / 2;
		struct element other = element_of(model.ids[middle]);

		if (other.score == own.score ? slice_compare(&other.member, &own.member) < 0 :
					       other.score < own.score)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_to_list(struct collection *list, uint32_t id)
{
	size_t rank = below(3) ? below(2) * model.count : below(model.count + 1);

	if (rank < model.count && !below(8)) {
		collection_replace(list, rank, element_of(id).member);
		model.ids[rank] = id;
	} else {
		collection_insert(list, rank, element_of(id).member);
		model_insert(rank, id);
	}
}

static void put(struct collection *collection, uint32_t id)
{
	bool is_new = !model.versions[id];
	struct element element;
	size_t rank;

	if (!is_new)
		model_forget(id);
	model.versions[id] = 1 + below(1000);
	rank = model.type == KVCACHE_TYPE_ZSET ? model_rank(id) : model.count;
	model_insert(rank, id);
	element = element_of(id);
	CHECK(collection_put(collection, &element) == is_new);
	if (model.type != KVCACHE_TYPE_ZSET)
		return;
	CHECK(collection_count_before(collection, element.score, &element.member, false) == rank);
	CHECK(collection_count_before(collection, element.score, &element.member, true) ==
	      rank + 1);
	CHECK(collection_count_before(collection, element.score, NULL, false) <= rank);
	CHECK(collection_count_before(collection, element.score, NULL, true) > rank);
}

static void remove_range(struct collection *collection, size_t most)
{
	size_t rank = below(2) ? 0 : below(model.count), count = 1 + below(most);
	struct element element;

	count = MIN(count, model.count - rank);
	if (model.type == KVCACHE_TYPE_LIST)
		model_remove(rank, count);
	for (size_t i = 0; model.type != KVCACHE_TYPE_LIST && i < count; i++) {
		CHECK(collection_at(collection, rank + i, &element));
		model_forget(shaped_id(element.member));
	}
	collection_remove_range(collection, rank, count);
}

/* The member is passed as it was read, so it lies in the collection's own memory. */
static void remove_member(struct collection *collection)
{
	uint32_t id = model.ids[below(model.count)];
	struct element element;

	CHECK(collection_find(collection, element_of(id).member, &element));
	check_element(&element, id);
	CHECK(collection_remove(collection, element.member));
	model_forget(id);
	CHECK(!collection_find(collection, element_of(id).member, NULL));
}

static void change(struct collection *collection, bool grows, size_t most)
{
	bool is_list = model.type == KVCACHE_TYPE_LIST;

	if (!model.count || below(4) < (grows ? 3U : 1U))
		(is_list ? add_to_list : put)(collection, below(4 * most));
	else if (!is_list && below(4))
		remove_member(collection);
	else
		remove_range(collection, grows || below(50) ? 1 : 1 + model.count / 4);
	CHECK(collection_count(collection) == model.count);
}

static void count_visit(const struct element *element, void *visits)
{
	check_element(element, shaped_id(element->member));
	((uint8_t *)visits)[shaped_id(element->member)]++;
}

static void check_scan(struct collection *collection)
{
	uint8_t visits[IDS_MAX] = { 0 };
	uint64_t cursor = 0;

	do
		cursor = collection_scan(collection, cursor, 1 + below(50), count_visit, visits);
	while (cursor);
	for (size_t id = 0; id < IDS_MAX; id++)
		CHECK(visits[id] == !!model.versions[id]);
}

static void check_all(void)
{
	bool is_ordered = model.type == KVCACHE_TYPE_LIST || model.type == KVCACHE_TYPE_ZSET;
	struct workspace workspace = { 0 };
	struct collection *collection = collection_parse(&workspace, buffer_slice(&stored.value),
							 stored.type);
	struct element element;

	CHECK(collection_count(collection) == model.count);
	for (size_t rank = 0; rank < model.count; rank++) {
		CHECK(collection_at(collection, rank, &element));
		check_element(&element, is_ordered ? model.ids[rank] : shaped_id(element.member));
	}
	if (model.type != KVCACHE_TYPE_LIST)
		check_scan(collection);
	CHECK(!workspace.err);
	workspace_release(&workspace);
}

/* An unused page would keep its old bytes, so the leaves would add up to more than the root has. */
static void check_pages(void)
{
	struct pages pages = {
		.workspace = &(struct workspace){ 0 },
		.value = buffer_slice(&stored.value),
		.type = stored.type,
	};
	size_t leaf_bytes = 0;

	CHECK(pages_parse(&pages));
	model.most_height = MAX(model.most_height, pages.root.height);
	for (size_t at = 0; pages.root.height && at < stored.value.len; at += PAGE_BYTES) {
		const struct page_header *header = (const void *)(stored.value.data + at);

		leaf_bytes += header->height ? 0 : header->len;
	}
	CHECK(!pages.root.height || leaf_bytes == node_totals(&pages.root).bytes);
	CHECK(!pages.root.height || stored.value.len < 2 * leaf_bytes + 3 * PAGE_BYTES);
	pages_release(&pages);
}

static void run_command(bool grows, size_t most)
{
	struct workspace workspace = { 0 };
	struct collection *collection = collection_open(&workspace, THE_KEY, model.type);

	for (size_t i = below(4) ? 1 : 1 + below(1 + most / 100); i; i--)
		change(collection, grows, most);
	CHECK(!workspace_save(&workspace));
	workspace_release(&workspace);
	CHECK(stored.type == (model.count ? model.type : KVCACHE_TYPE_STRING));
	if (model.count)
		check_pages();
	if (model.count && !below(1 + most / 40))
		check_all();
}

static void grow_and_shrink(size_t most)
{
	while (model.count < most)
		run_command(true, most);
	check_all();
	while (model.count)
		run_command(false, most);
}

/* Returns the greatest height that the trees of all shapes have reached. */
static unsigned int run_type(enum kvcache_type type)
{
	static const size_t sizes[NR_SHAPES] = { 5000, 4000, 3000 };

	model.type = type;
	for (model.shape = 0; model.shape < NR_SHAPES; model.shape++) {
		for (size_t most = 20; most < 1000; most *= 3)
			grow_and_shrink(most);
		grow_and_shrink(sizes[model.shape]);
	}
	return model.most_height;
}

TEST(hashes_follow_the_model)
{
	EXPECT_EQ(2U, run_type(KVCACHE_TYPE_HASH));
}

TEST(sets_follow_the_model)
{
	EXPECT_EQ(2U, run_type(KVCACHE_TYPE_SET));
}

TEST(sorted_sets_follow_the_model)
{
	EXPECT_EQ(2U, run_type(KVCACHE_TYPE_ZSET));
}

TEST(lists_follow_the_model)
{
	EXPECT_EQ(2U, run_type(KVCACHE_TYPE_LIST));
}

TEST_HARNESS_MAIN
