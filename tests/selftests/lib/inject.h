/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes one allocation or user copy of this thread fail. Needs the debug kernel. */
#ifndef SELFTESTS_INJECT_H
#define SELFTESTS_INJECT_H

void prepare_injection(void);
/* Makes the @nth allocation or user copy from now fail. */
void fail_nth(unsigned int nth);
/* Gives 0 if the fault happened, or else how many allocations and copies it was away. */
unsigned int end_injection(void);

#endif
