// SPDX-License-Identifier: GPL-2.0-only
/* Tab completion at the prompt, through libedit's readline interface. */
#include <ctype.h>
#include <editline/readline.h>

#include "complete.h"
#include "help.h"
#include "keyboard.h"
#include "kvctl/cli.h"

/* readline's callbacks take no context. */
static struct kvcache *settings_source;
static struct buffer matches;	/* each ends with a NUL */
static const char *typed;

static bool is_listed(struct slice word)
{
	for (size_t pos = 0; pos < matches.len; pos += strlen(matches.data + pos) + 1)
		if (slice_is(word, matches.data + pos))
			return true;
	return false;
}

/*
 * Adds @word if it starts with what was typed. The typed part stays as it is, and the
 * rest takes the case of the last letter typed.
 */
static void add_match(struct slice word)
{
	size_t len = strlen(typed);
	bool upper = !len;

	if (word.len < len || strncasecmp(word.data, typed, len) != 0 || is_listed(word))
		return;
	for (size_t i = 0; i < len; i++)
		upper = isalpha((unsigned char)typed[i]) ? isupper((unsigned char)typed[i]) : upper;
	buffer_append(&matches, typed, len);
	for (const char *pos = word.data + len; pos < word.data + word.len; pos++)
		buffer_printf(&matches, "%c", upper ? toupper(*pos) : tolower(*pos));
	buffer_append(&matches, "", 1);
}

static void add_commands(const struct command *table)
{
	for (; table->name; table++)
		if (is_kvctl_command(table))
			add_match(slice_of(command_word(table)));
}

/* Adds the words in capitals of a syntax such as "key value [NX|XX] [EX seconds]". */
static void add_keywords(const char *syntax)
{
	while (syntax && *syntax) {
		size_t len = strcspn(syntax, " []|<>");

		if (isupper(*syntax))
			add_match((struct slice){ syntax, len });
		syntax += len ?: 1;
	}
}

static void add_settings(void)
{
	char all[KVCACHE_SETTINGS_MAX];
	ssize_t len = kvcache_config_list(settings_source, all, sizeof(all));
	bool is_name = true;

	for (const char *pos = all; pos - all < len; pos += strlen(pos) + 1, is_name = !is_name)
		if (is_name)
			add_match(slice_of(pos));
}

static void add_matches_after(struct request before)
{
	const struct command *command;

	if (!before.argc || (before.argc == 1 && is_help(before.argv[0]))) {
		add_commands(command_table);
		add_match(slice_of("help"));
		add_match(slice_of("quit"));
		return;
	}
	command = command_find(before);
	if (!command)
		return;
	if (command->subcommands)
		add_commands(command->subcommands);
	else if (!strcmp(command->name, "config|get") ||
		 (!strcmp(command->name, "config|set") && before.argc % 2 == 0))
		add_settings();
	else if (before.argc >= (size_t)abs(command->arity))
		add_keywords(command->syntax);
}

static char *next_match(const char *text __attribute__((unused)), int index)
{
	static size_t pos;
	const char *match;

	if (!index)
		pos = 0;
	if (matches.failed || pos >= matches.len)
		return NULL;
	match = matches.data + pos;
	pos += strlen(match) + 1;
	return strdup(match);
}

/* libedit gives a @position in characters. Returns it in bytes. */
static size_t bytes_before(const char *line, int position)
{
	size_t len = 0;

	for (int size; position > 0 && (size = mblen(line + len, MB_CUR_MAX)) > 0; position--)
		len += size;
	return len;
}

/* Whether all the matches go on in the same way, so that Tab has something to add. */
static bool matches_agree(void)
{
	size_t len = strlen(typed);

	for (size_t pos = 0; pos < matches.len; pos += strlen(matches.data + pos) + 1)
		if (matches.data[pos + len] != matches.data[len])
			return false;
	return true;
}

/*
 * Pasted text may contain tabs, and dropping one would join two words or change a value.
 * So a tab is kept as text when there is nothing to complete, or when it could only list
 * choices and more input is already waiting behind it.
 */
static bool tab_is_text(void)
{
	int next = keyboard_peek();

	return !matches.len || (!matches_agree() && next != EOF && next != '\t');
}

static char **complete(const char *text, int start, int end __attribute__((unused)))
{
	char *line = strndup(rl_line_buffer, bytes_before(rl_line_buffer, start));
	struct args words = {};

	rl_attempted_completion_over = 1;
	buffer_release(&matches);
	typed = text;
	/* Inside quotes, the line so far cannot be split, and nothing is offered. */
	if (line && !split_line(line, strlen(line), line, &words))
		add_matches_after((struct request){ words.argv, words.argc });
	args_release(&words);
	free(line);
	rl_completion_append_character = ' ';
	if (tab_is_text()) {
		buffer_release(&matches);
		buffer_printf(&matches, "%s\t%c", text, '\0');
		rl_completion_append_character = '\0';
	}
	return rl_completion_matches(text, next_match);
}

void completion_install(struct kvcache *cache)
{
	settings_source = cache;
	rl_basic_word_break_characters = " \t";
	rl_attempted_completion_function = complete;
}
