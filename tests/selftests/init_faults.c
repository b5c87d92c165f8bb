// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails each allocation of the module's init function in turn. They are the
 * last ones of a load, so the search runs backwards, and ends when the stack
 * traces of the faults show that it has got to the kernel's loader. The
 * loader's own count wavers, so one run may pass over some; faults.c misses none
 * of those that init shares with KVCACHE_IOC_CREATE.
 */
#include "lib/harness.h"
#include "lib/inject.h"

#define NEVER 1000000

static void check_module_works(void)
{
	int fd = open_cache(DEVICE, O_RDWR);

	fill(fd, "k", 5, 100, HOUR_MS);
	require(read_keys(fd, "k", 5) == 5 && read_number(SYSFS "/stats/keys") == 5);
	close(fd);
}

static int load_with_fault(unsigned int nth, unsigned int *left)
{
	int result;

	fail_nth(nth);
	result = load_module("policy=allkeys-adaptive");
	*left = end_injection();
	if (!result) {
		check_module_works();
		require(!unload_module());
	}
	require(access(DEVICE, F_OK) && access(SYSFS, F_OK) && access("/sys/module/kvcache", F_OK));
	return result;
}

TEST(a_failure_in_init_leaves_nothing_behind)
{
	int stride = getenv("KVCACHE_SOAK") ? 1 : 7;
	int log = open_kernel_log(), same_log = open_kernel_log();
	unsigned int left, faults = 0, errors = 0;
	bool in_loader = false;

	prepare_injection();
	/* This test also has each fault print its stack trace. */
	expect_complaints(FAILED_ALLOCATIONS "|[+]0x[0-9a-f]+/0x");
	expedite_grace_periods(true);
	ASSERT_EQ(0, write_file("/sys/kernel/debug/failslab/verbose", "2"));
	ASSERT_EQ(0, unload_module());
	ASSERT_EQ(0, load_with_fault(NEVER, &left));
	ASSERT_EQ(0, load_with_fault(NEVER, &left));
	for (int nth = NEVER - left; nth > 0 && !in_loader; nth -= stride) {
		int result = load_with_fault(nth, &left);

		/* An allocation with __GFP_NOWARN fails without a trace. */
		in_loader = kernel_logged(log, "FAULT_INJECTION") &&
			    !kernel_logged(log, " do_init_module+");
		if (kernel_logged(same_log, " kvcache_init+")) {
			EXPECT_TRUE(!result || result == -ENOMEM || result == -ENOSPC)
				TH_LOG("fault %d gave %d", nth, result);
			errors += !!result;
		}
		EXPECT_TRUE(!result || !left);
		faults += !left;
	}
	expedite_grace_periods(false);
	ksft_print_msg("%u faults; %u were traced to init and made it fail\n", faults, errors);
	EXPECT_GT(errors, 0);
}
