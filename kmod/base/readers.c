// SPDX-License-Identifier: GPL-2.0-only
#include <linux/iopoll.h>

#include "base/readers.h"

/* The longest read, of 64 KiB and a tail, should take no more. */
#define GLANCE_NS	(10 * NSEC_PER_USEC)
/* A CPU whose readers take longer than this has one that is not running. */
#define SPIN_US		100
/* Only that task's next turn can end its read, so poll for about so long before turning to RCU. */
#define POLL_US		(10 * USEC_PER_MSEC)

DEFINE_PER_CPU_ALIGNED(atomic_t, kvc_nr_readers);

#ifdef CONFIG_DEBUG_LOCK_ALLOC
static struct lock_class_key read_key;
struct lockdep_map kvc_read_map = STATIC_LOCKDEP_MAP_INIT("kvc_read_lock", &read_key);
#endif

static bool falls_to_zero(atomic_t *nr_readers)
{
	int count;

	return !read_poll_timeout(atomic_read, count, !count, 0, SPIN_US, false, nr_readers) ||
	       !read_poll_timeout(atomic_read, count, !count, SPIN_US, POLL_US, false, nr_readers);
}

/* As kvc_readers_wait(), but it never sleeps, and soon gives up. */
bool kvc_readers_are_done(void)
{
	u64 give_up_ns = ktime_get_ns() + GLANCE_NS;
	int cpu;

	/* Pairs with kvc_read_lock(). */
	smp_mb();
	for_each_possible_cpu(cpu) {
		while (atomic_read(per_cpu_ptr(&kvc_nr_readers, cpu))) {
			if (ktime_get_ns() > give_up_ns)
				return false;
			cpu_relax();
		}
	}
	/* Pairs with kvc_read_unlock(). */
	smp_mb();
	return true;
}

/* Returns once all readers that had begun have ended. This may sleep. */
void kvc_readers_wait(void)
{
	int cpu;

	might_sleep();
	/* Pairs with kvc_read_lock(). */
	smp_mb();
	for_each_possible_cpu(cpu) {
		atomic_t *nr_readers = per_cpu_ptr(&kvc_nr_readers, cpu);

		if (atomic_read(nr_readers) && !falls_to_zero(nr_readers)) {
			synchronize_rcu_expedited();
			break;
		}
	}
	/* Pairs with kvc_read_unlock(). */
	smp_mb();
}
