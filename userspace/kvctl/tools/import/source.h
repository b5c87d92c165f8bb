/* SPDX-License-Identifier: GPL-2.0-only */
/* The servers that an import reads: logging in to them, and judging whether they will do. */
#ifndef KVCTL_TOOLS_IMPORT_SOURCE_H
#define KVCTL_TOOLS_IMPORT_SOURCE_H

#include "cluster.h"

struct server {
	struct redis redis;
	bool in_cluster;
	bool is_replica;
	bool info_allowed;		/* from this user */
	bool multi_allowed;
	bool scanned[CLUSTER_SLOTS];	/* the slots whose keys it has been asked for */
	struct server *next;
};

struct source {
	const char *user;
	int database;
	int64_t timeout_ms;

	struct server *servers;
	uint64_t keys;			/* in the primaries so far, if they tell */
};

/* Connects at the first call for each @address. Says why before it returns NULL. */
struct server *source_server(struct source *source, const struct redis_address *address);
/* Fails, and says why, if @server is a replica whose keys may be missing or old. */
int source_check_replica(struct server *server);
void source_close(struct source *source);

#endif
