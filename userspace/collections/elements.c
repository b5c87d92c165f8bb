// SPDX-License-Identifier: GPL-2.0-only
/*
 * How the elements of each type are kept as the records of a tree.
 *
 *   type         records' key                 value    order
 *   list         empty                        element  the list's
 *   hash, set    member                       value    of adding
 *   sorted set   SCORE_MARK | score | member  empty    of keys
 *
 * That serves while the tree is one packed node, in which a member is found by looking at each
 * record. Once it outgrows that, any but a list is indexed: each element has a record whose key is
 *
 *   hash of the member | member
 *
 * in the order of keys. A sorted set has the score as the value of that, and keeps its other
 * records too. They come after all these, because a hash has 31 bits.
 *
 * The hash is there to be a scan's cursor, which must be a number that stays put while other
 * members come and go. Members with the same hash cost no more than others, so it needs no secret.
 */
#include <endian.h>
#include <math.h>
#include <sys/param.h>

#include "internal.h"

#define HASH_MAX	INT32_MAX
#define HASH_BYTES	sizeof(uint32_t)
#define SCORE_MARK	0xff
#define SCORE_BYTES	sizeof(uint64_t)
#define SCORE_PREFIX	(1 + SCORE_BYTES)
#define SIGN_BIT	(UINT64_C(1) << 63)

#define EMPTY		((struct slice){ "", 0 })

enum draft_use { BY_MEMBER, BY_SCORE };

/* A record that has been put together in one of the collection's buffers. */
struct draft {
	struct slice record, key, member;
};

static bool is_zset(const struct collection *collection)
{
	return collection_type(collection) == KVCACHE_TYPE_ZSET;
}

static bool is_list(const struct collection *collection)
{
	return collection_type(collection) == KVCACHE_TYPE_LIST;
}

static bool is_indexed(const struct collection *collection)
{
	return collection->tree.pages.indexed;
}

static bool check(struct collection *collection, bool is_sound)
{
	return pages_sound(&collection->tree.pages, is_sound);
}

/* FNV-1a. */
static uint32_t hash_of(struct slice member)
{
	uint32_t hash = 2166136261U;

	for (size_t i = 0; i < member.len; i++)
		hash = (hash ^ (uint8_t)member.data[i]) * 16777619U;
	return hash >> 1;
}

