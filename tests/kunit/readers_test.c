// SPDX-License-Identifier: GPL-2.0-only
/* The wait for readers, on which a writer's early reuse of memory rests. */
#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/workqueue.h>

#include "rig.h"

struct reading {
	struct work_struct work;
	unsigned int duration_us;
	bool began, ended, stop;
};

static void read_slowly(struct work_struct *work)
{
	struct reading *reading = container_of(work, struct reading, work);
	atomic_t *reader = kvc_read_lock();

	WRITE_ONCE(reading->began, true);
	for (unsigned int us = 0; us < reading->duration_us && !READ_ONCE(reading->stop); us += 5)
		udelay(5);
	WRITE_ONCE(reading->ended, true);
	kvc_read_unlock(reader);
}

static void begin_reading(struct kunit *test, struct reading *reading)
{
	unsigned int cpu = cpumask_any_but(cpu_online_mask, raw_smp_processor_id());

	KUNIT_ASSERT_LT(test, cpu, nr_cpu_ids);
	INIT_WORK_ONSTACK(&reading->work, read_slowly);
	schedule_work_on(cpu, &reading->work);
	while (!READ_ONCE(reading->began))
		cond_resched();
}

static void end_reading(struct reading *reading)
{
	WRITE_ONCE(reading->stop, true);
	flush_work(&reading->work);
	destroy_work_on_stack(&reading->work);
}

/* The short readers end while the waiter spins, and the long ones after it has turned to RCU. */
static void the_wait_outlasts_a_reader_on_another_cpu(struct kunit *test)
{
	for (unsigned int i = 0; i < 40; i++) {
		struct reading reading = { .duration_us = i % 2 ? 100 : 20000 };

		begin_reading(test, &reading);
		kvc_readers_wait();
		KUNIT_EXPECT_TRUE(test, READ_ONCE(reading.ended));
		end_reading(&reading);
	}
}

static u32 reuse_and_free(struct kvcache *cache)
{
	LIST_HEAD(pages);
	u32 nr_pages = kvc_retire_reuse_pages(&cache->retire, 64, &pages);

	kvc_budget_free_pages(&cache->budget, &pages);
	return nr_pages;
}

/* The first value to go waits for a grace period. It is the second that a writer can hurry. */
static void a_retired_page_is_reused_only_once_its_readers_have_ended(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");
	bool reused = false;

	/* The cleanup worker may free the pages first. */
	for (int i = 0; i < 20 && !reused; i++) {
		struct reading reading = { .duration_us = 5 * USEC_PER_SEC };
		u32 nr_early;

		rig_fill(rig, 0, 2, 8 * PAGE_SIZE, 0);
		kvc_retire_free_all(&rig->cache->retire, NULL);
		begin_reading(test, &reading);
		rig_del(rig, 0);
		rig_del(rig, 1);
		nr_early = reuse_and_free(rig->cache);
		if (!READ_ONCE(reading.ended))
			KUNIT_EXPECT_EQ(test, nr_early, 0);
		end_reading(&reading);
		reused = reuse_and_free(rig->cache);
	}
	KUNIT_EXPECT_TRUE(test, reused);
	rig_audit(rig);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_wait_outlasts_a_reader_on_another_cpu),
	KUNIT_CASE(a_retired_page_is_reused_only_once_its_readers_have_ended),
	{}
};

static struct kunit_suite readers_suite = { .name = "kvcache-readers", .test_cases = cases };

kunit_test_suite(readers_suite);
