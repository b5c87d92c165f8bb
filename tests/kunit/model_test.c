// SPDX-License-Identifier: GPL-2.0-only
/* Seeded random operations against a plain array, under every policy. */
#include "reclaim/compact.h"
#include "rig.h"

#define NR_KEYS		2000
#define NR_STEPS	6000
#define CAP_BYTES	SCALED(SZ_512K)

struct model {
	struct rig *rig;
	enum kvc_policy_id policy;
	u64 nr_lost;	/* keys that were missing for no reason of their own */
	struct {
		u64 version, deadline_ms;
	} keys[NR_KEYS];
};

static bool is_allkeys(enum kvc_policy_id id)
{
	return !kvc_policy_is_volatile(id) && id != KVC_NOEVICTION;
}

static bool may_be_evicted(const struct model *model, u32 id)
{
	return is_allkeys(model->policy) ||
	       (kvc_policy_is_volatile(model->policy) && model->keys[id].deadline_ms != KVC_NEVER);
}

static void compare(struct model *model, u32 id)
{
	u64 version = rig_peek(model->rig, id);

	if (model->keys[id].deadline_ms <= model->rig->now.boot_ms)
		model->keys[id].version = 0;
	if (!version && model->keys[id].version && may_be_evicted(model, id)) {
		model->keys[id].version = 0;
		model->nr_lost++;
	}
	KUNIT_ASSERT_EQ_MSG(model->rig->test, version, model->keys[id].version, "key %u", id);
}

static void set(struct model *model, u32 id)
{
	struct rig *rig = model->rig;
	u32 len = rig_below(rig, SCALED(rig_below(rig, 30) ? 600 : 12000));
	u64 ttl_ms = rig_below(rig, 2) ? 1 + rig_below(rig, 2000) : 0;
	s64 version = rig_set(rig, id, len, ttl_ms);

	if (version == -ENOSPC && !is_allkeys(model->policy))
		return;
	KUNIT_ASSERT_GT(rig->test, version, (s64)model->keys[id].version);
	model->keys[id].version = version;
	model->keys[id].deadline_ms = ttl_ms ? rig->now.boot_ms + ttl_ms : KVC_NEVER;
}

static void step(struct model *model)
{
	struct rig *rig = model->rig;
	u32 id = rig_below(rig, NR_KEYS), percent = rig_below(rig, 100);

	if (percent < 60) {
		set(model, id);
	} else if (percent < 65) {
		rig_del(rig, id);
		model->keys[id].version = 0;
	} else if (percent < 80) {
		rig_hit(rig, id);
	} else if (percent < 90) {
		rig_advance(rig, rig_below(rig, 5));
	} else if (percent < 99) {
		kvc_expire_step(rig->cache, rig_below(rig, KVC_NR_EXPIRY_MODES), &rig->now);
	} else {
		kvc_compact(rig->cache, 100);
	}
	compare(model, id);
}

static void the_cache_follows_the_model(struct kunit *test)
{
	struct model *model = kunit_kzalloc(test, sizeof(*model), GFP_KERNEL);
	struct kvc_config_change change = {
		.given = BIT(KVC_SETTING_POLICY) | BIT(KVC_SETTING_MAXMEMORY),
	};

	KUNIT_ASSERT_NOT_NULL(test, model);
	model->rig = rig_create(test, "");
	model->policy = (uintptr_t)test->param_value - 1;
	prandom_seed_state(&model->rig->random, model->policy);
	change.config.values[KVC_SETTING_POLICY] = model->policy;
	change.config.values[KVC_SETTING_MAXMEMORY] = CAP_BYTES;
	kvc_admin_configure(model->rig->cache, &change);

	for (int i = 1; i <= NR_STEPS; i++) {
		step(model);
		if (i == NR_STEPS / 2) {
			rig_flush(model->rig);
			memset(model->keys, 0, sizeof(model->keys));
		}
		if (i % 500 == 0)
			rig_audit(model->rig);
	}
	for (u32 id = 0; id < NR_KEYS; id++)
		compare(model, id);
	KUNIT_EXPECT_LE(test, model->nr_lost, rig_stats(model->rig).evicted_keys);
	KUNIT_EXPECT_EQ(test, model->nr_lost == 0, model->policy == KVC_NOEVICTION);
	KUNIT_EXPECT_LE(test, rig_stats(model->rig).used_memory_peak, CAP_BYTES);
}

/* A parameter is a policy's number plus one, since NULL ends the list. */
static const void *each_policy(const void *previous, char *description)
{
	struct kvc_config config = { .values[KVC_SETTING_POLICY] = (uintptr_t)previous };

	if ((uintptr_t)previous == KVC_NR_POLICIES)
		return NULL;
	kvc_config_format(&config, KVC_SETTING_POLICY, description);
	return (const void *)((uintptr_t)previous + 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(the_cache_follows_the_model, each_policy),
	{}
};

static struct kunit_suite model_suite = { .name = "kvcache-model", .test_cases = cases };

kunit_test_suite(model_suite);
