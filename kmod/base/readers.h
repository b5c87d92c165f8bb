/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading entries with no lock held.
 *
 * A reader is in an RCU read-side section, and retired memory is normally freed after a grace
 * period. But that takes milliseconds, and a writer in a full cache cannot wait so long. An
 * expedited grace period is quick, but interrupts every busy CPU, whatever it is running.
 *
 * So each CPU also counts the readers that began on it. If that count is seen at 0 after
 * something was unlinked, none of those readers can still have it. A read takes a few
 * microseconds at most, so kvc_readers_wait() nearly always sees that at once, and disturbs nobody.
 * It needs RCU only when a reader has been preempted for long, or one after another is.
 *
 * All code that looks at memory which may be retired meanwhile (memory/retire.h) must therefore
 * use kvc_read_lock(). rcu_read_lock() alone does not protect it.
 */
#ifndef KVC_READERS_H
#define KVC_READERS_H

#include <linux/atomic.h>
#include <linux/lockdep.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>

DECLARE_PER_CPU_ALIGNED(atomic_t, kvc_nr_readers);
extern struct lockdep_map kvc_read_map;

/* Returns what to pass to kvc_read_unlock(), by when the task may be on another CPU. */
static __always_inline atomic_t *kvc_read_lock(void)
	__acquires(RCU)
{
	atomic_t *nr_readers;

	rcu_read_lock();
	rcu_lock_acquire(&kvc_read_map);
	nr_readers = raw_cpu_ptr(&kvc_nr_readers);
	atomic_inc(nr_readers);
	/* Pairs with readers.c: that sees this reader, or this sees what was unlinked. */
	smp_mb__after_atomic();
	return nr_readers;
}

static __always_inline void kvc_read_unlock(atomic_t *nr_readers)
	__releases(RCU)
{
	/* The reads are over before readers.c can see the count fall. */
	smp_mb__before_atomic();
	atomic_dec(nr_readers);
	rcu_lock_release(&kvc_read_map);
	rcu_read_unlock();
}

#define kvc_assert_reading() lockdep_assert(lock_is_held(&kvc_read_map) != LOCK_STATE_NOT_HELD)

bool kvc_readers_are_done(void);
void kvc_readers_wait(void);

#endif
