// SPDX-License-Identifier: GPL-2.0-only
/* kvctl's options, and the choice of what to run. */
#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "cli.h"
#include "kvctl/client/client.h"
#include "kvctl/client/help.h"
#include "kvctl/tools/tools.h"

static const char usage[] =
	"Usage: kvctl [OPTION...] COMMAND [ARGUMENT...]   run one Redis command\n"
	"       kvctl [OPTION...]                         run those on stdin, or prompt\n"
	"       kvctl [OPTION...] --eval FILE [KEY...] [, ARGUMENT...]   run a Lua script\n"
	"       kvctl [-d DEVICE] TOOL [ARGUMENT...]\n"
	"\n"
	"Options, which go before the command:\n"
	"  -d, --device DEVICE       the cache (default: $KVCACHE_DEVICE, or " KVCACHE_DEVICE ")\n"
	"  -x                        read the command's last argument from stdin\n"
	"  -e                        stop at the first failed command on stdin\n"
	"      --raw                 print bare replies (the default into a pipe or file)\n"
	"      --no-raw              print quotes and types (the default on a terminal)\n"
	"      --version             print the version\n"
	"  -h, --help                print this help\n"
	"  --                        take all the words after this as they are\n"
	SCRIPT_OPTIONS_HELP "\n"
	"\n"
	"Tools:\n";

static const char more_help[] =
	"\n"
	"For example: kvctl SET greeting hello EX 60\n"
	"`kvctl help` lists the commands, and `kvctl TOOL --help` a tool's options.";

static const char unfinished_transaction[] =
	"the input ended before EXEC: no command since MULTI was run";

struct invocation {
	const char *device;
	const char *script_path;
	bool last_from_stdin;
	bool options_ended;	/* by "--" */
	struct client client;
};

static const char letters[] = "+:d:xeh";
static const struct option options[] = {
	{ "device", required_argument, NULL, 'd' },
	{ "raw", no_argument, NULL, 'R' },
	{ "no-raw", no_argument, NULL, 'N' },
	{ "eval", required_argument, NULL, 'E' },
	{ "script-timeout-ms", required_argument, NULL, OPTION_SCRIPT_TIMEOUT },
	{ "script-memory", required_argument, NULL, OPTION_SCRIPT_MEMORY },
	{ "script-cache", required_argument, NULL, OPTION_SCRIPT_CACHE },
	{ "version", no_argument, NULL, 'V' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static void parse_options(struct invocation *call, int argc, char **argv)
{
	const char *wanted;
	int option;

	call->client.scripts = script_default_limits;
	while ((option = next_option(argc, argv, letters, options)) != -1) {
		switch (option) {
		case 'd':
			call->device = optarg;
			break;
		case 'x':
			call->last_from_stdin = true;
			break;
		case 'e':
			call->client.stop_on_error = true;
			break;
		case 'R':
		case 'N':
			call->client.style.raw = option == 'R';
			break;
		case 'E':
			call->script_path = optarg;
			break;
		case OPTION_SCRIPT_TIMEOUT ... OPTION_SCRIPT_CACHE:
			wanted = script_option_parse(&call->client.scripts, option, optarg);
			if (wanted)
				usage_error("%s, not '%s'", wanted, optarg);
			break;
		case 'V':
			puts("kvctl " VERSION);
			exit(flush_output());
		default:
			fputs(usage, stdout);
			print_tools();
			puts(more_help);
			exit(flush_output());
		}
	}
	call->options_ended = optind > 1 && !strcmp(argv[optind - 1], "--");
}

/* Whether @word, put before the command, would be one of kvctl's own options. */
static bool is_option(const char *word)
{
	if (word[0] != '-' || !word[1])
		return false;
	/* "-d/dev/kvcache-web" is one, but a key such as "-daily" is not. */
	if (word[1] != '-')
		return isalpha((unsigned char)word[1]) && strchr(letters, word[1]) &&
		       (!word[2] ||
			(word[1] == 'd' && (strchr(word, '/') || strstr(word, "kvcache"))));
	for (const struct option *option = options; option->name; option++) {
		size_t len = strcspn(word + 2, "=");

		if (len && !strncmp(word + 2, option->name, len))
			return true;
	}
	return false;
}

__attribute__((noreturn))
static void refuse_option(char **argv, int index)
{
	const char *option = argv[index];
	bool has_value = !strcmp(option, "-d") ||
			 (!strncmp(option, "--d", 3) && !strchr(option, '='));

	usage_error("%s must come before the command, as in `kvctl %s%s%s %s ...`; if it is a key or a value, write `kvctl -- %s ...`",
		    option, option, has_value ? " " : "",
		    has_value ? argv[index + 1] ?: "DEVICE" : "", argv[0], argv[0]);
}

/*
 * In `kvctl DEL key -d DEVICE`, the option would be taken for two more keys, and the
 * command would run on the wrong cache. So an option after the command is refused, unless
 * a "--" comes before it. That "--" is removed. Returns how many words are left.
 */
static int take_command_words(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--") && i + 1 < argc) {
			memmove(argv + i, argv + i + 1, (argc - i) * sizeof(*argv));
			return argc - 1;
		}
		if (is_option(argv[i]))
			refuse_option(argv, i);
	}
	return argc;
}

