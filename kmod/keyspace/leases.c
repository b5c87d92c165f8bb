// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "kvcache.h"
#include "base/process.h"
#include "keyspace/waitlist.h"

/* The calling process is the holder, and its cgroup is charged. */
struct kvc_lease *kvc_lease_create(const struct kvc_key *key, const void *descriptor)
{
	struct kvc_lease *lease = kzalloc(struct_size(lease, bytes, key->len), GFP_KERNEL_ACCOUNT);

	if (!lease)
		return NULL;
	lease->process = get_pid(task_tgid(current));
	lease->descriptor = descriptor;
	lease->key = *key;
	lease->key.bytes = memcpy(lease->bytes, key->bytes, key->len);
	return lease;
}

/* For one that is in no tree. */
void kvc_lease_free(struct kvc_lease *lease)
{
	put_pid(lease->process);
	kfree(lease);
}

bool kvc_lease_has_lapsed(const struct kvc_lease *lease, u64 now_ms)
{
	return lease->deadline_ms <= now_ms || kvc_process_is_dead(lease->process);
}

static __always_inline int compare_key(const void *wanted, const struct rb_node *node)
{
	const struct kvc_key *a = wanted, *b = &rb_entry(node, struct kvc_lease, node)->key;

	if (a->hash != b->hash)
		return a->hash < b->hash ? -1 : 1;
	return kvc_key_compare(a, b);
}

static bool is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_key(&rb_entry(node, struct kvc_lease, node)->key, other) < 0;
}

/* The key must have no lease. On success, the tree owns @lease. */
int kvc_leases_add(struct kvc_leases *leases, struct kvc_lease *lease)
{
	lockdep_assert_held(leases->lock);
	if (!atomic_add_unless(leases->total, 1, KVCACHE_LEASES_MAX))
		return -ENOLCK;
	rb_add(&lease->node, &leases->tree, is_before);
	return 0;
}

struct kvc_lease *kvc_leases_find(struct kvc_leases *leases, const struct kvc_key *key)
{
	lockdep_assert_held(leases->lock);
	return rb_entry_safe(rb_find(key, &leases->tree, compare_key), struct kvc_lease, node);
}

bool kvc_leases_is_held(struct kvc_leases *leases, const struct kvc_key *key, u64 token)
{
	struct kvc_lease *lease = kvc_leases_find(leases, key);

	return lease && lease->token == token && !kvc_process_is_dead(lease->process);
}

/* Takes as long with many waiters as with one. @lease may be NULL. */
void kvc_leases_end(struct kvc_leases *leases, struct kvc_lease *lease)
{
	lockdep_assert_held(leases->lock);
	if (!lease)
		return;
	rb_erase(&lease->node, &leases->tree);
	atomic_dec(leases->total);
	if (lease->waitlist)
		kvc_waitlist_lease_ended(lease->waitlist);
	kvc_lease_free(lease);
}

/* A NULL @test ends them all. */
void kvc_leases_end_if(struct kvc_leases *leases, kvc_lease_test_t *test, const void *arg)
{
	lockdep_assert_held(leases->lock);
	for (struct rb_node *node = rb_first(&leases->tree), *next; node; node = next) {
		struct kvc_lease *lease = rb_entry(node, struct kvc_lease, node);

		next = rb_next(node);
		if (!test || test(lease, arg))
			kvc_leases_end(leases, lease);
	}
}
