// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "kvcache.h"
#include "keyspace/leases.h"

/* The calling thread is the holder, and its cgroup is charged. */
struct kvc_lease *kvc_lease_create(const struct kvc_key *key, struct kvc_holder holder)
{
	struct kvc_lease *lease = kzalloc(struct_size(lease, bytes, key->len), GFP_KERNEL_ACCOUNT);

	if (!lease)
		return NULL;
	kref_init(&lease->refs);
	init_completion(&lease->ended);
	lease->holder = holder;
	lease->thread = get_pid(task_pid(current));
	lease->key = *key;
	lease->key.bytes = memcpy(lease->bytes, key->bytes, key->len);
	return lease;
}

static void lease_free(struct kref *refs)
{
	struct kvc_lease *lease = container_of(refs, struct kvc_lease, refs);

	put_pid(lease->thread);
	kfree(lease);
}

void kvc_lease_put(struct kvc_lease *lease)
{
	kref_put(&lease->refs, lease_free);
}

bool kvc_lease_holder_ended(const struct kvc_lease *lease)
{
	struct task_struct *task;
	bool ended;

	rcu_read_lock();
	task = pid_task(lease->thread, PIDTYPE_PID);
	/* The flag is never cleared, and a waiter that misses it looks again soon. */
	ended = !task || data_race(task->flags) & PF_EXITING;
	rcu_read_unlock();
	return ended;
}

int kvc_leases_add(struct kvc_leases *leases, struct kvc_lease *lease)
{
	lockdep_assert_held(leases->lock);
	if (!atomic_add_unless(leases->total, 1, KVCACHE_LEASES_MAX))
		return -ENOLCK;
	kref_get(&lease->refs);
	hlist_add_head(&lease->link, &leases->list);
	return 0;
}

struct kvc_lease *kvc_leases_find(struct kvc_leases *leases, const struct kvc_key *key)
{
	struct kvc_lease *lease;

	lockdep_assert_held(leases->lock);
	hlist_for_each_entry(lease, &leases->list, link)
		if (lease->key.hash == key->hash && lease->key.len == key->len &&
		    kvc_bytes_equal(lease->bytes, key->bytes, key->len))
			return lease;
	return NULL;
}

bool kvc_leases_is_held(struct kvc_leases *leases, const struct kvc_key *key, u64 token)
{
	struct kvc_lease *lease = kvc_leases_find(leases, key);

	return lease && lease->token == token;
}

/* Wakes all waiters: each looks for the value, and one may take a new lease. */
void kvc_leases_end(struct kvc_leases *leases, struct kvc_lease *lease)
{
	lockdep_assert_held(leases->lock);
	if (!lease)
		return;
	hlist_del(&lease->link);
	atomic_dec(leases->total);
	complete_all(&lease->ended);
	kvc_lease_put(lease);
}

/* A NULL @test ends them all. */
void kvc_leases_end_if(struct kvc_leases *leases, kvc_lease_test_t *test, const void *arg)
{
	struct hlist_node *next;
	struct kvc_lease *lease;

	lockdep_assert_held(leases->lock);
	hlist_for_each_entry_safe(lease, next, &leases->list, link)
		if (!test || test(lease, arg))
			kvc_leases_end(leases, lease);
}