static int run_tool(const struct tool *tool, const struct invocation *call, int argc, char **argv)
{
	set_tool(tool->name, tool->help);
	if (call->last_from_stdin)
		usage_error("-x is for Redis commands, not for %s", tool->name);
	optind = 0;
	return tool->main(call->device, argc, argv);
}

/* `kvctl help` opens no device, so that it works without the module. */
static int run_help(int argc, char **argv)
{
	struct slice words[3];
	struct request request = { words, 0 };

	for (; request.argc < ARRAY_SIZE(words) && (int)request.argc < argc; request.argc++)
		words[request.argc] = slice_of(argv[request.argc]);
	return print_help(request);
}

static int run_client(struct invocation *call, int argc, char **argv)
{
	struct client *client = &call->client;
	int status;

	if (call->script_path && call->last_from_stdin)
		usage_error("-x does not go with --eval: use `kvctl -x EVAL`");
	if (!argc && call->last_from_stdin)
		usage_error("-x needs a command, as in `kvctl -x SET key <file`");
	if (!call->options_ended)
		argc = take_command_words(argc, argv);
	if (client_open(client, call->device))
		return EXIT_FAILURE;
	if (call->script_path)
		status = run_script(client, call->script_path, argc, argv);
	else if (argc)
		status = run_arguments(client, argc, argv, call->last_from_stdin);
	else if (isatty(STDIN_FILENO) && client->style.terminal)
		status = run_prompt(client, call->device ?: kvcache_default_device());
	else
		status = run_stdin(client);
	if (!argc && session_in_transaction(client->session))
		status = fail_on_line(client->multi_line, slice_of(unfinished_transaction));
	client_close(client);
	return status;
}

static int run(struct invocation *call, int argc, char **argv)
{
	const struct tool *tool = argc ? tool_find(slice_of(argv[0])) : NULL;

	if (call->script_path)
		return run_client(call, argc, argv);
	if (tool)
		return run_tool(tool, call, argc, argv);
	if (argc && is_help(slice_of(argv[0])))
		return run_help(argc, argv);
	return run_client(call, argc, argv);
}

int main(int argc, char **argv)
{
	bool terminal = isatty(STDOUT_FILENO);
	struct invocation call = { .client.style = { .raw = !terminal, .terminal = terminal } };
	int status;

	/* One write for each message, so that those of several processes do not mix. */
	setlinebuf(stderr);
	parse_options(&call, argc, argv);
	status = run(&call, argc - optind, argv + optind);
	return flush_output() && !status ? EXIT_FAILURE : status;
}
