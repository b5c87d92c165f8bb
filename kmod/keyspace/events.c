// SPDX-License-Identifier: GPL-2.0-only
#include <linux/log2.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/key.h"
#include "keyspace/events.h"

void kvc_events_init(struct kvc_events *events)
{
	INIT_LIST_HEAD(&events->watchers);
	spin_lock_init(&events->lock);
}

static u8 *ring_at(const struct kvc_watcher *watcher, u32 position)
{
	return watcher->ring + (position & (watcher->ring_len - 1));
}

/* How many of @len bytes lie before the ring's end. */
static u32 ring_run(const struct kvc_watcher *watcher, u32 position, u32 len)
{
	return min(len, watcher->ring_len - (position & (watcher->ring_len - 1)));
}

static void ring_put(struct kvc_watcher *watcher, const void *bytes, u32 len)
{
	u32 run = ring_run(watcher, watcher->head, len);

	memcpy(ring_at(watcher, watcher->head), bytes, run);
	memcpy(watcher->ring, bytes + run, len - run);
	watcher->head += len;
}

static u32 record_size(u32 key_len)
{
	return sizeof(struct kvcache_event) + round_up(key_len, 8);
}

static void put_record(struct kvc_watcher *watcher, u32 kind, const u8 *key, u32 key_len)
{
	struct kvcache_event event = {
		.size = record_size(key_len),
		.kind = kind,
		.key_len = key_len,
		.lost = watcher->lost,
	};
	const u64 padding = 0;

	lockdep_assert_held(&watcher->lock);
	ring_put(watcher, &event, sizeof(event));
	ring_put(watcher, key, key_len);
	ring_put(watcher, &padding, -key_len % 8);
	watcher->lost = 0;
}

static void queue_event(struct kvc_watcher *watcher, u32 kind, const u8 *key, u32 key_len)
{
	u32 needed = record_size(key_len);

	spin_lock(&watcher->lock);
	if (watcher->lost)
		needed += record_size(0);
	if (watcher->head - watcher->tail + needed > watcher->ring_len) {
		watcher->lost++;
	} else {
		if (watcher->lost)
			put_record(watcher, KVCACHE_EVENT_LOST, "", 0);
		put_record(watcher, kind, key, key_len);
	}
	spin_unlock(&watcher->lock);
	/* Unbound, or a real-time writer would keep the work from running on its CPU. */
	if (wq_has_sleeper(&watcher->readable))
		queue_work(system_unbound_wq, &watcher->wake);
}

static void wake_work(struct work_struct *work)
{
	struct kvc_watcher *watcher = container_of(work, struct kvc_watcher, wake);

	wake_up_interruptible_poll(&watcher->readable, EPOLLIN | EPOLLRDNORM);
}

void kvc_events_deliver(struct kvc_events *events, u32 kind, const u8 *key, u32 key_len)
{
	struct kvc_watcher *watcher;

	rcu_read_lock();
	list_for_each_entry_rcu(watcher, &events->watchers, link)
		if (watcher->kinds & kind &&
		    (kind == KVCACHE_EVENT_FLUSHED ||
		     kvc_has_prefix(key, key_len, watcher->prefix, watcher->prefix_len)))
			queue_event(watcher, kind, key, key_len);
	rcu_read_unlock();
}

bool kvc_watcher_ready(struct kvc_watcher *watcher)
{
	bool ready;

	spin_lock(&watcher->lock);
	ready = watcher->head != watcher->tail || watcher->lost;
	spin_unlock(&watcher->lock);
	return ready;
}

static ssize_t read_records(struct kvc_watcher *watcher, u8 __user *buf, size_t len)
{
	u32 tail, queued, run, taken = 0;

	lockdep_assert_held(&watcher->read_lock);
	spin_lock(&watcher->lock);
	if (watcher->head == watcher->tail && watcher->lost)
		put_record(watcher, KVCACHE_EVENT_LOST, "", 0);
	tail = watcher->tail;
	queued = watcher->head - tail;
	spin_unlock(&watcher->lock);
	if (!queued)
		return -EAGAIN;

	while (taken < queued) {
		/* A record's size is its first field, and is never cut by the ring's end. */
		u32 size = *(u32 *)ring_at(watcher, tail + taken);

		if (taken + size > len)
			break;
		taken += size;
	}
	if (!taken)
		return -EINVAL;
	run = ring_run(watcher, tail, taken);
	if (copy_to_user(buf, ring_at(watcher, tail), run) ||
	    copy_to_user(buf + run, watcher->ring, taken - run))
		return -EFAULT;

	spin_lock(&watcher->lock);
	watcher->tail += taken;
	spin_unlock(&watcher->lock);
	return taken;
}

/* Gives whole records, or fails with EAGAIN if there are none. */
ssize_t kvc_watcher_read(struct kvc_watcher *watcher, u8 __user *buf, size_t len)
{
	ssize_t ret;

	if (mutex_lock_killable(&watcher->read_lock))
		return -EINTR;
	ret = read_records(watcher, buf, len);
	mutex_unlock(&watcher->read_lock);
	return ret;
}

static int join(struct kvc_events *events, struct kvc_watcher *watcher)
{
	int err = -EUSERS;

	spin_lock(&events->lock);
	if (events->nr_watchers < KVCACHE_WATCHERS_MAX) {
		events->nr_watchers++;
		list_add_tail_rcu(&watcher->link, &events->watchers);
		err = 0;
	}
	spin_unlock(&events->lock);
	return err;
}

static void watcher_free(struct kvc_watcher *watcher)
{
	mutex_destroy(&watcher->read_lock);
	kvfree(watcher->ring);
	kfree(watcher);
}

/* @spec is within its limits. The memory is charged to the caller's cgroup. */
struct kvc_watcher *kvc_watcher_create(struct kvc_events *events, const struct kvcache_watch *spec)
{
	struct kvc_watcher *watcher;
	int err;

	watcher = kzalloc(struct_size(watcher, prefix, spec->prefix_len), GFP_KERNEL_ACCOUNT);
	if (!watcher)
		return ERR_PTR(-ENOMEM);
	init_waitqueue_head(&watcher->readable);
	INIT_WORK(&watcher->wake, wake_work);
	mutex_init(&watcher->read_lock);
	spin_lock_init(&watcher->lock);
	watcher->events = events;
	watcher->kinds = spec->kinds;
	watcher->prefix_len = spec->prefix_len;
	watcher->ring_len = roundup_pow_of_two(spec->buf_len ?: KVCACHE_WATCH_BUF_DEFAULT);
	watcher->ring = kvmalloc(watcher->ring_len, GFP_KERNEL_ACCOUNT);

	if (!watcher->ring)
		err = -ENOMEM;
	else if (copy_from_user(watcher->prefix, u64_to_user_ptr(spec->prefix), spec->prefix_len))
		err = -EFAULT;
	else
		err = join(events, watcher);
	if (!err)
		return watcher;
	watcher_free(watcher);
	return ERR_PTR(err);
}

void kvc_watcher_destroy(struct kvc_watcher *watcher)
{
	struct kvc_events *events = watcher->events;

	spin_lock(&events->lock);
	list_del_rcu(&watcher->link);
	events->nr_watchers--;
	spin_unlock(&events->lock);
	synchronize_rcu();
	cancel_work_sync(&watcher->wake);
	watcher_free(watcher);
}
