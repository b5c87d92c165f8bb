/* SPDX-License-Identifier: GPL-2.0-only */
/* HELP, from the command table. */
#ifndef KVCTL_CLIENT_HELP_H
#define KVCTL_CLIENT_HELP_H

#include "commands/commands.h"

static inline bool is_help(struct slice word)
{
	return slice_is(word, "help") || slice_is(word, "?");
}

/* Whether kvctl lists @command; the others serve the gateway's clients. */
static inline bool is_kvctl_command(const struct command *command)
{
	return !(command->flags & COMMAND_NETWORK);
}

/* The word that a user types for it: "get" for "config|get". */
const char *command_word(const struct command *command);

/* @request is HELP [COMMAND [SUBCOMMAND] | @GROUP]. Returns an exit status. */
int print_help(struct request request);

#endif
