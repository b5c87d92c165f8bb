/* SPDX-License-Identifier: GPL-2.0-only */
/* Keyspace events, queued for each watcher in a ring that never makes a writer wait. */
#ifndef KVC_EVENTS_H
#define KVC_EVENTS_H

#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "kvcache.h"

struct kvc_events {
	struct list_head watchers;	/* RCU: a watcher is freed a grace period after it leaves */
	spinlock_t lock;		/* protects changes to @watchers, and @nr_watchers */
	unsigned int nr_watchers;
};

struct kvc_watcher {
	struct list_head link;
	struct kvc_events *events;
	wait_queue_head_t readable;
	struct work_struct wake;	/* the queue may be as long as a client likes */
	struct mutex read_lock;	/* one reader at a time owns the bytes from @tail to @head */
	spinlock_t lock;	/* protects @head, @tail and @lost; nests in a shard's lock */
	u32 head, tail;
	u64 lost;
	u8 *ring;
	u32 ring_len;
	u32 kinds;
	u32 prefix_len;
	u8 prefix[];
};

void kvc_events_init(struct kvc_events *events);
void kvc_events_deliver(struct kvc_events *events, u32 kind, const u8 *key, u32 key_len);
struct kvc_watcher *kvc_watcher_create(struct kvc_events *events, const struct kvcache_watch *spec);
void kvc_watcher_destroy(struct kvc_watcher *watcher);
bool kvc_watcher_ready(struct kvc_watcher *watcher);
ssize_t kvc_watcher_read(struct kvc_watcher *watcher, u8 __user *buf, size_t len);

static inline bool kvc_events_watched(const struct kvc_events *events)
{
	return unlikely(!list_empty(&events->watchers));
}

static inline void kvc_events_emit(struct kvc_events *events, u32 kind, const u8 *key, u32 key_len)
{
	if (kvc_events_watched(events))
		kvc_events_deliver(events, kind, key, key_len);
}

#endif
