/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Leases, and each shard's tree of them. A lease is the duty to fill a missing key while others
 * wait (waitlist.h). It belongs to whoever has its token. ops/lease.c hands leases out.
 *
 * The tree owns its leases, and frees each as it ends. So the kvc_leases_*() functions, and any
 * use of a lease that is in a tree, need the shard's lock.
 *
 * A lease has lapsed once its time limit has passed or its process has died. It may stay in the
 * tree until a caller wants its key or its place. Until then a holder that is merely late may
 * still fill the key, but the token of a dead one is worth nothing.
 */
#ifndef KVC_LEASES_H
#define KVC_LEASES_H

#include <linux/rbtree.h>
#include <linux/spinlock.h>

#include "base/key.h"

struct kvc_leases {
	struct rb_root tree;	/* by key */
	spinlock_t *lock;	/* the shard's */
	atomic_t *total;	/* of the whole cache */
};

struct kvc_lease {
	struct rb_node node;
	struct kvc_key key;
	u64 token;
	u64 deadline_ms;
	struct pid *process;		/* the one that took it */
	const void *descriptor;		/* the one that it used; only compared */
	struct kvc_waitlist *waitlist;	/* NULL while nobody waits */
	u8 bytes[];
};

typedef bool kvc_lease_test_t(const struct kvc_lease *lease, const void *arg);

struct kvc_lease *kvc_lease_create(const struct kvc_key *key, const void *descriptor);
void kvc_lease_free(struct kvc_lease *lease);
bool kvc_lease_has_lapsed(const struct kvc_lease *lease, u64 now_ms);
int kvc_leases_add(struct kvc_leases *leases, struct kvc_lease *lease);
struct kvc_lease *kvc_leases_find(struct kvc_leases *leases, const struct kvc_key *key);
bool kvc_leases_is_held(struct kvc_leases *leases, const struct kvc_key *key, u64 token);
void kvc_leases_end(struct kvc_leases *leases, struct kvc_lease *lease);
void kvc_leases_end_if(struct kvc_leases *leases, kvc_lease_test_t *test, const void *arg);

/* Ends the lease on @key, if there is one. */
static inline void kvc_leases_cancel(struct kvc_leases *leases, const struct kvc_key *key)
{
	if (unlikely(!RB_EMPTY_ROOT(&leases->tree)))
		kvc_leases_end(leases, kvc_leases_find(leases, key));
}

#endif
