// SPDX-License-Identifier: GPL-2.0-only
/* The shards' trees of leases, and the moments in a waitlist's life that a process cannot hit. */
#include "ops/lease.h"
#include "rig.h"

#define PATIENCE	(60 * HZ)
#define HOUR_MS		(3600 * MSEC_PER_SEC)

struct test_waiter {
	struct kvc_waiter waiter;
	struct completion woken;
};

static void wake(struct kvc_waiter *waiter)
{
	complete(&container_of(waiter, struct test_waiter, waiter)->woken);
}

static long ask(struct rig *rig, u32 id, u64 *token, struct kvc_waitlist **waitlist)
{
	struct kvc_lease_request request = {
		.key = kvc_iobuf_kernel(&id, sizeof(id)), .descriptor = rig, .lease_ms = HOUR_MS,
	};
	long ret = kvc_lease_ask(rig->cache, &request, waitlist);

	if (!ret)
		*token = request.token;
	return ret;
}

static int give_up(struct rig *rig, u32 id, u64 token)
{
	return kvc_lease_give_up(rig->cache, kvc_iobuf_kernel(&id, sizeof(id)), token);
}

static void leases_come_and_go_in_any_order(struct kunit *test)
{
	u64 *tokens = kunit_kcalloc(test, KVCACHE_LEASES_MAX, sizeof(*tokens), GFP_KERNEL);
	struct rig *rig = rig_create(test, "");
	int count = 0;

	KUNIT_ASSERT_NOT_NULL(test, tokens);
	for (int i = 0; i < 3 * KVCACHE_LEASES_MAX; i++) {
		u32 id = rig_below(rig, KVCACHE_LEASES_MAX);
		bool held = tokens[id];

		KUNIT_EXPECT_EQ(test, ask(rig, id, &tokens[id], NULL), held ? -ETIMEDOUT : 0);
		if (held) {
			KUNIT_EXPECT_EQ(test, give_up(rig, id, tokens[id]), 0);
			tokens[id] = 0;
		}
		count += held ? -1 : 1;
	}
	kvc_lease_abandon_all(rig->cache, test);
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->cache->keyspace.nr_leases), count);
	kvc_lease_abandon_all(rig->cache, rig);
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->cache->keyspace.nr_leases), 0);
}

static void a_waiter_that_is_added_after_the_wake_up_is_woken(struct kunit *test)
{
	struct test_waiter late = { .waiter.wake = wake };
	struct rig *rig = rig_create(test, "");
	struct kvc_waitlist *list;
	u64 token;

	init_completion(&late.woken);
	KUNIT_ASSERT_EQ(test, ask(rig, 1, &token, NULL), 0);
	KUNIT_ASSERT_EQ(test, ask(rig, 1, &token, &list), -EINPROGRESS);
	KUNIT_EXPECT_EQ(test, give_up(rig, 1, token), 0);
	flush_work(&list->work);
	kvc_waitlist_add(list, &late.waiter);
	KUNIT_EXPECT_TRUE(test, completion_done(&late.woken));
	kvc_waitlist_remove(list, &late.waiter);
	kvc_waitlist_put(list);
}

static void a_waitlist_that_is_woken_keeps_no_timer_and_no_hook(struct kunit *test)
{
	struct rig *rig = rig_create(test, "");
	struct kvc_waitlist *list;
	u64 token;

	KUNIT_ASSERT_EQ(test, ask(rig, 1, &token, NULL), 0);
	KUNIT_ASSERT_EQ(test, ask(rig, 1, &token, &list), -EINPROGRESS);
	KUNIT_EXPECT_EQ(test, give_up(rig, 1, token), 0);
	flush_work(&list->work);
	KUNIT_EXPECT_FALSE(test, hrtimer_active(&list->time_limit));
	KUNIT_EXPECT_TRUE(test, list_empty(&list->exit_hook.entry));
	kvc_waitlist_put(list);
}

static void a_lease_outlives_a_waitlist_that_all_have_left(struct kunit *test)
{
	struct test_waiter next = { .waiter.wake = wake };
	struct rig *rig = rig_create(test, "");
	struct kvc_waitlist *list, *same;
	u64 token;

	init_completion(&next.woken);
	KUNIT_ASSERT_EQ(test, ask(rig, 1, &token, NULL), 0);
	KUNIT_ASSERT_EQ(test, ask(rig, 1, &token, &list), -EINPROGRESS);
	KUNIT_ASSERT_EQ(test, ask(rig, 1, &token, &same), -EINPROGRESS);
	KUNIT_EXPECT_PTR_EQ(test, list, same);
	kvc_waitlist_put(list);
	kvc_waitlist_put(same);

	KUNIT_ASSERT_EQ(test, ask(rig, 1, &token, &list), -EINPROGRESS);
	kvc_waitlist_add(list, &next.waiter);
	KUNIT_EXPECT_FALSE(test, completion_done(&next.woken));
	KUNIT_EXPECT_EQ(test, give_up(rig, 1, token), 0);
	KUNIT_EXPECT_NE(test, wait_for_completion_timeout(&next.woken, PATIENCE), 0);
	kvc_waitlist_remove(list, &next.waiter);
	kvc_waitlist_put(list);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(leases_come_and_go_in_any_order),
	KUNIT_CASE(a_waiter_that_is_added_after_the_wake_up_is_woken),
	KUNIT_CASE(a_waitlist_that_is_woken_keeps_no_timer_and_no_hook),
	KUNIT_CASE(a_lease_outlives_a_waitlist_that_all_have_left),
	{}
};

static struct kunit_suite lease_suite = { .name = "kvcache-lease", .test_cases = cases };

kunit_test_suite(lease_suite);
