/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of the commands on scripts and functions. */
#ifndef COMMANDS_SCRIPTS_HANDLERS_H
#define COMMANDS_SCRIPTS_HANDLERS_H

#include "commands/call.h"

void run_flush_scripts(struct call *call);

#endif
