// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: forge KEY TYPE [OFFSET BYTES]
 *
 * Damages a value, as any writer may: gives it TYPE, a number, and writes BYTES over it at OFFSET.
 */
#include <err.h>
#include <kvcache.h>
#include <stdlib.h>

#include "commands/op.h"

int main(int argc, char **argv)
{
	static char value[1 << 20];
	struct kvcache_op op = { .opcode = KVCACHE_OP_GET, .flags = KVCACHE_F_ANY_TYPE };
	struct kvcache_result result = {};
	struct kvcache *cache;
	int err;

	if (argc != 3 && argc != 5)
		errx(2, "usage: forge KEY TYPE [OFFSET BYTES]");
	err = kvcache_open(&cache, NULL, O_RDWR) ?:
	      run_on_key(cache, op, slice_of(argv[1]), &result, value, sizeof(value));
	if (argc == 5)
		mempcpy(value + strtoul(argv[3], NULL, 10), argv[4], strlen(argv[4]));
	kvcache_prep_set(&op, NULL, 0, value, result.data_len, 0);
	op.flags = strtoul(argv[2], NULL, 10) << KVCACHE_TYPE_SHIFT;
	err = err ?: run_on_key(cache, op, slice_of(argv[1]), &result, NULL, 0);
	if (err)
		errx(1, "%s", kvcache_strerror(err));
	return 0;
}
