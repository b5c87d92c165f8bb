// SPDX-License-Identifier: GPL-2.0-only
/*
 * Damaged values. The input chooses a sound or a forged collection and overwrites parts of it, or
 * gives a whole value. Its other bytes are calls, which must end, and with no crash.
 */
#include <assert.h>
#include <math.h>
#include <sys/param.h>

#include "collections/pages.h"
#include "forge.h"
#include "shapes.h"

#define NR_TYPES	KVCACHE_TYPE_LIST
#define CALLS_MAX	24

/* Past its end, the input is zeroes. */
static size_t take(struct slice *input, size_t len)
{
	size_t number = 0;

	for (; len && input->len; len--, *input = slice_from(*input, 1))
		number = number << 8 | (uint8_t)input->data[0];
	return number;
}

/* Packed, of two levels, with records over several pages, and of three levels. */
static const struct sample {
	enum shape shape;
	uint32_t count;
} samples[] = {
	{ SHAPE_SHORT, 10 }, { SHAPE_SHARED_START, 60 }, { SHAPE_SHORT, 700 }, { SHAPE_MIXED, 80 },
	{ SHAPE_SHARED_START, 2200 },
};

#define NR_SAMPLES (sizeof(samples) / sizeof(*samples))

static void store_sample(enum kvcache_type type, size_t index)
{
	static struct buffer values[NR_TYPES][NR_SAMPLES];
	struct buffer *value = &values[type - 1][index];

	if (!value->len) {
		struct workspace workspace = { 0 };
		struct collection *collection = collection_new(&workspace, type);

		for (uint32_t id = 0; id < samples[index].count; id++)
			shaped_add(collection, samples[index].shape, id);
		collection_store_as(collection, THE_KEY);
		workspace_save(&workspace);
		assert(!workspace.err);
		workspace_release(&workspace);
		buffer_append(value, stored.value.data, stored.value.len);
	}
	store_set(type, buffer_slice(value));
}

/* Headers and links matter most, and they lie at the start of a page, above all of the first. */
static size_t take_place(struct slice *input)
{
	size_t how = take(input, 1), page = how & 1 ? take(input, 1) : 0;

	return (page * PAGE_BYTES + take(input, how & 2 ? 2 : 1) % (how & 4 ? 16 : PAGE_BYTES)) %
	       stored.value.len;
}

static void damage(struct slice *input)
{
	struct buffer *value = &stored.value;
	size_t how = take(input, 1) % 8, to = take_place(input);

	if (how == 0) {
		value->len = 1 + (take(input, 1) & 1 ? to : to | (PAGE_BYTES - 1)) % value->len;
	} else if (how == 1) {
		size_t from = take_place(input), len = take(input, 2) % (PAGE_BYTES + 1);

		memmove(value->data + to, value->data + from, MIN(len, value->len - MAX(to, from)));
	} else {
		value->data[to] = (char)(take(input, 1) + (how & 1 ? value->data[to] : 0));
	}
}

/* Reads each byte, for the sanitizer to check. */
static void read_element(const struct element *element, void *sink)
{
	((struct buffer *)sink)->len = 0;
	buffer_append(sink, element->member.data, element->member.len);
	buffer_append(sink, element->value.data, element->value.len);
	assert(!isnan(element->score));
}

static void call_on_members(struct collection *collection, size_t how, struct element element,
			    struct buffer *sink)
{
	bool is_zset = collection_type(collection) == KVCACHE_TYPE_ZSET;
	uint64_t cursor = 0, next;

	if (how == 0) {
		collection_remove(collection, element.member);
	} else if (how == 1) {
		collection_find(collection, element.member, &element);
		read_element(&element, sink);
	} else if (how == 2 && is_zset) {
		next = collection_count_before(collection, element.score, &element.member, true);
		assert(next <= collection_count(collection));
	} else if (how == 3) {
		for (; (next = collection_scan(collection, cursor, 500, read_element, sink));
		     cursor = next)
			assert(next > cursor);
	} else {
		collection_put(collection, &element);
	}
}

static void call(struct collection *collection, enum shape shape, struct slice *input)
{
	size_t how = take(input, 1) % 8, number = take(input, 2), count = take(input, 1);
	size_t all = collection_count(collection), rank = number % (all + 1);
	struct element element = shaped(shape, number % (2 * all + 1), count);
	static struct buffer sink;

	if (how == 7) {
		collection_remove_range(collection, rank, count * count);
	} else if (how == 6) {
		while (count-- && collection_at(collection, rank++, &element))
			read_element(&element, &sink);
	} else if (collection_type(collection) != KVCACHE_TYPE_LIST) {
		call_on_members(collection, how, element, &sink);
	} else if (how == 0 && rank < all) {
		collection_replace(collection, rank, element.member);
	} else {
		collection_insert(collection, rank, element.member);
	}
}

static int run_command(enum kvcache_type type, enum shape shape, struct slice *input)
{
	struct workspace workspace = { 0 };
	struct collection *collection = collection_open(&workspace, THE_KEY, type);
	size_t written_bytes = stored.written_bytes;

	for (size_t i = 1 + take(input, 1) % CALLS_MAX; i && input->len; i--)
		call(collection, shape, input);
	workspace_save(&workspace);
	workspace_release(&workspace);
	assert(!workspace.err || workspace.err == -EBADMSG || workspace.err == -EPROTO);
	assert(!workspace.err || stored.written_bytes == written_bytes);
	return workspace.err;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice input = { (const char *)data, size };
	enum kvcache_type type = 1 + take(&input, 1) % NR_TYPES;
	size_t index = take(&input, 1) % (NR_SAMPLES + 3), nr_damages = take(&input, 1) % 4;
	bool is_sound = index < NR_SAMPLES && !nr_damages;
	enum shape shape = samples[index % NR_SAMPLES].shape;

	if (index < NR_SAMPLES)
		store_sample(type, index);
	else if (index > NR_SAMPLES)
		forge_tree(type, take(&input, 3));
	else
		store_set(type, slice_from(input, input.len / 2));
	while (nr_damages-- && stored.value.len)
		damage(&input);
	for (int i = 0; i < 2; i++) {
		int err = run_command(type, take(&input, 1) & 3 ? shape : SHAPE_MIXED, &input);

		assert(!err || !is_sound);
	}
	return 0;
}
