/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The descriptor that KVCACHE_IOC_WAIT_QUEUE returns. It holds waits for leases, each under an id
 * of the caller's choice, and read() gives the ids of those that are over.
 *
 * A wait has its memory from the start, so waking it cannot fail and nothing is ever dropped. It
 * stays until it is read, cancelled or replaced, or the queue is closed.
 */
#ifndef KVC_WAIT_QUEUE_H
#define KVC_WAIT_QUEUE_H

#include "dev/device.h"
#include "keyspace/waitlist.h"

struct kvc_wait_queue;

struct kvc_wait_queue *kvc_wait_queue_lock(struct kvc_device *device, int fd);
void kvc_wait_queue_unlock(struct kvc_wait_queue *queue);

/* These need the queue locked. */
int kvc_wait_queue_add(struct kvc_wait_queue *queue, u64 id, struct kvc_waitlist *waitlist);
int kvc_wait_queue_cancel(struct kvc_wait_queue *queue, u64 id);

#endif
