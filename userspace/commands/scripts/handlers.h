/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The handlers of the commands on scripts.
 *
 * Those that use the cache of scripts have COMMAND_DECIDES. So they run in order in an EXEC, and
 * under the time limit of their atomic step. A script that an attempt has loaded stays after a
 * conflict, as if another client had loaded it.
 */
#ifndef COMMANDS_SCRIPTS_HANDLERS_H
#define COMMANDS_SCRIPTS_HANDLERS_H

#include "commands/call.h"

void run_eval(struct call *call);
void run_evalsha(struct call *call);
void run_function_flush(struct call *call);
void run_script_exists(struct call *call);
void run_script_flush(struct call *call);
void run_script_kill(struct call *call);
void run_script_load(struct call *call);

#endif
