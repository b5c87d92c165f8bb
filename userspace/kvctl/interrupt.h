/* SPDX-License-Identifier: GPL-2.0-only */
/* Defers the signals that end kvctl, such as Ctrl-C, while it has something to clean up. */
#ifndef KVCTL_INTERRUPT_H
#define KVCTL_INTERRUPT_H

#include <stdbool.h>

void interrupt_defer(void);
/* Whether such a signal has come since interrupt_defer(). Long loops poll this. */
bool interrupted(void);
/* Ends the process by the signal that came meanwhile, if one did. */
void interrupt_allow(void);

#endif
