// SPDX-License-Identifier: GPL-2.0-only
/* Socket activation and readiness, by the protocols of sd_listen_fds(3) and sd_notify(3). */
#include <err.h>
#include <limits.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "systemd.h"

/* Returns 0 unless the variable holds a positive int. */
static int number_in(const char *variable)
{
	const char *text = getenv(variable) ?: "";
	char *end;
	long number = strtol(text, &end, 10);

	return !*end && number > 0 && number <= INT_MAX ? number : 0;
}

int systemd_fd_count(void)
{
	/* The variables may have been meant for an ancestor. */
	return number_in("LISTEN_PID") == getpid() ? number_in("LISTEN_FDS") : 0;
}

void systemd_notify_ready(void)
{
	static const char message[] = "READY=1";
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET") ?: "";
	size_t len = strlen(path);
	int fd;

	if (!len)
		return;
	if (len > sizeof(address.sun_path)) {
		warnx("cannot report readiness: NOTIFY_SOCKET is too long");
		return;
	}
	memcpy(address.sun_path, path, len);
	/* An @ stands for the NUL that starts an abstract address. */
	if (path[0] == '@')
		address.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || sendto(fd, message, strlen(message), 0, (struct sockaddr *)&address,
			     offsetof(struct sockaddr_un, sun_path) + len) < 0)
		warn("cannot report readiness to %s", path);
	if (fd >= 0)
		close(fd);
}
