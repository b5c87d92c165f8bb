// SPDX-License-Identifier: GPL-2.0-only
/* kvctl memo: a command's output, computed once for all callers. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kvctl/cli.h"
#include "kvctl/input.h"
#include "kvctl/quote.h"
#include "tools.h"

/* The same exit statuses as env(1) and timeout(1) use. */
#define EXIT_MEMO_FAILED	125
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127
#define EXIT_SIGNAL_BASE	128

#define TTL_MAX_MS		(1000LL * INT32_MAX)

struct memo {
	struct kvcache *cache;
	struct slice key;
	char **command;
	int64_t ttl_ms;
	uint32_t lease_ms;
	uint64_t token;		/* of the lease, while this process holds it */
};

static ssize_t get_or_lease(struct memo *memo, void *buf, size_t size)
{
	ssize_t len;

	/* Wait without limit: if the holder hangs, its lease expires and passes on. */
	do {
		len = kvcache_lease(memo->cache, memo->key.data, memo->key.len, buf, size,
				    INT32_MAX, memo->lease_ms, &memo->token);
	} while (len == -EINTR || len == -ETIMEDOUT);
	/* A lease needs write access. A user who may only read can still get a hit. */
	if (len == -EBADF)
		len = kvcache_get(memo->cache, memo->key.data, memo->key.len, buf, size);
	return len;
}

/* Returns 0 after printing the value or taking the lease, or else a negative errno value. */
static int print_cached(struct memo *memo)
{
	struct buffer value = {};
	ssize_t len = 64 << 10;

	do {
		if (!buffer_reserve(&value, len))
			out_of_memory();
		len = get_or_lease(memo, value.data, value.size);
	} while (len > (ssize_t)value.size);
	if (len > 0)
		print_bytes((struct slice){ value.data, len });
	buffer_release(&value);
	return len < 0 ? (int)len : 0;
}

static void give_up_lease(struct memo *memo)
{
	if (memo->token)
		kvcache_unlease(memo->cache, memo->key.data, memo->key.len, memo->token);
	memo->token = 0;
}

/* Returns the read end of the command's stdout, or a negative errno value. */
static int start(char **command, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	/* If the parent left SIGCHLD ignored, waitpid() would get no exit status. */
	signal(SIGCHLD, SIG_DFL);
	if (posix_spawn_file_actions_init(&actions) ||
	    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO))
		out_of_memory();
	err = posix_spawnp(pid, command[0], &actions, NULL, command, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (err)
		close(ends[0]);
	return err ? -err : ends[0];
}

/*
 * Reads the command's output. While it may still be cached, none is printed: a slow
 * reader of our stdout would otherwise delay everyone who waits for the lease. Returns 0
 * or a negative errno value.
 */
static int collect(struct memo *memo, struct input *output)
{
	ssize_t len;

	while ((len = input_fill(output)) > 0) {
		if (memo->token && input_pending(output).len > KVCACHE_VALUE_MAX) {
			give_up_lease(memo);
			notice("not cached: the output is longer than %d MiB",
			       KVCACHE_VALUE_MAX >> 20);
		}
		if (!memo->token) {
			print_bytes(input_pending(output));
			input_consume(output, input_pending(output).len);
		}
	}
	return (int)len;
}

static int wait_for(pid_t pid)
{
	int status;

	while (waitpid(pid, &status, 0) < 0) {
		if (errno == EINTR)
			continue;
		fail("cannot wait for the command: %m");
		return EXIT_MEMO_FAILED;
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
}

static void store(const struct memo *memo, struct slice value)
{
	int err = kvcache_fill(memo->cache, memo->key.data, memo->key.len, value.data, value.len,
			       memo->ttl_ms, memo->token);

	if (err == -ESTALE)
		notice("not cached: the key was written or deleted meanwhile, or the command outran its --lease of %g s",
		       (double)memo->lease_ms / 1000);
	else if (err)
		notice("not cached: %s", kvcache_strerror(err));
}

static int compute(struct memo *memo)
{
	pid_t pid = 0;
	struct input output = { .fd = start(memo->command, &pid) };
	int err, status;

	if (output.fd < 0) {
		fail("cannot run %s: %s", memo->command[0], strerror(-output.fd));
		return output.fd == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	}
	err = collect(memo, &output);
	close(output.fd);
	status = wait_for(pid);
	if (err) {
		fail("cannot read the command's output: %s", strerror(-err));
		status = EXIT_MEMO_FAILED;
	}
	if (!status && memo->token)
		store(memo, input_pending(&output));
	give_up_lease(memo);
	print_bytes(input_pending(&output));
	input_release(&output);
	return status;
}

static int run(struct memo *memo)
{
	int err = print_cached(memo);

	if (!err && !memo->token)
		return EXIT_SUCCESS;
	if (err == -ENOENT) {
		notice("not cached: this user may only read the cache");
	} else if (err == -ENOLCK) {
		notice("not cached: %s", kvcache_strerror(err));
	} else if (err) {
		fail("cannot look up the key: %s", kvcache_strerror(err));
		return EXIT_MEMO_FAILED;
	}
	return compute(memo);
}

/* Options may come before or after the key, so only the words before "--" are parsed. */
static void parse_arguments(struct memo *memo, int argc, char **argv)
{
	static const struct option options[] = {
		{ "ttl", required_argument, NULL, 't' },
		{ "lease", required_argument, NULL, 'l' },
		{ "help", no_argument, NULL, OPTION_HELP },
		{}
	};
	int own = 0, option;

	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;
	while ((option = next_option(own, argv, ":", options)) != -1) {
		if (option == 't')
			memo->ttl_ms = parse_seconds("--ttl", optarg, TTL_MAX_MS);
		else
			memo->lease_ms = parse_seconds("--lease", optarg, INT32_MAX);
	}
	if (own + 1 >= argc || optind + 1 != own)
		usage_error("memo needs a key, then --, then the command");
	if (!memo->ttl_ms)
		usage_error("memo needs --ttl SECONDS: how long to keep the output");
	memo->key = slice_of(argv[optind]);
	memo->command = argv + own + 1;
}

static int memo_main(const char *device, int argc, char **argv)
{
	struct memo memo = { .lease_ms = KVCACHE_LEASE_DEFAULT_MS };
	int status;

	parse_arguments(&memo, argc, argv);
	memo.cache = open_cache_as_allowed(device);
	status = memo.cache ? run(&memo) : EXIT_MEMO_FAILED;
	kvcache_close(memo.cache);
	return flush_output() ? EXIT_MEMO_FAILED : status;
}

const struct tool memo_tool = {
	.name = "memo",
	.main = memo_main,
	.summary = "print a command's cached output, or run it once for all callers",
	.help = "Usage: kvctl [-d DEVICE] memo --ttl SECONDS [--lease SECONDS] KEY -- COMMAND...\n"
		"\n"
		"Prints KEY's value. If there is none, one caller runs COMMAND and caches what it\n"
		"prints, while the others wait for that. A command that fails is not cached, and\n"
		"its exit status is passed on.\n"
		"\n"
		"  --ttl SECONDS     how long to keep the output\n"
		"  --lease SECONDS   how long the others wait before one takes over (default: 30)\n"
		"\n"
		"For example: kvctl memo --ttl 60 usage:srv -- du -sh /srv\n",
};
