// SPDX-License-Identifier: MIT
/*
 * Answering kvcache_get() from copies in the process. See struct kvcache_get_copy in
 * <linux/kvcache.h> for when a copy is good, and table.h for where copies are kept.
 *
 * A key's first GET is a plain one, which is cheaper. If the key is seen again soon, or its copy
 * has lapsed, KVCACHE_IOC_GET_COPY fetches it, and reports the hits that the kernel has not seen.
 * The table is never locked during a system call.
 */
#include <sys/mman.h>
#include <time.h>

#include "internal.h"

#define NSEC_PER_SEC	INT64_C(1000000000)

static void report_hits(struct kvcache *c, uint32_t hits)
{
	struct kvcache_hits arg = { .hits = hits };

	if (hits)
		request(c, KVCACHE_IOC_ADD_HITS, &arg);
}

static int map_copies(struct kvcache *c, struct copies *copies, size_t bytes)
{
	struct kvcache_changes arg = { 0 };
	void *counters;
	int err = request(c, KVCACHE_IOC_CHANGES, &arg);

	if (err)
		return err;
	counters = mmap(NULL, arg.map_len, PROT_READ, MAP_SHARED, c->fd, 0);
	if (counters == MAP_FAILED)
		return -errno;
	copies->counters = counters;
	copies->counters_bytes = arg.map_len;
	err = kvcache_table_map(&copies->table, bytes);
	if (err)
		munmap(counters, arg.map_len);
	return err;
}

void kvcache_drop_copies(struct kvcache *c)
{
	struct copies *copies = &c->copies;

	if (!copies->counters)
		return;
	report_hits(c, copies->table.state->hits);
	kvcache_table_unmap(&copies->table);
	munmap(copies->counters, copies->counters_bytes);
	*copies = (struct copies){ 0 };
}

int kvcache_keep_copies(struct kvcache *c, size_t bytes)
{
	struct copies copies = { 0 };
	int err;

	if (c->is_txn)
		return -ENOTTY;
	if (bytes && bytes < KVCACHE_COPIES_MIN)
		return -EINVAL;
	err = bytes ? map_copies(c, &copies, bytes) : 0;
	if (err)
		return err;
	kvcache_drop_copies(c);
	c->copies = copies;
	return 0;
}

static bool is_due(int64_t deadline_ns)
{
	struct timespec now;

	return clock_gettime(CLOCK_BOOTTIME, &now) ||
	       now.tv_sec * NSEC_PER_SEC + now.tv_nsec >= deadline_ns;
}

/* The loads pair with the module's kvc_shard_begin_change() and kvc_changes_lapse_all(). */
static bool is_good(const struct copies *copies, const struct record *record)
{
	_Atomic uint32_t *epoch = copies->counters, *counter = epoch + record->index;

	return atomic_load_explicit(counter, memory_order_acquire) == record->counter &&
	       atomic_load_explicit(epoch, memory_order_acquire) == record->epoch &&
	       (record->deadline_ns == KVCACHE_NO_DEADLINE || !is_due(record->deadline_ns));
}

/* Whether one more hit would be more than a call can report. */
static bool must_report(const struct table *table, const struct record *record)
{
	return table->state->hits == KVCACHE_HITS_MAX || record->hits == KVCACHE_HITS_MAX;
}

/* As in the kernel, a buffer that is too small gets nothing, and no hit is counted. */
static ssize_t use(struct table *table, struct record *record, void *buf, size_t buf_len)
{
	uint16_t len = record->value_len;

	if (likely(len <= buf_len)) {
		record->used = true;
		record->hits++;
		table->state->hits++;
		memcpy(buf, record->bytes + record->key_len, len);
	}
	return len;
}

/*
 * Brings the key's record into line with the kernel's @reply, whose result was @len. Another
 * thread may have stored a newer value meanwhile. Then this one fails its first check.
 */
static void store(struct table *table, uint32_t hash, const void *key, const void *value,
		  ssize_t len, const struct kvcache_get_copy *reply)
{
	struct record *record = table_find(table, hash, key, reply->key_len);
	bool may_keep = len >= 0 && len <= KVCACHE_COPY_VALUE_MAX && reply->index;
	bool had_record = record;

	if (record && (!may_keep || record->value_len != len)) {
		kvcache_table_remove(table, record);
		record = NULL;
	}
	if (!record && may_keep)
		record = kvcache_table_add(table, hash, key, reply->key_len, (size_t)len);
	if (!record)
		return;
	record->deadline_ns = reply->deadline_ns;
	record->index = reply->index;
	record->counter = reply->counter;
	record->epoch = reply->epoch;
	record->used = had_record;
	memcpy(record->bytes + record->key_len, value, record->value_len);
}

/*
 * Unlocks the table, gets the value from the kernel, and keeps a copy if it may. Not inlined, so
 * that a hit does not pay for its stack frame.
 */
static __attribute__((noinline)) ssize_t fetch(struct kvcache *c, const void *key, size_t key_len,
					       void *buf, size_t buf_len, uint32_t key_hits)
{
	struct table *table = &c->copies.table;
	/* The value may overwrite the caller's key. */
	unsigned char own_key[KVCACHE_KEY_MAX];
	struct kvcache_get_copy arg = {
		.buf = kvcache_ptr(buf),
		.key_len = (uint32_t)key_len,
		.buf_len = kvcache_len(buf_len),
		.key_hits = key_hits,
		.hits = table->state->hits,
	};
	ssize_t len;

	table->state->hits = 0;
	table_unlock(table);
	arg.key = kvcache_ptr(memcpy(own_key, key, key_len));
	len = request(c, KVCACHE_IOC_GET_COPY, &arg);
	if (len < 0 && len != -ENOENT) {
		/* A call that fails so has counted none of them. */
		report_hits(c, arg.hits);
	} else if (table_try_lock(table)) {
		store(table, table_hash(table, own_key, key_len), own_key, buf, len, &arg);
		table_unlock(table);
	}
	return len;
}

static int take_hits(struct record *record)
{
	int hits = record->hits;

	record->hits = 0;
	return hits;
}

ssize_t kvcache_get_with_copies(struct kvcache *c, const void *key, size_t key_len, void *buf,
				size_t buf_len)
{
	struct table *table = &c->copies.table;
	struct record *record;
	uint32_t hash;
	int key_hits;

	if (!key || !buf || key_len > KVCACHE_KEY_MAX || !table_try_lock(table))
		return get_from_kernel(c, key, key_len, buf, buf_len);
	hash = table_hash(table, key, key_len);
	record = table_find(table, hash, key, key_len);
	if (likely(record && is_good(&c->copies, record) && !must_report(table, record))) {
		ssize_t len = use(table, record, buf, buf_len);

		table_unlock(table);
		return len;
	}
	key_hits = record ? take_hits(record) : table_see(table, hash);
	if (key_hits >= 0)
		return fetch(c, key, key_len, buf, buf_len, (uint32_t)key_hits);
	table_unlock(table);
	return get_from_kernel(c, key, key_len, buf, buf_len);
}
