// SPDX-License-Identifier: GPL-2.0-only
/* Large collections: their limits, how full their pages are, and how few a change touches. */
#include <kselftest_harness.h>

#include "collections/pages.h"
#include "shapes.h"

#define MIB (1 << 20)

static struct workspace workspace;
static char zeroes[KVCACHE_VALUE_MAX];

static struct collection *open_key(enum kvcache_type type)
{
	return collection_open(&workspace, THE_KEY, type);
}

static int save(void)
{
	int err = workspace_save(&workspace);

	workspace_release(&workspace);
	workspace = (struct workspace){ 0 };
	return err;
}

static int fill(enum kvcache_type type, enum shape shape, uint32_t count)
{
	struct collection *collection = collection_new(&workspace, type);

	for (uint32_t id = 0; id < count; id++)
		shaped_add(collection, shape, id);
	collection_store_as(collection, THE_KEY);
	return save();
}

static int push(size_t len)
{
	struct collection *list = open_key(KVCACHE_TYPE_LIST);

	collection_insert(list, collection_count(list), (struct slice){ zeroes, len });
	return save();
}

TEST(the_limit_is_exact_and_a_refusal_writes_nothing)
{
	/* The head of such a record has five bytes. */
	size_t most = COLLECTION_MAX_BYTES - 5;
	struct element element;

	EXPECT_EQ(-EMLINK, push(most + 1));
	EXPECT_EQ(-EMLINK, push(sizeof(zeroes)));
	EXPECT_EQ(0U, stored.written_bytes);
	ASSERT_EQ(0, push(most));
	stored.written_bytes = 0;
	EXPECT_EQ(-EMLINK, push(0));
	EXPECT_EQ(0U, stored.written_bytes);
	ASSERT_TRUE(collection_at(open_key(KVCACHE_TYPE_LIST), 0, &element));
	EXPECT_TRUE(slice_equal(element.member, (struct slice){ zeroes, most }));
}

/* A restore adds in order, which leaves the emptiest pages. Long keys make the most links. */
TEST(adding_in_order_reaches_the_limit_and_removing_gives_all_back)
{
	/* A record has a head of 2 bytes, a hash of 4, a member of 104 and a value of 100. */
	const size_t count = COLLECTION_MAX_BYTES / 210;
	struct collection *original, *copy = collection_new(&workspace, KVCACHE_TYPE_HASH);
	struct element element;

	original = collection_new(&workspace, KVCACHE_TYPE_HASH);
	for (uint32_t id = 0; id < count; id++)
		shaped_add(original, SHAPE_SHARED_START, id);
	for (size_t rank = 0; collection_at(original, rank, &element); rank++)
		collection_put(copy, &element);
	store_set(KVCACHE_TYPE_HASH, collection_encode(copy));
	ASSERT_EQ(0, save());
	EXPECT_EQ(3U, (unsigned int)((struct page_header *)stored.value.data)->height);
	EXPECT_EQ(count, collection_count(open_key(KVCACHE_TYPE_HASH)));
	shaped_add(open_key(KVCACHE_TYPE_HASH), SHAPE_SHARED_START, count);
	EXPECT_EQ(-EMLINK, save());

	collection_remove_range(open_key(KVCACHE_TYPE_HASH), 1, count - 2);
	ASSERT_EQ(0, save());
	EXPECT_LT(stored.value.len, 1000U);
}

TEST(a_change_touches_a_few_pages)
{
	const uint32_t count = 100000, changes = 2000;

	for (enum kvcache_type type = KVCACHE_TYPE_HASH; type <= KVCACHE_TYPE_LIST; type++) {
		size_t most_pages = type == KVCACHE_TYPE_ZSET ? 6 : 4;

		ASSERT_EQ(0, fill(type, SHAPE_SHORT, count));
		stored.read_bytes = 0;
		stored.written_bytes = 0;
		for (uint32_t i = 0; i < changes; i += 2) {
			shaped_add(open_key(type), SHAPE_SHORT, count + i);
			ASSERT_EQ(0, save());
			collection_remove_range(open_key(type), (size_t)random() % count, 1);
			ASSERT_EQ(0, save());
		}
		EXPECT_LE(stored.read_bytes / changes, PACKED_MAX_BYTES + most_pages * PAGE_BYTES);
		EXPECT_LE(stored.written_bytes / changes, most_pages * PAGE_BYTES);
	}
}

