// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: pty [STEP...] -- COMMAND...
 *
 * Runs COMMAND on a terminal of its own, prints what it showed, and exits as it
 * did. The step "<TEXT" waits for TEXT, after that of the step before; ">KEYS"
 * types KEYS once the command waits for single keys. A step that cannot be done,
 * or a terminal whose mode is not given back, is exit status 99.
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_MS	20000
#define NAP_MS		10

static char screen[1 << 20];
static size_t shown, matched;
static int master;
static pid_t child;

static void give_up(const char *why, const char *detail)
{
	fwrite(screen, 1, shown, stdout);
	fprintf(stderr, "pty: %s %s\n", why, detail);
	if (child > 0)
		kill(child, SIGKILL);
	exit(99);
}

/* Returns false once the command has closed the terminal. */
static bool read_more(const char *awaited)
{
	struct pollfd input = { master, POLLIN, 0 };
	ssize_t len;

	if (poll(&input, 1, PATIENCE_MS) != 1)
		give_up("timed out before", awaited);
	len = read(master, screen + shown, sizeof(screen) - shown);
	if (len > 0)
		shown += len;
	return len > 0;
}

static void await(const char *text)
{
	const char *found;

	while (!(found = memmem(screen + matched, shown - matched, text, strlen(text))))
		if (!read_more(text))
			give_up("the command ended before", text);
	matched = found - screen + strlen(text);
}

static bool reads_lines(void)
{
	struct termios mode;

	return !tcgetattr(master, &mode) && (mode.c_lflag & ICANON) && (mode.c_lflag & ECHO);
}

static bool child_sleeps(void)
{
	char path[32], state = 0;
	FILE *stat;

	snprintf(path, sizeof(path), "/proc/%d/stat", child);
	stat = fopen(path, "r");
	if (!stat || fscanf(stat, "%*d %*s %c", &state) != 1)
		give_up("cannot read", path);
	fclose(stat);
	return state == 'S';
}

static void press(const char *keys)
{
	for (int waited_ms = 0; reads_lines() || !child_sleeps(); waited_ms += NAP_MS) {
		if (waited_ms > PATIENCE_MS)
			give_up("the command does not wait for", keys);
		usleep(NAP_MS * 1000);
	}
	if (write(master, keys, strlen(keys)) < 0)
		give_up("cannot type", keys);
}

int main(int argc, char **argv)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };
	int steps_end = 1, status;

	while (steps_end < argc && strcmp(argv[steps_end], "--"))
		steps_end++;
	if (steps_end + 1 >= argc)
		give_up("usage:", "pty [STEP...] -- COMMAND...");
	child = forkpty(&master, NULL, NULL, &size);
	if (!child)
		execvp(argv[steps_end + 1], argv + steps_end + 1);
	if (child <= 0)
		give_up("cannot run", argv[steps_end + 1]);

	for (int i = 1; i < steps_end; i++)
		(argv[i][0] == '<' ? await : press)(argv[i] + 1);
	while (read_more("the end"))
		;
	if (!reads_lines())
		give_up("the terminal was left", "in raw mode");
	waitpid(child, &status, 0);
	fwrite(screen, 1, shown, stdout);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
