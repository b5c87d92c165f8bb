/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of MULTI, EXEC, DISCARD, WATCH and UNWATCH. */
#ifndef COMMANDS_TRANSACTIONS_HANDLERS_H
#define COMMANDS_TRANSACTIONS_HANDLERS_H

#include "commands/call.h"

/* Queues a call after MULTI, or fails it. */
void transaction_queue(struct call *call);
/* Forgets the queued commands and the watched keys. */
void transaction_discard(struct session *session);
void run_discard(struct call *call);
void run_exec(struct call *call);
void run_multi(struct call *call);
void run_unwatch(struct call *call);
void run_watch(struct call *call);

#endif
