// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "base/compat.h"
#include "base/process.h"
#include "base/workqueue.h"
#include "keyspace/waitlist.h"

/* Stops the exit hook and the timer. Unlike remove_wait_queue(), this may be repeated. */
static void disarm(struct kvc_waitlist *list)
{
	wait_queue_head_t *exit_queue = kvc_process_exit_queue(list->holder);

	spin_lock_irq(&exit_queue->lock);
	list_del_init(&list->exit_hook.entry);
	spin_unlock_irq(&exit_queue->lock);
	hrtimer_cancel(&list->time_limit);
}

static void wake_all(struct work_struct *work)
{
	struct kvc_waitlist *list = container_of(work, struct kvc_waitlist, work);
	struct kvc_waiter *waiter, *next;

	disarm(list);
	mutex_lock(&list->lock);
	WRITE_ONCE(list->woken, true);
	wake_up_all(&list->sleepers);
	list_for_each_entry_safe(waiter, next, &list->waiters, link) {
		list_del_init(&waiter->link);
		waiter->wake(waiter);
		cond_resched();
	}
	mutex_unlock(&list->lock);
}

static void wake_soon(struct kvc_waitlist *list)
{
	queue_work(kvc_caller_wq, &list->work);
}

static enum hrtimer_restart on_time_limit(struct hrtimer *timer)
{
	wake_soon(container_of(timer, struct kvc_waitlist, time_limit));
	return HRTIMER_NORESTART;
}

static void wake_if_holder_is_dead(struct kvc_waitlist *list)
{
	if (kvc_process_is_dead(list->holder))
		wake_soon(list);
}

static int on_exit(wait_queue_entry_t *hook, unsigned int mode, int flags, void *key)
{
	wake_if_holder_is_dead(container_of(hook, struct kvc_waitlist, exit_hook));
	return 0;
}

static void start(struct kvc_waitlist *list, struct kvc_leases *leases, struct kvc_lease *lease)
{
	*list = (struct kvc_waitlist){
		.shard_lock = leases->lock,
		.lease = lease,
		.holder = get_pid(lease->process),
	};
	INIT_WORK(&list->work, wake_all);
	mutex_init(&list->lock);
	INIT_LIST_HEAD(&list->waiters);
	init_waitqueue_head(&list->sleepers);

	/* A timer in jiffies could be an eighth late, and would stand still during a suspend. */
	kvc_hrtimer_setup(&list->time_limit, on_time_limit, CLOCK_BOOTTIME, HRTIMER_MODE_ABS);

	/* The hook comes first. The queue's lock orders the two, so one of them sees a death. */
	init_waitqueue_func_entry(&list->exit_hook, on_exit);
	add_wait_queue(kvc_process_exit_queue(list->holder), &list->exit_hook);
	wake_if_holder_is_dead(list);

	/* The timer starts last, because the work that it queues must find the hook in place. */
	hrtimer_start(&list->time_limit, ms_to_ktime(lease->deadline_ms), HRTIMER_MODE_ABS);
}

/*
 * Returns a reference to the waitlist of @lease. If it has none, this takes the memory for one
 * from *@spare, which came from kmalloc(), and leaves NULL there.
 */
struct kvc_waitlist *kvc_waitlist_get(struct kvc_leases *leases, struct kvc_lease *lease,
				      struct kvc_waitlist **spare)
{
	lockdep_assert_held(leases->lock);
	if (!lease->waitlist) {
		lease->waitlist = *spare;
		*spare = NULL;
		start(lease->waitlist, leases, lease);
	}
	lease->waitlist->refs++;
	return lease->waitlist;
}

void kvc_waitlist_put(struct kvc_waitlist *list)
{
	spinlock_t *shard_lock = list->shard_lock;
	bool last;

	might_sleep();
	spin_lock(shard_lock);
	last = !--list->refs;
	if (last && list->lease)
		list->lease->waitlist = NULL;
	spin_unlock(shard_lock);
	if (!last)
		return;

	/* The work goes last, because the hook and the timer can queue it. */
	disarm(list);
	cancel_work_sync(&list->work);
	put_pid(list->holder);
	mutex_destroy(&list->lock);
	kfree(list);
}

void kvc_waitlist_lease_ended(struct kvc_waitlist *list)
{
	lockdep_assert_held(list->shard_lock);
	list->lease = NULL;
	wake_soon(list);
}

/* Returns 0 once the list is woken or the time is up, or ERESTARTSYS if a signal comes first. */
int kvc_waitlist_sleep(struct kvc_waitlist *list, u64 timeout_ms)
{
	int err = wait_event_interruptible_hrtimeout(list->sleepers, READ_ONCE(list->woken),
						     ms_to_ktime(timeout_ms));

	return err == -ETIME ? 0 : err;
}

/* If the list has been woken since the caller got its reference, so is @waiter, at once. */
void kvc_waitlist_add(struct kvc_waitlist *list, struct kvc_waiter *waiter)
{
	INIT_LIST_HEAD(&waiter->link);
	mutex_lock(&list->lock);
	if (list->woken)
		waiter->wake(waiter);
	else
		list_add_tail(&waiter->link, &list->waiters);
	mutex_unlock(&list->lock);
}

/* Afterwards the waiter's function is not running, and will not be called. */
void kvc_waitlist_remove(struct kvc_waitlist *list, struct kvc_waiter *waiter)
{
	mutex_lock(&list->lock);
	list_del(&waiter->link);
	mutex_unlock(&list->lock);
}
