/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes one allocation or user copy of this thread fail. Needs the debug kernel. */
#ifndef SELFTESTS_INJECT_H
#define SELFTESTS_INJECT_H

#include <stdbool.h>

void prepare_injection(void);
void fail_nth(unsigned int nth);
/* Ends the injection, and tells whether it got as far as the fault. */
bool fault_was_injected(void);

#endif
