/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of a service and of its sessions. */
#ifndef COMMANDS_SESSION_H
#define COMMANDS_SESSION_H

#include <pthread.h>

#include "commands.h"
#include "commands/transactions/watch.h"
#include "plan.h"

/* The Redis release whose replies these commands give. Clients choose features by it. */
#define REDIS_VERSION	"8.8.0"

#define CLIENT_NAME_MAX	256

/* A DELPREFIX on a thread of its own. */
struct delprefix_job {
	bool running;
	uint64_t session_id;	/* the session that awaits the result, or 0 */
	pthread_t thread;
	struct kvcache *cache;
	char prefix[KVCACHE_KEY_MAX];
	size_t prefix_len;
	uint64_t deleted;
	int err;
};

struct service {
	struct service_config config;
	uint64_t last_session_id;
	struct delprefix_job delprefix;
	struct plan plan;
};

struct transaction {
	bool open;		/* after MULTI */
	bool aborted;		/* a command could not be queued */
	bool wrote;		/* a write is queued */
	bool scanned;		/* a KEYS or SCAN is queued after a write */
	struct reply queue;	/* requests, in RESP */
	size_t queued;
};

struct session {
	struct service *service;
	uint64_t id;
	size_t database;
	struct kvcache *cache;
	int refused_database;	/* -1, or what a failed SELECT asked for; see select.c */
	struct reply output;
	bool authenticated;
	bool was_authenticated;	/* even if RESET or QUIT has come since */
	bool quit;
	unsigned int retry_ms;
	int64_t waiting_since_ms;
	struct transaction transaction;
	struct watches watches;
	struct kvcache **lease_handles;	/* by database, or NULL before the first lease */
	char name[CLIENT_NAME_MAX + 1];
};

void session_select(struct session *session, size_t database);
/* Returns the session to its initial state, but keeps the output that is still unsent. */
void session_reset(struct session *session);

#endif
