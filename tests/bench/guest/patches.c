// SPDX-License-Identifier: GPL-2.0-only
/*
 * Instructions to append, write or read a few bytes of one large value, counted as in costs.c.
 *
 * What an APPEND costs may depend on how full the value's last page is. So a round of them
 * takes the value from half a page under its nominal length to half a page over it.
 */
#include <math.h>

#include "experiments.h"
#include "store.h"

#define PATCH_LEN 20
#define CALLS 204	/* whose patches add up to a page */
#define ROUNDS 2

static const struct patch {
	const char *name;
	unsigned int opcode;
} patches[] = {
	{ "append", KVCACHE_OP_APPEND },
	{ "setrange", KVCACHE_OP_SETRANGE },
	{ "getrange", KVCACHE_OP_GETRANGE },
};

static struct kvcache_op op_at_random(unsigned int opcode, const struct key *key, size_t len)
{
	struct kvcache_op op = { .opcode = opcode, .key = kvcache_ptr(key), .key_len = KEY_LEN };

	if (opcode != KVCACHE_OP_APPEND)
		op.number = (int64_t)random_below(len - PATCH_LEN);
	if (opcode == KVCACHE_OP_GETRANGE) {
		op.end = op.number + PATCH_LEN - 1;
	} else {
		op.value = kvcache_ptr(value_source);
		op.value_len = PATCH_LEN;
	}
	return op;
}

static double time_round(const struct patch *patch, const char *value, size_t len)
{
	const size_t growth = patch->opcode == KVCACHE_OP_APPEND ? CALLS * PATCH_LEN : 0;
	const struct key key = key_of('k', 0);
	struct kvcache_op ops[CALLS];
	struct kvcache_result result;
	int64_t start, elapsed;

	for (size_t i = 0; i < CALLS; i++)
		ops[i] = op_at_random(patch->opcode, &key, len);
	require(!kvcache_set(cache, &key, KEY_LEN, value, len - growth / 2, 0));
	/* What the SET leaves behind is no part of the round. */
	aftermath();

	start = now_ns();
	for (size_t i = 0; i < CALLS; i++)
		if (kvcache_batch(cache, &ops[i], &result, 1, 0, value_sink, PATCH_LEN,
				  NULL) != 1 || result.status)
			die("%s failed", patch->name);
	elapsed = now_ns() - start;
	if (patch->opcode != KVCACHE_OP_GETRANGE)
		elapsed += aftermath();
	require(result.value_len == len + growth / 2);
	return (double)elapsed / CALLS;
}

void run_patches(char **args)
{
	store->open(ROOMY_CAP);
	for (; *args; args++) {
		size_t len = parse_number(*args);
		const char *value = use_memory(len);

		for (size_t i = 0; i < ARRAY_SIZE(patches); i++) {
			double best = INFINITY;

			for (int round = 0; round < ROUNDS; round++)
				best = fmin(best, time_round(&patches[i], value, len));
			figure(best, "%s.%zu", patches[i].name, len);
		}
	}
}
