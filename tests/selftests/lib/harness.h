/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's harness, and a main() that runs only in the test guest. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <kselftest_harness.h>

#include "keys.h"

/* Each test's time limit, in seconds. Only a hang should reach it, even on a busy host. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

int main(int argc, char **argv)
{
	refuse_outside_guest();
	return test_harness_run(argc, argv);
}

#endif
