/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts off the signals that end kvctl, while it has something to clean up. */
#ifndef KVCTL_INTERRUPT_H
#define KVCTL_INTERRUPT_H

#include <stdbool.h>

void interrupt_defer(void);
bool interrupted(void);
/* Ends the process by the signal that came meanwhile, if one did. */
void interrupt_allow(void);

#endif
