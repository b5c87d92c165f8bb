// SPDX-License-Identifier: GPL-2.0-only
/* Loading and saving the prompt's history, without the lines that hold passwords. */
#include <editline/readline.h>
#include <sys/stat.h>

#include "history.h"
#include "kvctl/cli.h"
#include "resp/buffer.h"
#include "resp/number.h"

#define HISTORY_LINES	1000
#define WORD_ENDS	" \t\v\f\"'"

static char *path;	/* NULL if the history is not saved */

static char *chosen_path(void)
{
	const char *chosen = getenv("KVCTL_HISTFILE"), *home = getenv("HOME");

	if (chosen)
		return *chosen ? strdup(chosen) : NULL;
	return home ? format_text("%s/.kvctl_history", home) : NULL;
}

void history_close(void)
{
	free(path);
	path = NULL;
}

static void stop_saving(const char *cause)
{
	notice("cannot save the history in %s: %s: set KVCTL_HISTFILE to another file, or to nothing",
	       path, cause);
	history_close();
}

/*
 * When it saves, libedit overwrites the file and changes its mode to 600. That would
 * damage a device such as /dev/null, or a file that holds something else. So saving is
 * turned off unless the path is new, or leads to a regular file that is empty or a
 * history.
 */
void history_open(void)
{
	struct stat file;

	umask(0077);
	using_history();
	stifle_history(HISTORY_LINES);
	path = chosen_path();
	if (!path || stat(path, &file))
		return;
	if (!S_ISREG(file.st_mode))
		history_close();
	else if (file.st_size && read_history(path))
		stop_saving("it is not a history that this user can read");
}

/* Splits more loosely than split_line(): a line with bad quoting may hold a password too. */
static struct slice next_word(const char **rest)
{
	const char *start = *rest + strspn(*rest, WORD_ENDS);
	size_t len = strcspn(start, WORD_ENDS);

	*rest = start + len;
	return (struct slice){ start, len };
}

/* kvcache has only AUTH and HELLO, but people type Redis's other commands out of habit. */
static bool may_hold_password(const char *line)
{
	static const struct {
		const char *command, *keyword;
	} secrets[] = {
		{ "hello", "auth" }, { "acl", "setuser" }, { "config", "requirepass" },
		{ "config", "masterauth" }, { "migrate", "auth" }, { "migrate", "auth2" },
	};
	struct slice command = next_word(&line), word;
	int64_t repeats;

	if (slice_to_int(command, &repeats))
		command = next_word(&line);
	while ((word = next_word(&line)).len)
		for (size_t i = 0; i < ARRAY_SIZE(secrets); i++)
			if (slice_is(command, secrets[i].command) &&
			    slice_is(word, secrets[i].keyword))
				return true;
	return slice_is(command, "auth");
}

void history_remember(const char *line)
{
	int err;

	if (!*line || *line == ' ' || may_hold_password(line))
		return;
	add_history(line);
	err = path ? write_history(path) : 0;
	if (err)
		stop_saving(strerror(err));
}
