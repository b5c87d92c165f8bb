// SPDX-License-Identifier: GPL-2.0-only
/* Commands typed at a terminal, with libedit's line editing and history. */
#include <editline/readline.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "client.h"
#include "complete.h"
#include "quote.h"

#define HISTORY_LINES 1000

static volatile sig_atomic_t interrupted;

static void interrupt(int number __attribute__((unused)))
{
	interrupted = true;
}

/* Returns NULL if the history is not to be kept. */
static char *history_path(void)
{
	const char *chosen = getenv("KVCTL_HISTFILE"), *home = getenv("HOME");
	char *path;

	if (chosen)
		return *chosen && strcmp(chosen, "/dev/null") != 0 ? strdup(chosen) : NULL;
	return home && asprintf(&path, "%s/.kvctl_history", home) > 0 ? path : NULL;
}

/* As in the shell, a line that starts with a space is not remembered. */
static void remember(const char *line, char **path)
{
	int err;

	if (!*line || *line == ' ')
		return;
	add_history(line);
	err = *path ? write_history(*path) : 0;
	if (err) {
		notice("cannot save the history in %s: %s: set KVCTL_HISTFILE to another file, or to nothing",
		       *path, strerror(err));
		free(*path);
		*path = NULL;
	}
}

/* Ctrl-C drops the line being typed. While a command runs, it ends kvctl. */
static char *read_line(const char *prompt)
{
	struct sigaction action = { .sa_handler = interrupt }, before;
	char *line;

	sigaction(SIGINT, &action, &before);
	do {
		interrupted = false;
		line = readline(prompt);
		if (!line)
			putchar('\n');
	} while (!line && interrupted);
	sigaction(SIGINT, &before, NULL);
	return line;
}

static void set_up_editor(struct kvcache *cache, const char *history)
{
	/* In an ASCII locale, libedit would silently drop every other byte. */
	if (!setlocale(LC_CTYPE, "") || !strcmp(nl_langinfo(CODESET), "ANSI_X3.4-1968"))
		setlocale(LC_CTYPE, "C.UTF-8");
	umask(0077);
	rl_readline_name = "kvctl";
	completion_install(cache);
	using_history();
	stifle_history(HISTORY_LINES);
	if (history)
		read_history(history);
}

int run_prompt(struct client *client, const char *device)
{
	char *history = history_path();

	set_up_editor(client->cache, history);
	puts("Type HELP for the commands, Tab to complete one, and QUIT to leave.");
	while (!client->done) {
		char prompt[96], *line;

		snprintf(prompt, sizeof(prompt), "%.80s%s> ", basename(device),
			 session_in_transaction(client->session) ? "(TX)" : "");
		line = read_line(prompt);
		if (!line)
			break;
		remember(line, &history);
		client_take_line(client, line, strlen(line));
		client_flush(client);
		fflush(stdout);
		free(line);
	}
	free(history);
	return client->stop_on_error && client->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
