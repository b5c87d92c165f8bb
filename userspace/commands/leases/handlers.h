/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of GETLEASE, FILL and UNLEASE. */
#ifndef COMMANDS_LEASES_HANDLERS_H
#define COMMANDS_LEASES_HANDLERS_H

#include "commands/call.h"

void run_fill(struct call *call);
void run_getlease(struct call *call);
void run_unlease(struct call *call);
/* Cancels the session's wait for a lease, and gives up the leases that it holds. */
void leases_release(struct session *session);

#endif
