/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes one allocation or user copy of this thread fail. Needs the debug kernel. */
#ifndef SELFTESTS_INJECT_H
#define SELFTESTS_INJECT_H

void prepare_injection(void);
void fail_nth(unsigned int nth);
/* Gives how many steps were still to go, or 0 if the fault happened. */
unsigned int end_injection(void);

#endif
