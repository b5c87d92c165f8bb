/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module's workqueues, which all caches share. They are made before the first cache and
 * destroyed after the last. Whoever frees a work item cancels it first.
 *
 * Both are unbound, so a real-time task cannot keep their work from running by holding a CPU.
 */
#ifndef KVC_WORKQUEUE_H
#define KVC_WORKQUEUE_H

#include <linux/workqueue.h>

/* For work that frees memory. It runs even when the host has no memory for a new worker. */
extern struct workqueue_struct *kvc_reclaim_wq;

/*
 * For work on behalf of callers: waking them, and allocating for them. They can queue any amount
 * of it, and it may wait for memory. On the other queue it could take every slot, or the one
 * rescuer thread, from the work that would free that memory. For the same reason, no work on the
 * other queue may wait for work on this one.
 */
extern struct workqueue_struct *kvc_caller_wq;

int kvc_workqueues_init(void);
void kvc_workqueues_exit(void);

#endif
