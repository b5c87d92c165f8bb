// SPDX-License-Identifier: GPL-2.0-only
/* Reading a clock in milliseconds. */
#include "util.h"

int64_t clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