TEST(a_workspace_reads_a_bounded_amount)
{
	struct element element;
	size_t reads = 0;

	ASSERT_EQ(0, push(30 * MIB));
	for (bool found = true; found; reads += found) {
		struct collection *list = open_key(KVCACHE_TYPE_LIST);

		found = collection_at(list, 0, &element);
		collection_close(list);
	}
	EXPECT_EQ(7U, reads);
	EXPECT_EQ(-ENOSTR, save());
}

TEST(reading_one_long_record_again_and_again_is_bounded_too)
{
	struct collection *list;
	struct element element;
	size_t reads = 0;

	ASSERT_EQ(0, push(MIB));
	list = open_key(KVCACHE_TYPE_LIST);
	while (reads < 5000 && collection_at(list, 0, &element))
		reads++;
	EXPECT_GT(reads, 4000U);
	EXPECT_EQ(-ENOSTR, save());
}

/* A restore must never meet that bound. These members make each search join the most. */
TEST(a_full_sorted_set_of_long_members_is_built_within_the_bound)
{
	struct collection *zset = collection_new(&workspace, KVCACHE_TYPE_ZSET);
	char member[PAGE_BYTES] = { 0 };
	struct element element = { .member = { member, sizeof(member) } };

	for (uint32_t id = 0; id < COLLECTION_MAX_BYTES / (2 * sizeof(member) + 27); id++) {
		memcpy(member + sizeof(member) - sizeof(id), &id, sizeof(id));
		collection_put(zset, &element);
	}
	EXPECT_LT(workspace.read_bytes, WORKSPACE_MAX_BYTES / 4U);
	EXPECT_EQ(0, save());
}

TEST(a_search_does_not_read_a_long_neighbour)
{
	struct collection *zset = open_key(KVCACHE_TYPE_ZSET);
	struct element element = { .member = { zeroes, MIB } };

	collection_put(zset, &element);
	ASSERT_EQ(0, save());
	stored.read_bytes = 0;
	element.member.len = 100;
	EXPECT_TRUE(collection_put(open_key(KVCACHE_TYPE_ZSET), &element));
	EXPECT_LT(stored.read_bytes, 20U * PAGE_BYTES);
}

/* Any change would make a tree of it, with no index. */
TEST(a_packed_value_with_too_many_records_is_damaged)
{
	struct page_header header = { LAYOUT_VERSION, .len = PACKED_MAX_BYTES };

	memcpy(zeroes, &header, sizeof(header));
	store_set(KVCACHE_TYPE_SET, (struct slice){ zeroes, sizeof(header) + header.len });
	EXPECT_FALSE(collection_remove(open_key(KVCACHE_TYPE_SET), slice_of("")));
	EXPECT_EQ(-EBADMSG, save());
}

TEST(a_score_that_is_no_number_is_damage)
{
	struct element element = { .member = slice_of(""), .score = 1 };

	collection_put(open_key(KVCACHE_TYPE_ZSET), &element);
	ASSERT_EQ(0, save());
	memset(stored.value.data + stored.value.len - sizeof(double), 0xff, sizeof(double));
	EXPECT_FALSE(collection_at(open_key(KVCACHE_TYPE_ZSET), 0, &element));
	EXPECT_TRUE(element.score == 0);
	EXPECT_EQ(-EBADMSG, save());
}

TEST(another_layout_is_not_called_damage)
{
	ASSERT_EQ(0, push(1));
	stored.value.data[0] = LAYOUT_VERSION + 1;
	EXPECT_EQ(-EPROTO, push(1));
	stored.value.data[0] = LAYOUT_VERSION;
	stored.value.len--;
	EXPECT_EQ(-EBADMSG, push(1));
}

TEST_HARNESS_MAIN
