// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails each allocation of the module's init function in turn. They are the
 * last ones of a load, so the search runs backwards, and ends when the stack
 * traces of the faults show that it has got to the kernel's loader.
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
	unsigned int left, nth, faults = 0, errors = 0, outside = 0;
	int log = open_kernel_log();

	prepare_injection();
	ASSERT_EQ(0, write_file("/sys/kernel/debug/failslab/verbose", "2"));
	ASSERT_EQ(0, write_file("/sys/kernel/debug/fail_page_alloc/verbose", "2"));
	ASSERT_EQ(0, unload_module());
	ASSERT_EQ(0, load_with_fault(NEVER, &left));
	for (nth = NEVER - left; nth && (!errors || outside < 2); nth--) {
		int result = load_with_fault(nth, &left);

		EXPECT_TRUE(!result || (!left && (result == -ENOMEM || result == -ENOSPC)))
			TH_LOG("fault %u gave %d", nth, result);
		/* An allocation with __GFP_NOWARN fails without a trace. */
		if (kernel_logged(log, "FAULT_INJECTION")) {
			bool in_init = kernel_logged(log, " do_one_initcall+");

			outside = in_init ? 0 : outside + 1;
			errors += in_init && result;
		}
		faults += !left;
		lseek(log, 0, SEEK_END);
	}
	ksft_print_msg("%u faults; %u traced to init made it fail\n", faults, errors);
	EXPECT_GT(errors, 10);
}
