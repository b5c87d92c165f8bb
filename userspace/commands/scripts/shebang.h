/* SPDX-License-Identifier: GPL-2.0-only */
/* A script's optional first line, such as "#!lua flags=no-writes". */
#ifndef COMMANDS_SCRIPTS_SHEBANG_H
#define COMMANDS_SCRIPTS_SHEBANG_H

#include "commands/call.h"

/* Sets the @access of @script and takes the line off its @source, or fails the call. */
bool shebang_parse(struct call *call, struct script *script);

#endif
