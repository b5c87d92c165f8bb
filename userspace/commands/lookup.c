// SPDX-License-Identifier: GPL-2.0-only
/* Finding a request's command, or saying why there is none. */
#include <ctype.h>
#include <limits.h>

#include "call.h"
#include "lookup.h"

#define INDEX_SLOTS	2048	/* a power of two, and several for each command */

/* A hash table of command_table, with linear probing. It is built before main() runs. */
static const struct command *command_index[INDEX_SLOTS];

/* For each byte that a name can hold, its lower case. The others have one that no name holds. */
static char folded[UCHAR_MAX + 1];

static char fold_case(char c)
{
	return folded[(unsigned char)c];
}

static size_t first_slot(struct slice name)
{
	/* The low five bits of a letter are the same in either case. */
	return ((name.data[0] & 31U) * 64 + (name.data[name.len - 1] & 31U) + name.len * 9) %
	       INDEX_SLOTS;
}

__attribute__((constructor))
static void build_index(void)
{
	for (int c = 0; c <= UCHAR_MAX; c++)
		folded[c] = (char)(isalpha(c) || c == '_' ? tolower(c) : '?');
	for (const struct command *command = command_table; command->name; command++) {
		size_t slot = first_slot(slice_of(command->name));

		while (command_index[slot])
			slot = (slot + 1) % INDEX_SLOTS;
		command_index[slot] = command;
	}
}

/* Compares without regard to case. @letters is a command's name. */
static bool name_matches(struct slice name, const char *letters)
{
	for (size_t i = 0; i < name.len; i++)
		if (fold_case(name.data[i]) != letters[i])
			return false;
	return !letters[name.len];
}

const struct command *command_named(struct slice name)
{
	if (!name.len)
		return NULL;
	for (size_t slot = first_slot(name); command_index[slot]; slot = (slot + 1) % INDEX_SLOTS)
		if (name_matches(name, command_index[slot]->name))
			return command_index[slot];
	return NULL;
}

const struct command *command_find(struct request request)
{
	const struct command *command = command_named(request.argv[0]);

	if (!command || !command->subcommands || request.argc == 1)
		return command;
	for (const struct command *sub = command->subcommands; sub->name; sub++)
		if (slice_is(request.argv[1], strchr(sub->name, '|') + 1))
			return sub;
	return NULL;
}

const char *command_title(const struct command *command, char out[COMMAND_NAME_BYTES])
{
	size_t i;

	for (i = 0; command->name[i] && i < COMMAND_NAME_BYTES - 1; i++)
		out[i] = (char)(command->name[i] == '|' ? ' ' : toupper(command->name[i]));
	out[i] = '\0';
	return out;
}

static void reply_with_arguments(struct reply *reply, struct request request)
{
	struct buffer list = { 0 };

	for (size_t i = 1; i < request.argc && list.len < QUOTED_MAX && !list.failed; i++) {
		int room = QUOTED_MAX - (int)list.len, len = quoted_len(request.argv[i]);

		buffer_printf(&list, "'%.*s' ", len < room ? len : room, request.argv[i].data);
	}
	reply_error(reply, "ERR unknown command '%.*s'%s%.*s", quoted_len(request.argv[0]),
		    request.argv[0].data, list.len ? ", with args beginning with: " : "",
		    (int)list.len, list.data ?: "");
	buffer_release(&list);
}

void reply_unknown_command(struct reply *reply, struct request request)
{
	const struct command *parent = command_named(request.argv[0]);
	const char *cause = why_left_out(request.argv[0]);
	char title[COMMAND_NAME_BYTES];

	if (parent && cause)
		reply_error(reply, "ERR unknown subcommand '%.*s': %s", quoted_len(request.argv[1]),
			    request.argv[1].data, cause);
	else if (parent)
		reply_error(reply, "ERR unknown subcommand '%.*s'. Try %s HELP.",
			    quoted_len(request.argv[1]), request.argv[1].data,
			    command_title(parent, title));
	else if (cause)
		reply_error(reply, "ERR unknown command '%.*s': %s", quoted_len(request.argv[0]),
			    request.argv[0].data, cause);
	else
		reply_with_arguments(reply, request);
}
