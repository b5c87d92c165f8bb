/* SPDX-License-Identifier: GPL-2.0-only */
/* The servers that an import reads: logging in to them, and checking that they are in sync. */
#ifndef KVCTL_TOOLS_IMPORT_SOURCE_H
#define KVCTL_TOOLS_IMPORT_SOURCE_H

#include "cluster.h"

struct server {
	struct redis redis;
	bool in_cluster;
	bool is_replica;
	bool info_allowed;		/* this user may run INFO */
	bool multi_allowed;
	bool lacks_field_ttls;		/* it has not known HPTTL */
	bool scanned[CLUSTER_SLOTS];	/* the slots whose keys it has been asked for */
	struct server *next;
};

struct source {
	const char *user;
	int database;
	int64_t timeout_ms;

	struct server *servers;
	uint64_t keys;			/* total of the primaries so far, from INFO */
};

/* Connects at the first call for each @address. Says why before it returns NULL. */
struct server *source_server(struct source *source, const struct redis_address *address);
/* Fails, and says why, if @server is a replica whose keys may be missing or old. */
int source_check_replica(struct server *server);
void source_close(struct source *source);

#endif
