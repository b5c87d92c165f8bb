/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes one allocation or user copy of this thread fail. Needs the debug kernel. */
#ifndef SELFTESTS_INJECT_H
#define SELFTESTS_INJECT_H

/*
 * The kernel logs some allocations of its own that fail, with the name of the cache or the
 * workqueue that they were for. The module's init function or a new cache can cause these.
 */
#define FAILED_ALLOCATIONS "kobject_add_internal failed .*error: -12 |" \
			   "workqueue: Failed to (allocate|create) a rescuer "

/* Also announces FAILED_ALLOCATIONS to expect_complaints(). */
void prepare_injection(void);
/* Makes the @nth allocation or user copy from now fail. */
void fail_nth(unsigned int nth);
/* Gives 0 if the fault happened, or else how many allocations and copies it was away. */
unsigned int end_injection(void);

#endif
