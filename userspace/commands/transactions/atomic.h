/* SPDX-License-Identifier: GPL-2.0-only */
/* Running one command, or a transaction, in one atomic batch. */
#ifndef COMMANDS_TRANSACTIONS_ATOMIC_H
#define COMMANDS_TRANSACTIONS_ATOMIC_H

#include "commands/call.h"

/*
 * Prepares @calls and runs their operations, along with a check of each watched
 * key. If @conditional, a watched key that has changed cancels them all.
 *
 * Returns 0, and then the calls can be rendered, or else nothing took effect:
 * -ESTALE for a watched key, -EOPNOTSUPP for a snapshot that cannot be known, or
 * an error that errno_to_reply() words. In any case atomic_end() must follow.
 */
int atomic_run(struct session *session, struct call *calls, size_t count, bool conditional);
void atomic_end(struct call *calls, size_t count);

/* Runs and renders a command that has @compile, outside a transaction. */
void atomic_run_alone(struct call *call);

#endif
