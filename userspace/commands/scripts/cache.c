// SPDX-License-Identifier: GPL-2.0-only
/* Keeping the texts of scripts, within a budget. */
#include <ctype.h>
#include <search.h>
#include <stdlib.h>

#include "cache.h"

/* What tsearch() and malloc() add to each script. */
#define OVERHEAD_BYTES	48

static int compare_shas(const void *left, const void *right)
{
	return memcmp(left, right, SHA_DIGITS);
}

static size_t bytes_of(const struct script *script)
{
	return sizeof(*script) + script->source.len + OVERHEAD_BYTES;
}

static void unlist(struct script *script)
{
	TAILQ_REMOVE(&script->list->scripts, script, link);
	script->list->bytes -= bytes_of(script);
}

static void enlist(struct script_cache *cache, struct script *script, struct script_list *list)
{
	struct script *oldest = TAILQ_FIRST(&list->scripts), *next;

	for (; oldest && list->bytes + bytes_of(script) > cache->list_max_bytes; oldest = next) {
		next = TAILQ_NEXT(oldest, link);
		unlist(oldest);
		tdelete(oldest, &cache->tree, compare_shas);
		free(oldest);
	}
	script->list = list;
	TAILQ_INSERT_TAIL(&list->scripts, script, link);
	list->bytes += bytes_of(script);
}

void script_cache_init(struct script_cache *cache, size_t list_max_bytes)
{
	*cache = (struct script_cache){ .list_max_bytes = list_max_bytes };
	TAILQ_INIT(&cache->evaluated.scripts);
	TAILQ_INIT(&cache->loaded.scripts);
}

void script_cache_clear(struct script_cache *cache)
{
	tdestroy(cache->tree, free);
	script_cache_init(cache, cache->list_max_bytes);
}

struct script *script_cache_find(struct script_cache *cache, struct slice sha)
{
	struct script **found;
	char lower[SHA_DIGITS];

	if (sha.len != SHA_DIGITS)
		return NULL;
	for (size_t i = 0; i < SHA_DIGITS; i++)
		lower[i] = (char)tolower((unsigned char)sha.data[i]);
	found = tfind(lower, &cache->tree, compare_shas);
	return found ? *found : NULL;
}

struct script *script_cache_add(struct script_cache *cache, const struct script *script,
				struct script_list *list)
{
	struct script *copy = malloc(sizeof(*copy) + script->source.len);

	if (!copy)
		return NULL;
	*copy = *script;
	copy->source.data = memcpy(copy + 1, script->source.data, script->source.len);
	if (!tsearch(copy, &cache->tree, compare_shas)) {
		free(copy);
		return NULL;
	}
	enlist(cache, copy, list);
	return copy;
}

void script_cache_move(struct script_cache *cache, struct script *script, struct script_list *list)
{
	unlist(script);
	enlist(cache, script, list);
}
