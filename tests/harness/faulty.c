// SPDX-License-Identifier: GPL-2.0-only
/* Commits the fault that its parameter names, to show that a test run notices. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

static char *fault = "";
module_param(fault, charp, 0);

static DEFINE_SPINLOCK(first);
static DEFINE_SPINLOCK(second);
static unsigned long counter;

static void warn(void)
{
	WARN_ON(true);
}

/* As the kernel words it when a module uses something that is deprecated. */
static void complain(void)
{
	pr_warn("subsystem: %ps does something unwise\n", complain);
}

/* Only the stack names the module, as when one of its allocations fails. */
static void dump(void)
{
	dump_stack();
}

static void use_after_free(void)
{
	int *object = kzalloc(sizeof(*object), GFP_KERNEL);
	int *alias = object;

	OPTIMIZER_HIDE_VAR(alias);
	kfree(object);
	counter = *alias;
}

static void shift(void)
{
	int bits = 40;

	OPTIMIZER_HIDE_VAR(bits);
	counter = 1 << bits;
}

static void nest(spinlock_t *outer, spinlock_t *inner)
{
	spin_lock(outer);
	spin_lock(inner);
	spin_unlock(inner);
	spin_unlock(outer);
}

static void lock_order(void)
{
	nest(&first, &second);
	nest(&second, &first);
}

static void sleep_in_atomic(void)
{
	spin_lock(&first);
	might_sleep();
	spin_unlock(&first);
}

/* Several objects, since a stale word on some stack may still point to one. */
static void leak(void)
{
	for (int i = 0; i < 8; i++) {
		void *object = kmalloc(200, GFP_KERNEL);

		barrier_data(object);
	}
}

static void count(struct work_struct *work)
{
	for (int i = 0; i < 2000000; i++) {
		counter++;
		barrier();
	}
}

static void race(void)
{
	static DECLARE_WORK(left, count);
	static DECLARE_WORK(right, count);

	schedule_work_on(0, &left);
	schedule_work_on(1, &right);
	flush_work(&left);
	flush_work(&right);
}

static const struct {
	const char *name;
	void (*commit)(void);
} faults[] = {
	{ "warn", warn },
	{ "complain", complain },
	{ "dump", dump },
	{ "use-after-free", use_after_free },
	{ "shift", shift },
	{ "lock-order", lock_order },
	{ "sleep-in-atomic", sleep_in_atomic },
	{ "leak", leak },
	{ "race", race },
};

static int __init faulty_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		if (!strcmp(fault, faults[i].name))
			faults[i].commit();
	}
	return 0;
}
module_init(faulty_init);

MODULE_DESCRIPTION("Deliberate faults for kvcache's test harness");
MODULE_LICENSE("GPL");
