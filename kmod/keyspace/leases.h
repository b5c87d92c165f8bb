/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Leases, and each shard's list of them. A lease is one caller's duty to fill a missing
 * key while others wait. ops/lease.c takes leases and waits for them.
 *
 * A lease is held for as long as it is on its shard's list. The list has a reference to
 * it, and so has each waiter. The kvc_leases_*() functions need the shard's lock.
 */
#ifndef KVC_LEASES_H
#define KVC_LEASES_H

#include <linux/completion.h>
#include <linux/kref.h>

#include "base/key.h"

struct kvc_leases {
	struct hlist_head list;
	spinlock_t *lock;	/* the shard's */
	atomic_t *total;	/* of the whole cache */
};

/* Who takes a lease. The two are only compared, never dereferenced. */
struct kvc_holder {
	const void *descriptor;
	const void *process;
};

struct kvc_lease {
	struct hlist_node link;
	struct kref refs;
	struct completion ended;
	u64 token;
	u64 deadline_ms;
	struct kvc_holder holder;
	struct pid *thread;
	struct kvc_key key;
	u8 bytes[];
};

typedef bool kvc_lease_test_t(const struct kvc_lease *lease, const void *arg);

struct kvc_lease *kvc_lease_create(const struct kvc_key *key, struct kvc_holder holder);
void kvc_lease_put(struct kvc_lease *lease);
bool kvc_lease_holder_ended(const struct kvc_lease *lease);
int kvc_leases_add(struct kvc_leases *leases, struct kvc_lease *lease);
struct kvc_lease *kvc_leases_find(struct kvc_leases *leases, const struct kvc_key *key);
bool kvc_leases_is_held(struct kvc_leases *leases, const struct kvc_key *key, u64 token);
void kvc_leases_end(struct kvc_leases *leases, struct kvc_lease *lease);
void kvc_leases_end_if(struct kvc_leases *leases, kvc_lease_test_t *test, const void *arg);

/* Ends the lease on @key, if there is one. */
static inline void kvc_leases_cancel(struct kvc_leases *leases, const struct kvc_key *key)
{
	if (unlikely(!hlist_empty(&leases->list)))
		kvc_leases_end(leases, kvc_leases_find(leases, key));
}

#endif
