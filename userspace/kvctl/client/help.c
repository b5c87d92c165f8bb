// SPDX-License-Identifier: GPL-2.0-only
/* Printing HELP for commands, groups and tools. */
#include "commands/lookup.h"
#include "help.h"
#include "kvctl/cli.h"
#include "kvctl/quote.h"
#include "kvctl/tools/tools.h"

#define GROUP_COLUMNS	14
#define LINE_COLUMNS	79

const char *command_word(const struct command *command)
{
	const char *bar = strchr(command->name, '|');

	return bar ? bar + 1 : command->name;
}

static void print_name(const struct command *command)
{
	char title[COMMAND_NAME_BYTES];

	fputs(command_title(command, title), stdout);
}

static void print_entry(const struct command *command)
{
	if (!is_kvctl_command(command))
		return;
	print_name(command);
	if (command->syntax && *command->syntax)
		printf(" %s", command->syntax);
	printf("\n    %s\n", command->summary);
}

static void describe(const struct command *command)
{
	if (!command->subcommands)
		print_entry(command);
	for (const struct command *sub = command->subcommands; sub && sub->name; sub++)
		print_entry(sub);
}

static bool in_group(const struct command *command, struct slice group)
{
	return is_kvctl_command(command) && slice_is(group, command->group);
}

static const struct command *first_of_group(struct slice group)
{
	for (const struct command *command = command_table; command->name; command++)
		if (in_group(command, group))
			return command;
	return NULL;
}

static void list_group(const struct command *first)
{
	size_t column = printf("@%-*s", GROUP_COLUMNS - 1, first->group);

	for (const struct command *command = first; command->name; command++) {
		if (!in_group(command, slice_of(first->group)))
			continue;
		if (column + 1 + strlen(command->name) > LINE_COLUMNS)
			column = printf("\n%*s", GROUP_COLUMNS, "") - 1;
		putchar(' ');
		print_name(command);
		column += 1 + strlen(command->name);
	}
	putchar('\n');
}

static int list_groups(void)
{
	for (const struct command *command = command_table; command->name; command++)
		if (first_of_group(slice_of(command->group)) == command)
			list_group(command);
	puts("\nFor the syntax, give help a command or a group: `help set`, `help @expiry`.");
	return EXIT_SUCCESS;
}

static bool describe_group(struct slice group)
{
	const struct command *first = first_of_group(group);

	for (const struct command *command = first; command && command->name; command++)
		if (in_group(command, group))
			describe(command);
	return first;
}

static const struct command *find_in(const struct command *table, struct slice word)
{
	for (; table && table->name; table++)
		if (is_kvctl_command(table) && slice_is(word, command_word(table)))
			return table;
	return NULL;
}

static bool describe_topic(struct request request)
{
	struct slice topic = request.argv[1];
	const struct command *command = find_in(command_table, topic);
	const struct tool *tool = tool_find(topic);

	if (topic.len && topic.data[0] == '@')
		return describe_group(slice_from(topic, 1));
	if (command && request.argc > 2)
		command = find_in(command->subcommands, request.argv[2]) ?: command;
	if (command)
		describe(command);
	if (tool)
		printf("kvctl %s\n    From the shell: %s. See `kvctl %s --help`.\n",
		       tool->name, tool->summary, tool->name);
	return command || tool;
}

int print_help(struct request request)
{
	if (request.argc == 1)
		return list_groups();
	if (describe_topic(request))
		return EXIT_SUCCESS;
	return fail("no command or group is named %s: `help` lists them",
		    quoted(request.argv[1]).text);
}
