// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collections/pages.h"
#include "forge.h"

/* Past this many pages, each node gets one child. */
#define PAGES_ENOUGH	100
#define LINKS_MAX	50
#define HEIGHT_MAX	12

static struct {
	char pages[PAGES_ENOUGH + HEIGHT_MAX + 1][PAGE_BYTES];
	size_t count;
	bool is_zset;
	uint32_t hash;
} forged;

static size_t below(size_t limit)
{
	return (size_t)random() % limit;
}

/* Writes a head and the start of a key, and returns the record's length. */
static size_t forge_record(char *at)
{
	bool by_score = forged.is_zset && below(2);
	size_t key_len = by_score ? 9 + below(3) : below(8) ? 4 + below(4) : below(200);
	size_t value_len = forged.is_zset && !by_score ? 8 : below(below(30) ? 4 : 9000);
	char *key = head_write(at, key_len, value_len);
	uint32_t start;

	forged.hash += below(3) * 1000;
	start = htobe32(by_score ? 0xff800000 | forged.hash : below(30) ? forged.hash : random());
	memcpy(key, &start, sizeof(start));
	return key - at + key_len + value_len;
}

static struct link forge_leaf(struct page_header *header)
{
	size_t wanted = 1 + below(below(2) ? 60 : NODE_MAX_BYTES - 2 * HEAD_MAX_BYTES), count = 0;
	size_t len = below(6) ? 0 : below(2) ? wanted : below(wanted);

	header->lead_len = len;
	for (; len < wanted; count++)
		len += forge_record((char *)(header + 1) + len);
	header->len = MIN(len, NODE_MAX_BYTES);
	return (struct link){ .count = count, .bytes = header->len };
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct link forge_node(unsigned int height)
{
	struct link sum = { .page = forged.count++ };
	struct page_header *header = (void *)forged.pages[sum.page];
	size_t left = 1 + below(below(3) ? 2 : height == 1 ? LINKS_MAX : 4);
	char *start = (char *)(header + 1), *at = start;

	memset(header, 0, PAGE_BYTES);
	*header = (struct page_header){ .version = LAYOUT_VERSION, .height = height, .indexed = 1 };
	if (!height) {
		struct link leaf = forge_leaf(header);

		return (struct link){ leaf.count, leaf.bytes, sum.page };
	}
	do {
		size_t key_len = below(2) ? LINK_KEY_MAX : sizeof(forged.hash);
		struct link link;

		at = head_write(at, key_len, sizeof(link));
		memcpy(at, &(uint32_t){ htobe32(forged.hash) }, sizeof(forged.hash));
		link = forge_node(height - 1);
		at = mempcpy(at + key_len, &link, sizeof(link));
		sum.count += link.count;
		sum.bytes += link.bytes;
	} while (--left && forged.count < PAGES_ENOUGH);
	header->len = at - start;
	return sum;
}

void forge_tree(enum kvcache_type type, unsigned int seed)
{
	srandom(seed);
	forged.count = 0;
	forged.hash = 0;
	forged.is_zset = type == KVCACHE_TYPE_ZSET;
	forge_node(1 + below(below(4) ? 3 : HEIGHT_MAX));
	store_set(type, (struct slice){ (char *)forged.pages, forged.count * PAGE_BYTES });
}
