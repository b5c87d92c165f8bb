// SPDX-License-Identifier: GPL-2.0-only
/* The wait for readers, on which a writer's early reuse of memory rests. */
#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/workqueue.h>

#include "base/readers.h"

struct reading {
	struct work_struct work;
	unsigned int duration_us;
	bool began, ended;
};

static void read_slowly(struct work_struct *work)
{
	struct reading *reading = container_of(work, struct reading, work);
	atomic_t *reader = kvc_read_lock();

	WRITE_ONCE(reading->began, true);
	for (unsigned int us = 0; us < reading->duration_us; us += 5)
		udelay(5);
	WRITE_ONCE(reading->ended, true);
	kvc_read_unlock(reader);
}

/* The short readers end while the waiter spins, and the long ones after it has turned to RCU. */
static void the_wait_outlasts_a_reader_on_another_cpu(struct kunit *test)
{
	for (unsigned int i = 0; i < 40; i++) {
		struct reading reading = { .duration_us = i % 2 ? 100 : 20000 };
		unsigned int cpu = cpumask_any_but(cpu_online_mask, raw_smp_processor_id());

		KUNIT_ASSERT_LT(test, cpu, nr_cpu_ids);
		INIT_WORK_ONSTACK(&reading.work, read_slowly);
		schedule_work_on(cpu, &reading.work);
		while (!READ_ONCE(reading.began))
			cond_resched();
		kvc_readers_wait();
		KUNIT_EXPECT_TRUE(test, READ_ONCE(reading.ended));
		flush_work(&reading.work);
		destroy_work_on_stack(&reading.work);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_wait_outlasts_a_reader_on_another_cpu),
	{}
};

static struct kunit_suite readers_suite = { .name = "kvcache-readers", .test_cases = cases };

kunit_test_suite(readers_suite);
