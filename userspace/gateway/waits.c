// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "client.h"
#include "waits.h"

#define IDS_PER_TURN	256

static struct event *readable[DATABASES_MAX];

/* An id is a client's address. A client's wait is cancelled as it closes, so none is stale. */
static void on_readable(int queue, short what __attribute__((unused)),
			void *context __attribute__((unused)))
{
	uint64_t ids[IDS_PER_TURN];
	ssize_t len = read(queue, ids, sizeof(ids));

	for (ssize_t i = 0; i < len / (ssize_t)sizeof(*ids); i++)
		client_wake((struct client *)(uintptr_t)ids[i]);
}

/* A read-only database has no leases, and an older module no queues. GETLEASE then says so. */
static int open_queue(struct kvcache *cache, const char *device)
{
	int queue = cache ? kvcache_wait_queue(cache) : -EBADF;

	if (queue < 0 && queue != -EBADF && queue != -ENOTTY)
		errx(EXIT_FAILURE, "%s: cannot open a wait queue: %s", device,
		     kvcache_strerror(queue));
	return queue < 0 ? -1 : queue;
}

void waits_start(struct gateway *gateway)
{
	for (size_t i = 0; i < gateway->options.database_count; i++) {
		int queue = open_queue(gateway->databases[i], gateway->options.devices[i]);

		gateway->wait_queues[i] = queue;
		if (queue < 0)
			continue;
		readable[i] = event_new(gateway->events, queue, EV_READ | EV_PERSIST, on_readable,
					NULL);
		if (!readable[i] || event_add(readable[i], NULL))
			errx(EXIT_FAILURE, "out of memory");
	}
}

void waits_stop(struct gateway *gateway)
{
	for (size_t i = 0; i < gateway->options.database_count; i++) {
		if (!readable[i])
			continue;
		event_free(readable[i]);
		close(gateway->wait_queues[i]);
	}
}
