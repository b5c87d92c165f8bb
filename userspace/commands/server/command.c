// SPDX-License-Identifier: GPL-2.0-only
/* The command table as replies: COMMAND, and the HELP of a command with subcommands. */
#include <stdio.h>

#include "commands/lookup.h"
#include "handlers.h"

#define NAMES_MAX	1024

static size_t count_commands(const struct command *commands)
{
	size_t count = 0;

	while (commands && commands[count].name)
		count++;
	return count;
}

static void reply_flags(struct reply *reply, unsigned int flags)
{
	const char *names[6];
	size_t count = 0;

	if (flags & (COMMAND_WRITE | COMMAND_READ) && !(flags & COMMAND_ADMIN))
		names[count++] = flags & COMMAND_WRITE ? "write" : "readonly";
	if (flags & COMMAND_ADMIN)
		names[count++] = "admin";
	if (flags & COMMAND_NO_SCRIPT)
		names[count++] = "noscript";
	if (flags & COMMAND_NO_AUTH)
		names[count++] = "no_auth";
	if (flags & COMMAND_NO_MULTI)
		names[count++] = "no_multi";
	if (flags & COMMAND_NUMKEYS)
		names[count++] = "movablekeys";
	reply_set(reply, count);
	for (size_t i = 0; i < count; i++)
		reply_status(reply, names[i]);
}

/* Writes a COMMAND INFO entry up to the header of its last element, the list of subcommands. */
static void reply_info_head(struct reply *reply, const struct command *command)
{
	reply_array(reply, 10);
	reply_string(reply, command->name);
	reply_integer(reply, command->arity);
	reply_flags(reply, command->flags);
	reply_integer(reply, command->keys.first);
	reply_integer(reply, command->keys.last);
	reply_integer(reply, command->keys.step);
	/* No ACL categories, tips or key specifications. */
	for (int i = 0; i < 3; i++)
		reply_set(reply, 0);
	reply_array(reply, count_commands(command->subcommands));
}

static void reply_info(struct reply *reply, const struct command *command)
{
	reply_info_head(reply, command);
	for (const struct command *sub = command->subcommands; sub && sub->name; sub++)
		reply_info_head(reply, sub);
}

/* Gives the whole syntax as the name of one argument, which redis-cli then shows as its hint. */
static void reply_arguments(struct reply *reply, const char *syntax)
{
	reply_array(reply, !!syntax[0]);
	if (!syntax[0])
		return;
	reply_map(reply, 2);
	reply_string(reply, "name");
	reply_string(reply, syntax);
	reply_string(reply, "type");
	reply_string(reply, "string");
}

static void reply_docs_head(struct reply *reply, const struct command *command)
{
	reply_string(reply, command->name);
	reply_map(reply, command->subcommands ? 4 : 3);
	reply_string(reply, "summary");
	reply_string(reply, command->summary);
	reply_string(reply, "group");
	reply_string(reply, command->group);
	reply_string(reply, "arguments");
	reply_arguments(reply, command->syntax);
}

static void reply_docs(struct reply *reply, const struct command *command)
{
	reply_docs_head(reply, command);
	if (!command->subcommands)
		return;
	reply_string(reply, "subcommands");
	reply_map(reply, count_commands(command->subcommands));
	for (const struct command *sub = command->subcommands; sub->name; sub++)
		reply_docs_head(reply, sub);
}

static bool names_fit(struct call *call)
{
	return call->argc - 2 <= NAMES_MAX ||
	       call_fail(call, "ERR more than %d command names", NAMES_MAX);
}

void run_command(struct call *call)
{
	reply_array(call->reply, count_commands(command_table));
	for (const struct command *command = command_table; command->name; command++)
		reply_info(call->reply, command);
}

void run_command_count(struct call *call)
{
	reply_integer(call->reply, (int64_t)count_commands(command_table));
}

void run_command_list(struct call *call)
{
	reply_array(call->reply, count_commands(command_table));
	for (const struct command *command = command_table; command->name; command++)
		reply_string(call->reply, command->name);
}

void run_command_info(struct call *call)
{
	if (call->argc == 2) {
		run_command(call);
		return;
	}
	if (!names_fit(call))
		return;
	reply_array(call->reply, call->argc - 2);
	for (size_t i = 2; i < call->argc; i++) {
		const struct command *command = command_named(call->argv[i]);

		if (command)
			reply_info(call->reply, command);
		else
			reply_null(call->reply);
	}
}

static bool is_asked_for(const struct call *call, const struct command *command)
{
	for (size_t i = 2; i < call->argc; i++)
		if (slice_is(call->argv[i], command->name))
			return true;
	return call->argc == 2;
}

void run_command_docs(struct call *call)
{
	const struct command *command;
	size_t count = 0;

	if (!names_fit(call))
		return;
	for (command = command_table; command->name; command++)
		count += is_asked_for(call, command);
	reply_map(call->reply, count);
	for (command = command_table; command->name; command++)
		if (is_asked_for(call, command))
			reply_docs(call->reply, command);
}

void run_help(struct call *call)
{
	const struct command *subcommands = command_named(call->argv[0])->subcommands;
	char name[COMMAND_NAME_BYTES], line[256];

	reply_array(call->reply, 2 * count_commands(subcommands));
	for (const struct command *sub = subcommands; sub->name; sub++) {
		snprintf(line, sizeof(line), "%s%s%s", command_title(sub, name),
			 sub->syntax[0] ? " " : "", sub->syntax);
		reply_status(call->reply, line);
		snprintf(line, sizeof(line), "    %s", sub->summary);
		reply_status(call->reply, line);
	}
}
