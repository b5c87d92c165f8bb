// SPDX-License-Identifier: GPL-2.0-only
#include <float.h>
#include <math.h>

#include "shapes.h"

#define LONG_MAX_BYTES	20000

static uint32_t mix(uint32_t number)
{
	number = (number ^ number >> 15) * 2654435761U;
	return number ^ number >> 13;
}

static size_t length(enum shape shape, uint32_t seed)
{
	uint32_t bits = mix(seed + 1);

	if (shape != SHAPE_MIXED)
		return shape == SHAPE_SHARED_START ? 100 : bits % 12;
	return bits >> 8 & 31 ? bits % 300 : bits % LONG_MAX_BYTES;
}

/* The bytes last until the next call. */
struct element shaped(enum shape shape, uint32_t id, uint32_t version)
{
	static const double scores[] = { -INFINITY, -1.5, 0, DBL_MIN, 0.1, 1.7e12, INFINITY };
	static char member[LONG_MAX_BYTES + sizeof(id)], value[LONG_MAX_BYTES];
	size_t len = length(shape, id), value_len = length(shape, mix(id) + version);
	uint32_t bits = mix(id ^ mix(version));
	double score = bits & 1 ? (double)bits : scores[bits / 2 % 7];

	memset(member, 'm', len);
	memcpy(member + len, &id, sizeof(id));
	for (size_t i = 0; i < value_len; i++)
		value[i] = (char)(bits + i + i / 256);
	return (struct element){
		{ member, len + sizeof(id) }, { value, value_len },
		shape == SHAPE_SHARED_START ? version % 2 : score,
	};
}

uint32_t shaped_id(struct slice member)
{
	uint32_t id;

	memcpy(&id, member.data + member.len - sizeof(id), sizeof(id));
	return id;
}

void shaped_add(struct collection *collection, enum shape shape, uint32_t id)
{
	struct element element = shaped(shape, id, 0);

	if (collection_type(collection) == KVCACHE_TYPE_LIST)
		collection_insert(collection, collection_count(collection), element.member);
	else
		collection_put(collection, &element);
}
