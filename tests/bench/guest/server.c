// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.h"
#include "server.h"

#define START_TIMEOUT (60 * SECOND)
#define UNBUFFERED_BYTES 16384	/* a longer value is sent from where it lies */

static pid_t server_pid;
static int connection;
static char output[65536], input[262144];
static size_t output_len, input_start, input_end;

static int try_connect(void)
{
	const struct sockaddr_un address = { AF_UNIX, SERVER_SOCKET };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		err(1, "socket");
	if (!connect(fd, (const struct sockaddr *)&address, sizeof(address)))
		return fd;
	close(fd);
	return -1;
}

void server_start(const char *const *argv)
{
	int64_t deadline = now_ns() + START_TIMEOUT;

	memset(output, 0, sizeof(output));
	memset(input, 0, sizeof(input));
	errno = posix_spawnp(&server_pid, argv[0], NULL, NULL, (char *const *)argv, environ);
	if (errno)
		err(1, "%s", argv[0]);
	do {
		sleep_for(100 * MS);
		if (waitpid(server_pid, NULL, WNOHANG) || now_ns() > deadline)
			die("%s did not start", argv[0]);
		connection = try_connect();
	} while (connection < 0);
}

void server_stop(void)
{
	close(connection);
	kill(server_pid, SIGKILL);
	waitpid(server_pid, NULL, 0);
	unlink(SERVER_SOCKET);
}

uint64_t server_sleeps(void)
{
	static const char label[] = "voluntary_ctxt_switches:";
	uint64_t sleeps = 0;
	char text[256];
	glob_t threads;

	snprintf(text, sizeof(text), "/proc/%d/task/*/status", server_pid);
	if (glob(text, 0, NULL, &threads))
		die("the server has gone");
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		FILE *status = fopen(threads.gl_pathv[i], "re");

		if (!status)
			err(1, "%s", threads.gl_pathv[i]);
		while (fgets(text, sizeof(text), status))
			if (!strncmp(text, label, strlen(label)))
				sleeps += strtoull(text + strlen(label), NULL, 10);
		fclose(status);
	}
	globfree(&threads);
	return sleeps;
}

static void write_all(const char *bytes, size_t len)
{
	while (len) {
		ssize_t done = write(connection, bytes, len);

		if (done < 0)
			err(1, "writing to the server");
		bytes += done;
		len -= done;
	}
}

static void flush_output(void)
{
	write_all(output, output_len);
	output_len = 0;
}

void send_bytes(const void *bytes, size_t len)
{
	if (len > UNBUFFERED_BYTES || len > sizeof(output) - output_len)
		flush_output();
	if (len > UNBUFFERED_BYTES) {
		write_all(bytes, len);
		return;
	}
	memcpy(output + output_len, bytes, len);
	output_len += len;
}

void send_number(uint64_t number)
{
	char text[20], *digit = text + sizeof(text);

	do {
		*--digit = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	send_bytes(digit, text + sizeof(text) - digit);
}

static void receive_more(void)
{
	ssize_t done;

	flush_output();
	input_end -= input_start;
	memmove(input, input + input_start, input_end);
	input_start = 0;
	done = read(connection, input + input_end, sizeof(input) - input_end);
	if (done <= 0)
		die("the server closed the connection");
	input_end += done;
}

const char *receive_line(void)
{
	for (;;) {
		char *line = input + input_start;
		char *end = memchr(line, '\n', input_end - input_start);

		if (end) {
			end[end > line ? -1 : 0] = '\0';
			input_start = end + 1 - input;
			return line;
		}
		receive_more();
	}
}

void receive_value(size_t len)
{
	for (len += 2; len > input_end - input_start; receive_more()) {
		len -= input_end - input_start;
		input_start = input_end;
	}
	input_start += len;
}