/* A number that is in the same order as the scores. Adding zero makes -0 the same as 0. */
static uint64_t score_code(double score)
{
	uint64_t bits;

	score += 0.0;
	memcpy(&bits, &score, sizeof(bits));
	return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static bool read_score(struct collection *collection, const char *bytes, double *score)
{
	uint64_t code;
	double number;

	memcpy(&code, bytes, sizeof(code));
	code = be64toh(code);
	code = code & SIGN_BIT ? code & ~SIGN_BIT : ~code;
	memcpy(&number, &code, sizeof(number));
	if (!check(collection, !isnan(number)))
		return false;
	*score = number;
	return true;
}

/*
 * The key is @prefix and @member. They and @value may lie in the tree, whose next search may move
 * them, so every call makes its draft first. After an error, the draft is empty.
 */
static struct draft make_draft(struct collection *collection, enum draft_use use,
			       struct slice prefix, struct slice member, struct slice value)
{
	size_t key_len = prefix.len + member.len, len = key_len + value.len;
	struct pages *pages = &collection->tree.pages;
	char *start = NULL, *key, *end;

	if (len > LENGTH_MAX)
		workspace_fail(pages->workspace, -EMLINK);
	if (!pages->workspace->err)
		start = buffer_reserve(&collection->drafts[use], HEAD_MAX_BYTES + len);
	if (!pages_allocated(pages, start))
		return (struct draft){ EMPTY, EMPTY, EMPTY };
	key = head_write(start, key_len, value.len);
	end = mempcpy(key, prefix.data, prefix.len);
	end = member.len ? mempcpy(end, member.data, member.len) : end;
	end = value.len ? mempcpy(end, value.data, value.len) : end;
	return (struct draft){
		{ start, end - start }, { key, key_len }, { key + prefix.len, member.len },
	};
}

static struct draft draft_by_member(struct collection *collection, struct slice member,
				    struct slice value)
{
	uint32_t hash = is_indexed(collection) ? htobe32(hash_of(member)) : 0;
	struct slice prefix = { (const char *)&hash, is_indexed(collection) ? HASH_BYTES : 0 };

	return make_draft(collection, BY_MEMBER, prefix, member, value);
}

static struct draft draft_by_score(struct collection *collection, uint64_t code,
				   struct slice member)
{
	char prefix[SCORE_PREFIX] = { (char)SCORE_MARK };

	code = htobe64(code);
	memcpy(prefix + 1, &code, sizeof(code));
	return make_draft(collection, BY_SCORE, (struct slice){ prefix, sizeof(prefix) }, member,
			  EMPTY);
}

/* How many records come before those that are in the order of the collection's ranks. */
static size_t first_ranked(const struct collection *collection)
{
	if (!is_zset(collection) || !is_indexed(collection))
		return 0;
	return tree_count(&collection->tree) / 2;
}

size_t collection_count(const struct collection *collection)
{
	return tree_count(&collection->tree) - first_ranked(collection);
}

/* Reads the record at @index of the tree, of whichever kind it is. */
static bool read_element(struct collection *collection, size_t index, struct element *element)
{
	size_t skip = is_indexed(collection) ? HASH_BYTES : 0;
	struct record record;

	*element = (struct element){ EMPTY, EMPTY, 0 };
	if (!tree_record(&collection->tree, index, &record))
		return false;
	if (is_list(collection)) {
		element->member = record.value;
		return true;
	}
	if (!is_zset(collection)) {
		element->value = record.value;
	} else if (index < first_ranked(collection)) {
		if (!check(collection, record.value.len == SCORE_BYTES) ||
		    !read_score(collection, record.value.data, &element->score))
			return false;
	} else {
		skip = SCORE_PREFIX;
		if (record.key.len >= skip &&
		    !read_score(collection, record.key.data + 1, &element->score))
			return false;
	}
	if (!check(collection, record.key.len >= skip))
		return false;
	element->member = slice_from(record.key, skip);
	return true;
}

bool collection_at(struct collection *collection, size_t rank, struct element *element)
{
	rank = MIN(rank, collection_count(collection));
	return read_element(collection, first_ranked(collection) + rank, element);
}

bool collection_member_at(struct collection *collection, size_t rank, struct element *element)
{
	size_t skip = is_indexed(collection) ? HASH_BYTES : 0;
	struct slice key;

	if (collection_type(collection) != KVCACHE_TYPE_HASH)
		return collection_at(collection, rank, element);
	*element = (struct element){ EMPTY, EMPTY, 0 };
	if (!tree_key(&collection->tree, rank, LENGTH_MAX, &key) ||
	    !check(collection, key.len >= skip))
		return false;
	element->member = slice_from(key, skip);
	return true;
}

/* Finds the record that tells of a member. If there is none, *@index is where to add it. */
static bool find_record(struct collection *collection, const struct draft *by_member, size_t *index)
{
	if (is_indexed(collection))
		return tree_search(&collection->tree, by_member->key, index);
	return tree_search_packed(&collection->tree, is_zset(collection) ? SCORE_PREFIX : 0,
				  by_member->member, index);
}

bool collection_find(struct collection *collection, struct slice member, struct element *element)
{
	struct draft draft = draft_by_member(collection, member, EMPTY);
	size_t index;
	bool found = find_record(collection, &draft, &index);

	return element ? read_element(collection, found ? index : SIZE_MAX, element) : found;
}

/* Removes a record that the other index of a sorted set says is there. */
static void remove_twin(struct collection *zset, struct draft draft)
{
	size_t index;

	if (check(zset, tree_search(&zset->tree, draft.key, &index)))
		tree_splice(&zset->tree, index, 1, EMPTY);
}

static bool put_scored(struct collection *zset, struct slice member, double score)
{
	uint64_t code = score_code(score), stored = htobe64(code);
	struct draft draft = draft_by_member(zset, member, (struct slice){ (const char *)&stored,
									   SCORE_BYTES });
	struct element old;
	size_t index;
	bool found = find_record(zset, &draft, &index) && read_element(zset, index, &old);

	if (found && old.score == score)
		return false;
	if (is_indexed(zset))
		tree_splice(&zset->tree, index, found, draft.record);
	if (found)
		remove_twin(zset, draft_by_score(zset, score_code(old.score), draft.member));
	draft = draft_by_score(zset, code, draft.member);
	if (check(zset, !tree_search(&zset->tree, draft.key, &index)))
		tree_splice(&zset->tree, index, 0, draft.record);
	return !found;
}

static bool put(struct collection *collection, const struct element *element)
{
	bool is_hash = collection_type(collection) == KVCACHE_TYPE_HASH, found;
	struct draft draft;
	size_t index;

	if (is_zset(collection))
		return put_scored(collection, element->member, element->score);
	draft = draft_by_member(collection, element->member, is_hash ? element->value : EMPTY);
	found = find_record(collection, &draft, &index);
	if (!found || is_hash)
		tree_splice(&collection->tree, index, found, draft.record);
	return !found;
}

/* Adds the elements again, to an indexed tree. They are those of a packed node, and one more. */
static void add_index(struct collection *collection)
{
	struct pages *pages = &collection->tree.pages;
	struct collection *copy = collection_new(pages->workspace, pages->type);
	struct tree *tree = &collection->tree;
	struct element element;
	struct record record;

	for (size_t i = 0; tree_record(tree, i, &record); i++)
		tree_splice(&copy->tree, i, 0,
			    make_draft(copy, BY_MEMBER, EMPTY, record.key, record.value).record);
	tree_splice(tree, 0, tree_count(tree), EMPTY);
	pages->indexed = true;
	for (size_t i = 0; collection_at(copy, i, &element); i++)
		put(collection, &element);
	collection_close(copy);
}

bool collection_put(struct collection *collection, const struct element *element)
{
	bool is_new = put(collection, element);

	if (collection->tree.pages.root.height && !is_indexed(collection))
		add_index(collection);
	return is_new;
}

bool collection_remove(struct collection *collection, struct slice member)
{
	struct draft draft = draft_by_member(collection, member, EMPTY);
	struct element old;
	size_t index;

	if (!find_record(collection, &draft, &index))
		return false;
	if (first_ranked(collection) && read_element(collection, index, &old))
		remove_twin(collection,
			    draft_by_score(collection, score_code(old.score), draft.member));
	tree_splice(&collection->tree, index, 1, EMPTY);
	return true;
}

/*
 * Removes the records by member of @count elements, whose records by score start at @index. Each
 * removal moves those up by one, so the next element is always at the same place.
 */
static void remove_members(struct collection *zset, size_t index, size_t count)
{
	struct slice key;

	while (count-- && tree_key(&zset->tree, index, LENGTH_MAX, &key) &&
	       check(zset, key.len >= SCORE_PREFIX))
		remove_twin(zset, draft_by_member(zset, slice_from(key, SCORE_PREFIX), EMPTY));
}

void collection_remove_range(struct collection *collection, size_t rank, size_t count)
{
	size_t all = collection_count(collection), first = first_ranked(collection);
	struct tree *tree = &collection->tree;

	if (rank >= all || !count)
		return;
	count = MIN(count, all - rank);
	if (count == all) {
		tree_splice(tree, 0, tree_count(tree), EMPTY);
		return;
	}
	if (first) {
		remove_members(collection, first + rank, count);
		first -= count;
	}
	tree_splice(tree, first + rank, count, EMPTY);
}

static void splice_list(struct collection *list, size_t rank, size_t count, struct slice member)
{
	struct draft draft = make_draft(list, BY_MEMBER, EMPTY, EMPTY, member);

	tree_splice(&list->tree, rank, count, draft.record);
}

void collection_insert(struct collection *list, size_t rank, struct slice member)
{
	splice_list(list, rank, 0, member);
}

void collection_replace(struct collection *list, size_t rank, struct slice member)
{
	splice_list(list, rank, 1, member);
}

size_t collection_count_before(struct collection *zset, double score, const struct slice *member,
			       bool inclusive)
{
	uint64_t code = score_code(score) + (inclusive && !member);
	struct draft draft = draft_by_score(zset, code, member ? *member : EMPTY);
	size_t index;
	bool found = tree_search(&zset->tree, draft.key, &index);

	if (!tree_count(&zset->tree) || !check(zset, index >= first_ranked(zset)))
		return 0;
	return index - first_ranked(zset) + (found && inclusive && member);
}

/* The hash of the record at @index. Past the last that has one, it is above HASH_MAX. */
static uint32_t hash_at(struct collection *collection, size_t index)
{
	struct slice key;
	uint32_t hash;

	if (!tree_key(&collection->tree, index, HASH_BYTES, &key) ||
	    !check(collection, key.len == HASH_BYTES))
		return UINT32_MAX;
	memcpy(&hash, key.data, sizeof(hash));
	return be32toh(hash);
}

uint64_t collection_scan(struct collection *collection, uint64_t cursor, size_t count,
			 void (*visit)(const struct element *element, void *context), void *context)
{
	uint32_t start = htobe32(MIN(cursor, UINT32_MAX)), hash;
	struct element element;
	size_t index = 0;

	if (!is_indexed(collection)) {
		while (read_element(collection, index++, &element))
			visit(&element, context);
		return 0;
	}
	tree_search(&collection->tree, (struct slice){ (const char *)&start, HASH_BYTES }, &index);
	/* A cursor cannot stop between members that have the same hash. */
	for (size_t visited = 0; (hash = hash_at(collection, index)) <= HASH_MAX; visited++) {
		if (visited && visited >= count && hash > cursor)
			return hash;
		if (!check(collection, hash >= cursor) ||
		    !read_element(collection, index++, &element))
			break;
		visit(&element, context);
		cursor = hash;
	}
	return 0;
}
