// SPDX-License-Identifier: GPL-2.0-only
/* Reading the prompt's input for libedit, one character at a time. */
#include <editline/readline.h>
#include <errno.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "keyboard.h"
#include "kvctl/cli.h"

#define REPLACEMENT_CHARACTER 0xfffd

static volatile sig_atomic_t interrupted;
static int read_ahead = EOF;
static bool bytes_replaced;	/* in the line being typed */

static void interrupt(int number __attribute__((unused)))
{
	interrupted = true;
}

static int read_byte(void)
{
	int ahead = read_ahead;
	unsigned char byte;
	ssize_t len;

	read_ahead = EOF;
	if (ahead != EOF)
		return ahead;
	do {
		len = read(STDIN_FILENO, &byte, 1);
	} while (len < 0 && errno == EINTR && !interrupted);
	return len == 1 ? byte : EOF;
}

int keyboard_peek(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	if (poll(&input, 1, 0) > 0)
		read_ahead = read_byte();
	return read_ahead;
}

/*
 * libedit stores a line as wide characters, and silently drops bytes that are not valid
 * in the locale. The command would then run on a different key or value from the one
 * typed. This reader turns such bytes into U+FFFD, which shows on the screen, and
 * keyboard_read_line() refuses a line that still contains it.
 */
static int read_character(FILE *in __attribute__((unused)))
{
	mbstate_t state = {};
	wchar_t character;
	size_t len;

	do {
		bool is_first = mbsinit(&state);
		int byte = read_byte();

		if (byte == EOF)
			return EOF;
		len = mbrtowc(&character, &(char){ (char)byte }, 1, &state);
		/* A byte that is invalid inside a character may still start the next one. */
		if (len == (size_t)-1 && !is_first)
			read_ahead = byte;
	} while (len == (size_t)-2);
	/* libedit would take U+0080 to U+009F for editing keys. */
	if (len != (size_t)-1 && (character < 0x80 || character > 0x9f))
		return character;
	bytes_replaced = true;
	return REPLACEMENT_CHARACTER;
}

static bool has_replaced_bytes(const char *line)
{
	char mark[MB_LEN_MAX + 1] = "";

	/*
	 * If the locale cannot encode the mark, the line cannot show it: assume that it
	 * is there.
	 */
	return bytes_replaced && (wctomb(mark, REPLACEMENT_CHARACTER) < 0 || strstr(line, mark));
}

/* Ctrl-C drops the line being typed. While a command runs, it ends kvctl. */
char *keyboard_read_line(const char *prompt)
{
	struct sigaction action = { .sa_handler = interrupt }, before;
	char *line;

	sigaction(SIGINT, &action, &before);
	do {
		interrupted = false;
		bytes_replaced = false;
		line = readline(prompt);
		if (!line)
			putchar('\n');
	} while (!line && interrupted);
	sigaction(SIGINT, &before, NULL);
	if (line && has_replaced_bytes(line)) {
		notice("the line was not run, as it holds bytes that are not %s text: write each in double quotes, as in \"\\xff\"",
		       nl_langinfo(CODESET));
		*line = '\0';
	}
	return line;
}

void keyboard_install(void)
{
	/* In the C locale, every character but ASCII would be refused. Use UTF-8 instead. */
	if (!strcmp(setlocale(LC_CTYPE, "") ?: "C", "C"))
		setlocale(LC_CTYPE, "C.UTF-8");
	rl_readline_name = "kvctl";
	rl_getc_function = read_character;
}
