/* SPDX-License-Identifier: GPL-2.0-only */
/* Small helpers that C lacks: the length of an array, and a clock in milliseconds. */
#ifndef COMMANDS_UTIL_H
#define COMMANDS_UTIL_H

#include <stdint.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

int64_t clock_ms(clockid_t clock);

#endif
