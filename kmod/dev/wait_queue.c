// SPDX-License-Identifier: GPL-2.0-only
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "dev/ioctl.h"
#include "dev/wait_queue.h"

struct kvc_wait_queue {
	struct kvc_device *device;	/* counts the queue as one more open */

	/*
	 * Protects the three below, and keeps each wait from being freed. It is held while a
	 * caller's buffer faults. That delays only the other users of this queue, because waking
	 * a wait does not need it.
	 */
	struct mutex lock;
	struct rb_root waits;		/* by id */
	unsigned int nr_waits;
	struct file *file;		/* the reference that kvc_wait_queue_lock() took */

	spinlock_t ready_lock;		/* protects @ready; nests in a waitlist's mutex */
	struct list_head ready;		/* the waits that are over, oldest first */
	wait_queue_head_t readable;
};

struct wait {
	struct rb_node node;
	u64 id;
	struct kvc_wait_queue *queue;
	struct kvc_waitlist *waitlist;	/* a reference */
	struct kvc_waiter waiter;
	struct list_head ready_link;
};

/* A client can put any number of pollers on the queue, so only the first wait wakes them. */
static void make_ready(struct kvc_waiter *waiter)
{
	struct wait *wait = container_of(waiter, struct wait, waiter);
	struct kvc_wait_queue *queue = wait->queue;
	bool first;

	spin_lock(&queue->ready_lock);
	first = list_empty(&queue->ready);
	list_add_tail(&wait->ready_link, &queue->ready);
	spin_unlock(&queue->ready_lock);
	if (first)
		wake_up_interruptible_poll(&queue->readable, EPOLLIN | EPOLLRDNORM);
}

/* Without the queue's mutex, the result only tells whether there is one. */
static struct wait *first_ready(struct kvc_wait_queue *queue)
{
	struct wait *wait;

	spin_lock(&queue->ready_lock);
	wait = list_first_entry_or_null(&queue->ready, struct wait, ready_link);
	spin_unlock(&queue->ready_lock);
	return wait;
}

static int compare_id(const void *id, const struct rb_node *node)
{
	u64 a = *(const u64 *)id, b = rb_entry(node, struct wait, node)->id;

	return a < b ? -1 : a > b;
}

static bool is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_id(&rb_entry(node, struct wait, node)->id, other) < 0;
}

/*
 * The queue must have no wait with @id. On success, it takes over the caller's reference to
 * @waitlist. The memory is charged to the caller's cgroup.
 */
int kvc_wait_queue_add(struct kvc_wait_queue *queue, u64 id, struct kvc_waitlist *waitlist)
{
	struct wait *wait;

	lockdep_assert_held(&queue->lock);
	if (queue->nr_waits == KVCACHE_QUEUE_WAITS_MAX ||
	    !atomic_add_unless(&queue->device->nr_waits, 1, KVCACHE_WAITS_MAX))
		return -EUSERS;
	wait = kmalloc(sizeof(*wait), GFP_KERNEL_ACCOUNT);
	if (!wait) {
		atomic_dec(&queue->device->nr_waits);
		return -ENOMEM;
	}
	*wait = (struct wait){
		.id = id, .queue = queue, .waitlist = waitlist, .waiter.wake = make_ready,
	};
	INIT_LIST_HEAD(&wait->ready_link);
	rb_add(&wait->node, &queue->waits, is_before);
	queue->nr_waits++;
	kvc_waitlist_add(waitlist, &wait->waiter);
	return 0;
}

static void remove_wait(struct kvc_wait_queue *queue, struct wait *wait)
{
	lockdep_assert_held(&queue->lock);
	/* This comes first, so that the wait cannot become ready afterwards. */
	kvc_waitlist_remove(wait->waitlist, &wait->waiter);
	kvc_waitlist_put(wait->waitlist);
	spin_lock(&queue->ready_lock);
	list_del(&wait->ready_link);
	spin_unlock(&queue->ready_lock);
	rb_erase(&wait->node, &queue->waits);
	queue->nr_waits--;
	atomic_dec(&queue->device->nr_waits);
	kfree(wait);
}

