// SPDX-License-Identifier: GPL-2.0-only
/*
 * A deferrable timer fires only once its CPU is awake for another reason. It stays on that CPU,
 * which may sleep while others work, so each CPU has its own. Isolated CPUs have none.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/sched/isolation.h>
#include <linux/workqueue.h>

#include "base/poll.h"

static DEFINE_PER_CPU(struct delayed_work, poll_works);
static bool (*poll_check)(void);
static enum cpuhp_state hotplug_state;
/* Only set after kvc_poll_init(). If a stop overtakes a start, the next start makes up for it. */
static bool stopped;

static int arm(unsigned int cpu)
{
	if (!READ_ONCE(stopped) && housekeeping_cpu(cpu, HK_TYPE_TIMER) &&
	    housekeeping_cpu(cpu, HK_TYPE_DOMAIN))
		schedule_delayed_work_on(cpu, per_cpu_ptr(&poll_works, cpu), HZ);
	return 0;
}

static int disarm(unsigned int cpu)
{
	cancel_delayed_work_sync(per_cpu_ptr(&poll_works, cpu));
	return 0;
}

static void poll_work(struct work_struct *work)
{
	if (poll_check())
		arm(smp_processor_id());
	else
		WRITE_ONCE(stopped, true);
}

/* May sleep. It costs next to nothing while polling is under way. */
void kvc_poll_start(void)
{
	unsigned int cpu;

	if (likely(!READ_ONCE(stopped)))
		return;
	cpus_read_lock();
	WRITE_ONCE(stopped, false);
	for_each_online_cpu(cpu)
		arm(cpu);
	cpus_read_unlock();
}

int kvc_poll_init(bool (*check)(void))
{
	unsigned int cpu;
	int state;

	for_each_possible_cpu(cpu)
		INIT_DEFERRABLE_WORK(per_cpu_ptr(&poll_works, cpu), poll_work);
	poll_check = check;
	WRITE_ONCE(stopped, true);
	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME ":online", arm,
					  disarm);
	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

/* This runs disarm() for each CPU. No kvc_poll_start() may follow. */
void kvc_poll_exit(void)
{
	cpuhp_remove_state(hotplug_state);
}
