/* SPDX-License-Identifier: GPL-2.0-only */
/* Running one command, or those of an EXEC, in one of the kernel's transactions. */
#ifndef COMMANDS_TRANSACTIONS_ATOMIC_H
#define COMMANDS_TRANSACTIONS_ATOMIC_H

#include "commands/call.h"

/*
 * Runs those of @calls that work on keys, unless a watched key has changed.
 *
 * Returns 0, after which they can be rendered. Otherwise nothing took effect, and it returns
 * -ESTALE if a watched key changed, or another negative errno value.
 */
int atomic_exec(struct session *session, struct call *calls, size_t count);

/* Runs and renders a command that has @compile or COMMAND_DECIDES, outside MULTI. */
void atomic_run_alone(struct call *call);

#endif
