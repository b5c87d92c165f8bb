/* SPDX-License-Identifier: GPL-2.0-only */
/* Learning of a process's death. The process is named by its task_tgid(). */
#ifndef KVC_PROCESS_H
#define KVC_PROCESS_H

#include <linux/pid.h>
#include <linux/sched/signal.h>

/* True from the moment that its last thread starts to exit, and for ever after. */
static inline bool kvc_process_is_dead(struct pid *process)
{
	struct task_struct *leader;
	bool dead;

	rcu_read_lock();
	leader = pid_task(process, PIDTYPE_TGID);
	dead = !leader || !atomic_read(&leader->signal->live);
	rcu_read_unlock();
	return dead;
}

/*
 * The queue that poll() on a pidfd sleeps on. It is woken after kvc_process_is_dead() has become
 * true, and at some other times too. The waker holds tasklist_lock, with interrupts off. A
 * reference to @process keeps the queue valid.
 *
 * Other processes can put the wake-up off without limit. It waits until a tracer has reaped the
 * threads that it traces and, for the init of a pid namespace, until all in that have been reaped.
 */
static inline wait_queue_head_t *kvc_process_exit_queue(struct pid *process)
{
	return &process->wait_pidfd;
}

#endif
