// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: transfer
 *
 * A C program for scripts to race with. Until the key "stop" exists, it moves 1 from the key "b"
 * to "a" and adds 1 to "n", in transactions. Then it prints how often it did. It fails if it ever
 * commits with a sum of "a" and "b" other than 0.
 */
#include <err.h>
#include <kvcache.h>
#include <stdio.h>

static int transfer(struct kvcache *txn, void *context)
{
	int64_t *sum = context, a = 0, b = 0;
	int err = kvcache_incr(txn, "a", 1, 1, 0, &a) ?: kvcache_incr(txn, "b", 1, -1, 0, &b);

	*sum = a + b;
	return err ?: kvcache_incr(txn, "n", 1, 1, 0, NULL) ?:
	       kvcache_set(txn, "last", 4, "c", 1, 0);
}

int main(void)
{
	struct kvcache *cache;
	int err = kvcache_open(&cache, NULL, O_RDWR);
	int64_t sum = 0;
	long count;

	for (count = 0; !err && !sum && !kvcache_exists(cache, "stop", 4); count++)
		err = kvcache_transact(cache, transfer, &sum);
	if (err || sum)
		errx(1, "%s", err ? kvcache_strerror(err) : "saw half of a script");
	printf("%ld\n", count);
	return 0;
}
