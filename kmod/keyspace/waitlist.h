/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The callers that wait for one lease.
 *
 * A wait is over when the lease ends, when its time limit passes, or when its holder dies. Those
 * happen under a shard's lock, in a timer and under tasklist_lock, where nothing may take long,
 * and there can be any number of waiters. So each of them only queues a work item, which wakes
 * the waiters. It wakes them all: if it chose one, and that one were stopped, the rest would wait
 * in vain. A waitlist is woken only once. Whoever has to wait again does so for another lease.
 *
 * Only waiters hold references, so a lease that nobody waits for has no waitlist and no timer.
 * The lease and its waitlist point to each other until either goes. The last waiter stops the
 * timer, the exit hook and the work, so none of them outlives the callers of the cache.
 *
 * The work stops the timer and the hook too. They run with interrupts off, so their number must
 * follow the leases that stand, and not the many more waits that a client can leave unread.
 */
#ifndef KVC_WAITLIST_H
#define KVC_WAITLIST_H

#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "keyspace/leases.h"

struct kvc_waitlist {
	spinlock_t *shard_lock;		/* protects @refs and @lease */
	unsigned int refs;
	struct kvc_lease *lease;	/* NULL once that has ended */

	struct pid *holder;
	wait_queue_entry_t exit_hook;
	struct hrtimer time_limit;
	struct work_struct work;

	/* Protects @waiters and changes of @woken. Nothing allocates or faults under it. */
	struct mutex lock;
	bool woken;
	struct list_head waiters;
	wait_queue_head_t sleepers;	/* those in kvc_waitlist_sleep() */
};

/* A caller that does not sleep. @wake is called at most once, under the waitlist's mutex. */
struct kvc_waiter {
	struct list_head link;
	void (*wake)(struct kvc_waiter *waiter);
};

struct kvc_waitlist *kvc_waitlist_get(struct kvc_leases *leases, struct kvc_lease *lease,
				      struct kvc_waitlist **spare);
void kvc_waitlist_put(struct kvc_waitlist *list);
void kvc_waitlist_lease_ended(struct kvc_waitlist *list);

/* These need a reference. */
int kvc_waitlist_sleep(struct kvc_waitlist *list, u64 timeout_ms);
void kvc_waitlist_add(struct kvc_waitlist *list, struct kvc_waiter *waiter);
void kvc_waitlist_remove(struct kvc_waitlist *list, struct kvc_waiter *waiter);

#endif
