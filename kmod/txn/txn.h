/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Operations run in optimistic transactions.
 *
 * A transaction notes each key that it meets in a slot, and builds its changes
 * there, where nobody else sees them. All that can sleep or fail happens at that
 * stage, with no lock held: allocation, eviction, copies from and to the caller.
 * The commit then locks the shards, checks that the keys are as they were seen,
 * and applies the changes, which cannot fail. If a key has changed, any step may
 * return -EAGAIN, and the caller starts again.
 */
#ifndef KVC_TXN_H
#define KVC_TXN_H

#include <linux/rbtree.h>

#include "txn/key_copy.h"

/* A key at one moment. */
struct kvc_view {
	u64 version;		/* 0 if it is absent */
	u64 deadline_ms;
	u32 value_len;
};

#define KVC_ABSENT ((struct kvc_view){ .deadline_ms = KVC_NEVER })

/* As in struct kvcache_result. */
static inline s64 kvc_view_expire_at(const struct kvc_view *view)
{
	if (view->deadline_ms == KVC_NEVER)
		return view->version ? KVCACHE_NO_DEADLINE : KVCACHE_NO_KEY;
	return kvc_deadline_to_unix(view->deadline_ms);
}

struct kvc_slot {
	struct rb_node node;
	struct kvc_slot *next;
	struct kvc_shard *shard;
	struct kvc_view seen;		/* in the shard */
	struct kvc_view view;		/* as the transaction has left it */
	struct kvc_entry *unborn;	/* holds the value, if the transaction wrote it */
	u64 access;
	u64 lease;			/* the token of one that must still stand, or 0 */
	u32 cost;
	u32 built_bytes;		/* what was allocated for @unborn */
	u32 planned_bytes;		/* see check_room() */
	u16 touches;
	bool own_blob;			/* the transaction allocated @unborn's blob */
	bool has_expiry;		/* its entry has room for a deadline */
	bool unchecked;			/* nothing depends on @seen */
	bool written;			/* set or deleted, which voids a lease */
	bool renamed;			/* @access comes from another key */
	struct kvc_userkey copy;
};

struct kvc_txn {
	struct kvcache *cache;
	struct kvc_now now;
	struct rb_root tree;
	struct kvc_slot *slots, *last;	/* in the order met */
	s64 built_bytes;		/* that it allocated, and still holds */
	s64 pinned_bytes;		/* of others' blobs, in its snapshots */
	s64 replaced_bytes;
	s64 building_bytes;		/* its part of the cache's */
	u32 hits, misses;
	bool changes;
	bool flushes;
	bool tests_lease;
	struct kvc_slot first;
};

/* A value that stays readable while its reader sleeps. */
struct kvc_snapshot {
	struct kvc_value value;
	bool own_blob;
	u8 small[128];
};

struct kvc_write {
	u32 value_len;
	u64 deadline_ms;
	u64 version;		/* 0 for a new one */
	const struct kvc_snapshot *source;	/* the value, or NULL */
	bool on_headroom;	/* it only reshapes a key, and should work in a full cache */
};

void kvc_txn_start(struct kvc_txn *txn, struct kvcache *cache);
void kvc_txn_finish(struct kvc_txn *txn);
struct kvc_slot *kvc_txn_slot(struct kvc_txn *txn, u64 key, u32 key_len);
void kvc_txn_open(struct kvc_txn *txn, struct kvc_slot *slot);
struct kvc_slot *kvc_txn_find(struct kvc_txn *txn, const struct kvc_key *key);
void kvc_txn_count_read(struct kvc_txn *txn, struct kvc_slot *slot);
u64 kvc_txn_access(struct kvc_txn *txn, const struct kvc_slot *slot);
int kvc_txn_snapshot(struct kvc_txn *txn, struct kvc_slot *slot, struct kvc_snapshot *snapshot);
void kvc_txn_release(struct kvc_txn *txn, struct kvc_snapshot *snapshot);
int kvc_txn_write(struct kvc_txn *txn, struct kvc_slot *slot, const struct kvc_write *write,
		  struct kvc_value *value);
void kvc_txn_delete(struct kvc_txn *txn, struct kvc_slot *slot);
int kvc_txn_set_deadline(struct kvc_txn *txn, struct kvc_slot *slot, u64 deadline_ms);
bool kvc_txn_holds_lease(struct kvc_txn *txn, struct kvc_slot *slot, u64 token);
void kvc_txn_flush(struct kvc_txn *txn);
u64 kvc_txn_count_keys(struct kvc_txn *txn);

#define kvc_for_each_slot(slot, txn) \
	for (struct kvc_slot *slot = (txn)->slots; slot; slot = slot->next)

static inline bool kvc_slot_exists(const struct kvc_slot *slot)
{
	return slot->view.version;
}

#endif
