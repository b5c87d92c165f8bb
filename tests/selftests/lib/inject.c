// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "guest.h"
#include "inject.h"

#define DEBUGFS "/sys/kernel/debug/"

static int control;

/* A page fault allocates too, and could use up the injected failure, so memory is locked. */
void prepare_injection(void)
{
	static const char *const knobs[] = {
		"failslab/ignore-gfp-wait", "failslab/verbose", "fail_page_alloc/ignore-gfp-wait",
		"fail_page_alloc/ignore-gfp-highmem", "fail_page_alloc/min-order",
		"fail_page_alloc/verbose", "fail_usercopy/verbose",
	};

	for (size_t i = 0; i < sizeof(knobs) / sizeof(*knobs); i++)
		if (write_file(text(DEBUGFS "%s", knobs[i]), "0"))
			die("cannot write %s: this test needs the debug kernel", knobs[i]);
	expect_complaints(FAILED_ALLOCATIONS);
	control = open("/proc/thread-self/fail-nth", O_RDWR);
	require(control >= 0 && !mlockall(MCL_CURRENT));
}

void fail_nth(unsigned int nth)
{
	const char *number = text("%u", nth);

	require(pwrite(control, number, strlen(number), 0) > 0);
}

/* If the failure has not happened yet, it may hit the user copy in this read or write. */
unsigned int end_injection(void)
{
	char left[16] = "";

	if (pread(control, left, sizeof(left), 0) < 0)
		return 1;
	while (pwrite(control, "0", 1, 0) < 0)
		require(errno == EFAULT);
	return strtoul(left, NULL, 10);
}
