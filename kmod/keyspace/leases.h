/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One caller's duty to fill a missing key.
 *
 * A lease stands while it is on its shard's list, which holds a reference; each
 * waiter holds another. The list needs @lock.
 */
#ifndef KVC_LEASE_H
#define KVC_LEASE_H

#include <linux/completion.h>
#include <linux/fs.h>
#include <linux/kref.h>

#include "base/key.h"

struct kvc_leases {
	struct hlist_head list;
	spinlock_t *lock;	/* the shard's */
	atomic_t *total;	/* of the whole cache */
};

struct kvc_lease {
	struct hlist_node link;
	struct kref refs;
	struct completion ended;
	u64 token;
	u64 deadline_ms;
	/* The holder. @file and @files are only ever compared. */
	const struct file *file;
	fl_owner_t files;
	struct pid *thread;
	struct kvc_key key;
	u8 bytes[];
};

typedef bool kvc_lease_test_t(const struct kvc_lease *lease, const void *arg);

struct kvc_lease *kvc_lease_create(const struct kvc_key *key, const struct file *file);
void kvc_lease_put(struct kvc_lease *lease);
bool kvc_lease_holder_ended(const struct kvc_lease *lease);
int kvc_leases_add(struct kvc_leases *leases, struct kvc_lease *lease);
struct kvc_lease *kvc_leases_find(struct kvc_leases *leases, const struct kvc_key *key);
bool kvc_leases_stands(struct kvc_leases *leases, const struct kvc_key *key, u64 token);
void kvc_leases_end(struct kvc_leases *leases, struct kvc_lease *lease);
void kvc_leases_end_if(struct kvc_leases *leases, kvc_lease_test_t *test, const void *arg);

static inline void kvc_leases_void(struct kvc_leases *leases, const struct kvc_key *key)
{
	if (unlikely(!hlist_empty(&leases->list)))
		kvc_leases_end(leases, kvc_leases_find(leases, key));
}

#endif
