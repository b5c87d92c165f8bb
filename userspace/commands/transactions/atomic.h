/* SPDX-License-Identifier: GPL-2.0-only */
/* Running one command, or a transaction, in one atomic batch. */
#ifndef COMMANDS_TRANSACTIONS_ATOMIC_H
#define COMMANDS_TRANSACTIONS_ATOMIC_H

#include "commands/call.h"

/*
 * Prepares @calls and runs their operations, along with a check of each watched key. EXEC
 * sets @conditional: a watched key that has changed then cancels all the calls.
 *
 * Returns 0, after which the calls can be rendered. Otherwise nothing took effect, and it
 * returns -ESTALE if a watched key changed, -EOPNOTSUPP if a snapshot's value cannot be
 * predicted, or another negative errno value. Either way, call atomic_end() afterwards.
 */
int atomic_run(struct session *session, struct call *calls, size_t count, bool conditional);
void atomic_end(struct call *calls, size_t count);

/* Runs and renders a command that has @compile, outside a transaction. */
void atomic_run_alone(struct call *call);

#endif