/* Fails with ENOENT if the queue has no wait with @id. */
int kvc_wait_queue_cancel(struct kvc_wait_queue *queue, u64 id)
{
	struct rb_node *node;

	lockdep_assert_held(&queue->lock);
	node = rb_find(&id, &queue->waits, compare_id);
	if (!node)
		return -ENOENT;
	remove_wait(queue, rb_entry(node, struct wait, node));
	return 0;
}

/* A wait leaves the queue only once the reader has its id, so a bad buffer loses none. */
static ssize_t read_ids(struct kvc_wait_queue *queue, char __user *buf, size_t len)
{
	struct wait *wait;
	size_t done = 0;

	lockdep_assert_held(&queue->lock);
	while (len - done >= sizeof(wait->id) && (wait = first_ready(queue))) {
		if (copy_to_user(buf + done, &wait->id, sizeof(wait->id)))
			return done ?: -EFAULT;
		done += sizeof(wait->id);
		remove_wait(queue, wait);
		cond_resched();
	}
	return done ?: -EAGAIN;
}

static ssize_t queue_read(struct file *file, char __user *buf, size_t len, loff_t *offset)
{
	struct kvc_wait_queue *queue = file->private_data;

	if (len < sizeof(u64))
		return -EINVAL;
	for (;;) {
		ssize_t ret;

		if (mutex_lock_killable(&queue->lock))
			return -EINTR;
		ret = read_ids(queue, buf, len);
		mutex_unlock(&queue->lock);
		if (ret != -EAGAIN || file->f_flags & O_NONBLOCK)
			return ret;
		ret = wait_event_interruptible(queue->readable, first_ready(queue));
		if (ret)
			return ret;
	}
}

static __poll_t queue_poll(struct file *file, poll_table *table)
{
	struct kvc_wait_queue *queue = file->private_data;

	poll_wait(file, &queue->readable, table);
	return first_ready(queue) ? EPOLLIN | EPOLLRDNORM : 0;
}

static void queue_destroy(struct kvc_wait_queue *queue)
{
	mutex_lock(&queue->lock);
	while (!RB_EMPTY_ROOT(&queue->waits)) {
		remove_wait(queue, rb_entry(queue->waits.rb_node, struct wait, node));
		cond_resched();
	}
	mutex_unlock(&queue->lock);
	mutex_destroy(&queue->lock);
	kvc_device_put(queue->device);
	kfree(queue);
}

static int queue_release(struct inode *inode, struct file *file)
{
	queue_destroy(file->private_data);
	return 0;
}

static const struct file_operations queue_fops = {
	.owner = THIS_MODULE,
	.read = queue_read,
	.poll = queue_poll,
	.release = queue_release,
};

/*
 * Returns the queue that @fd stands for, locked, and safe from a close() until it is unlocked.
 * Fails with EINVAL unless that is a queue of @device.
 */
struct kvc_wait_queue *kvc_wait_queue_lock(struct kvc_device *device, int fd)
{
	struct file *file = fget(fd);
	struct kvc_wait_queue *queue;
	int err = -EINVAL;

	if (!file)
		return ERR_PTR(err);
	queue = file->private_data;
	if (file->f_op == &queue_fops && queue->device == device)
		err = mutex_lock_killable(&queue->lock);
	if (err) {
		fput(file);
		return ERR_PTR(err);
	}
	queue->file = file;
	return queue;
}

void kvc_wait_queue_unlock(struct kvc_wait_queue *queue)
{
	struct file *file = queue->file;

	mutex_unlock(&queue->lock);
	fput(file);
}

long kvc_ioctl_wait_queue(const struct kvc_call *call)
{
	struct kvcache_wait_queue spec;
	struct kvc_wait_queue *queue;
	int ret = kvc_call_read(call, &spec, sizeof(spec));

	if (ret)
		return ret;
	if (spec.flags)
		return -EINVAL;
	queue = kzalloc(sizeof(*queue), GFP_KERNEL_ACCOUNT);
	if (!queue)
		return -ENOMEM;
	queue->device = kvc_device_get(call->device);
	mutex_init(&queue->lock);
	spin_lock_init(&queue->ready_lock);
	INIT_LIST_HEAD(&queue->ready);
	init_waitqueue_head(&queue->readable);

	ret = anon_inode_getfd("[kvcache-waits]", &queue_fops, queue,
			       O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (ret < 0)
		queue_destroy(queue);
	return ret;
}
